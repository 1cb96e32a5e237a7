/* SPDX-License-Identifier: MIT */
/* Usage: containers SECONDS DEPTH. Fills and sorts containers for so long, so many calls down. */
#include <algorithm>
#include <cstdlib>
#include <ctime>
#include <map>
#include <string>
#include <vector>

namespace shop
{
__attribute__((noinline)) size_t count_orders(long count)
{
	std::map<std::string, long> orders;
	std::vector<std::string> names;

	for (long index = 0; index < count; index++) {
		names.push_back("the customer " + std::to_string(index * 7919 % 10007));
		orders[names.back()]++;
	}
	std::sort(names.begin(), names.end(),
		  [](const auto &left, const auto &right) { return left > right; });
	return orders.size();
}

__attribute__((noinline)) size_t handle(int depth)
{
	volatile size_t result = depth > 0 ? handle(depth - 1) : count_orders(50000);

	return result;
}
} // namespace shop

int main(int argc, char **argv)
{
	size_t sum = 0;

	while (argc > 2 && clock() < atof(argv[1]) * CLOCKS_PER_SEC) {
		sum += shop::handle(atoi(argv[2]));
	}
	return sum == 0;
}
