/* SPDX-License-Identifier: MIT */
/* Any text gives an error, or stacks that survive being written out and lose no time in a tree. */
#include <math.h>

#include "sink/samples/store.h"
#include "tests/fuzz/target.h"

static double sum_samples(const cp_folded *folded)
{
	g_autofree const char **stacks = cp_folded_list(folded);
	double sum = 0;

	for (const char **stack = stacks; *stack; stack++) {
		sum += cp_folded_samples(folded, *stack);
	}
	return sum;
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	g_autoptr(GError) error = NULL;
	g_autoptr(cp_folded) folded = cp_folded_parse("input", (const char *)data, size, &error);
	g_autoptr(cp_sample_store) store = cp_sample_store_new(1e9);
	g_autoptr(GString) text = NULL;
	g_autoptr(cp_folded) again = NULL;
	double time_ns;

	g_assert_true(!folded != !error);
	if (!folded) {
		return 0;
	}
	time_ns = sum_samples(folded) * (folded->period_ns > 0 ? folded->period_ns : 1);
	cp_sample_store_add(store, folded, "");
	g_assert_cmpfloat(fabs(cp_sample_store_end_row(store, 0) - time_ns), <=,
			  1e-9 * (time_ns + 1));

	text = cp_folded_format(folded);
	again = cp_folded_parse("output", text->str, text->len, &error);
	g_assert_no_error(error);
	g_assert_cmpfloat(sum_samples(again), ==, sum_samples(folded));
	return 0;
}
