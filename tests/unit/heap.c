/* SPDX-License-Identifier: MIT */
#include "base/heap.h"

#include <math.h>

/* Sequence N holds the multiples of N + 1, after a time too large for a double to hold exactly. */
static void test_merge(void)
{
	const int64_t start = INT64_C(1) << 62;
	const uint64_t count = 7;
	g_autoptr(cp_heap) heap = cp_heap_new();

	g_assert_null(cp_heap_first(heap));
	for (uint64_t sequence = count; sequence-- > 0;) {
		cp_heap_push(heap, (cp_heap_item){.key = start, .order = sequence});
	}
	for (uint64_t time = 0; time < 100; time++) {
		for (uint64_t sequence = 0; sequence < count; sequence++) {
			if (time % (sequence + 1) == 0) {
				g_assert_cmpint(cp_heap_first(heap)->key - start, ==, time);
				g_assert_cmpuint(cp_heap_first(heap)->order, ==, sequence);
				cp_heap_postpone(heap, start + (int64_t)(time + sequence + 1));
			}
		}
	}
	g_assert_cmpuint(cp_heap_size(heap), ==, count);
}

static void test_real_keys(void)
{
	const double keys[] = {2.5, 0.0, -1e-300, INFINITY, -0.0, -7, 2.5, -INFINITY, 1e-300};
	const int sorted[] = {7, 5, 2, 1, 4, 8, 0, 6, 3};
	g_autoptr(cp_heap) heap = cp_heap_new();

	for (size_t index = 0; index < G_N_ELEMENTS(keys); index++) {
		cp_heap_push_real(heap, keys[index], (int)index, NULL);
	}
	for (size_t index = 0; index < G_N_ELEMENTS(keys); index++) {
		const cp_heap_item item = cp_heap_pop(heap);

		g_assert_cmpint(item.tag, ==, sorted[index]);
		g_assert_cmpfloat(cp_heap_real_key(&item), ==, keys[item.tag]);
	}
	g_assert_null(cp_heap_first(heap));
}

int main(int argc, char **argv)
{
	g_test_init(&argc, &argv, NULL);
	g_test_add_func("/heap/merge", test_merge);
	g_test_add_func("/heap/real-keys", test_real_keys);
	return g_test_run();
}
