/* SPDX-License-Identifier: MIT */
/* Spends its time in a lambda that is inlined into a template, in a namespace. */
namespace shop
{
template <class Step> __attribute__((noinline)) void repeat(long count, Step step)
{
	for (long index = 0; index < count; index++) {
		step(index);
	}
}

__attribute__((noinline)) long total(long count)
{
	volatile long sum = 0;

	repeat(count, [&](long index) __attribute__((always_inline)) { sum = sum * 31 % 1009 + index; });
	return sum;
}
} // namespace shop

int main()
{
	return shop::total(15000000) < 0;
}
