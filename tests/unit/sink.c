/* SPDX-License-Identifier: MIT */
#include <math.h>

#include "analysis/stats/summary.h"
#include "base/error.h"
#include "base/marker.h"
#include "sink/histogram.h"
#include "sink/pairs.h"
#include "sink/readout.h"

static void test_marker_text(void)
{
	g_auto(cp_marker) begin = {0};
	g_auto(cp_marker) end = {0};

	g_assert_true(cp_marker_parse(
		&begin, " causalperf: begin id=18446744073709551615 a=\"x y\" @rows=2\n", NULL));
	g_assert_cmpint(begin.kind, ==, CP_MARKER_BEGIN);
	g_assert_cmpuint(begin.id, ==, G_MAXUINT64);
	g_assert_cmpuint(cp_config_count(begin.pairs), ==, 2);
	g_assert_cmpstr(cp_config_lookup(begin.pairs, "a"), ==, "x y");

	g_assert_true(cp_marker_parse(&end, "causalperf:end status=-9", NULL));
	g_assert_false(end.has_id);
	g_assert_cmpint(end.status, ==, -9);
}

static void test_bad_marker_text(void)
{
	static const char *const texts[] = {
		"causalperf:",
		"causalperf: start id=1",
		"causalperf: begin id=-1",
		"causalperf: begin status=1",
		"causalperf: metric y=nan",
		"causalperf: begin a=\"open",
		"causalperf: end id=1 id=2",
		"begin id=1",
	};

	for (size_t index = 0; index < G_N_ELEMENTS(texts); index++) {
		g_auto(cp_marker) marker = {0};
		g_autoptr(GError) error = NULL;

		g_assert_false(cp_marker_parse(&marker, texts[index], &error));
		g_assert_error(error, CP_ERROR, CP_ERROR_INPUT);
	}
}

static void test_entries_find_their_exits(void)
{
	static const char *const pairs[][2] = {
		{"syscall_entry_exit", "syscall_exit_exit"},
		{"raw_syscalls:sys_enter", "raw_syscalls:sys_exit"},
		{"Event_Enter", "Event_Leave"},
		{"lib.eal.service.run.begin", "lib.eal.service.run.end"},
		{"syscall_entry_start_job", "syscall_exit_start_job"},
	};
	char *unset = NULL;

	for (size_t index = 0; index < G_N_ELEMENTS(pairs); index++) {
		g_autofree char *entry = NULL;
		g_autofree char *exit = NULL;

		g_assert_cmpint(cp_pair_side_of(pairs[index][0], &entry), ==, CP_PAIR_ENTRY);
		g_assert_cmpint(cp_pair_side_of(pairs[index][1], &exit), ==, CP_PAIR_EXIT);
		g_assert_cmpstr(entry, ==, exit);
	}
	g_assert_cmpint(cp_pair_side_of("front_end:sendfile", &unset), ==, CP_PAIR_NONE);
}

static void test_percentiles_agree_with_sorting(void)
{
	enum {
		COUNT = 20000
	};
	static const double percents[] = {0, 1, 50, 99, 99.9, 100};
	static const size_t ranks[] = {1, 200, 10000, 19800, 19980, 20000};
	g_autoptr(GRand) random = g_rand_new_with_seed(3);
	g_autoptr(cp_histogram) histogram = cp_histogram_new();
	g_autofree double *values = g_new(double, COUNT);
	g_autofree size_t *order = NULL;

	g_assert_true(isnan(cp_histogram_percentile(histogram, 50)));
	for (size_t index = 0; index < COUNT; index++) {
		values[index] = exp(g_rand_double_range(random, 0, 20)) - 10;
		cp_histogram_add(histogram, values[index]);
	}
	order = cp_sort_order(values, COUNT);
	for (size_t index = 0; index < G_N_ELEMENTS(percents); index++) {
		const double exact = values[order[ranks[index] - 1]];

		g_assert_cmpfloat_with_epsilon(cp_histogram_percentile(histogram, percents[index]),
					       exact, fabs(exact) / 1000);
	}
}

static void test_readout_survives_packing(void)
{
	g_autoptr(cp_readout) readout = cp_readout_new();
	cp_column *text = cp_table_ensure_column(readout->table, "option.\xff", CP_COLUMN_TEXT);
	cp_column *numbers = cp_table_ensure_column(readout->table, "metric.y", CP_COLUMN_NUMBERS);
	g_autoptr(cp_readout) copy = NULL;
	g_autoptr(GBytes) bytes = NULL;

	cp_column_set_text(text, cp_table_add_row(readout->table), "");
	cp_column_set_number(numbers, cp_table_add_row(readout->table), 0.1);
	cp_readout_count_event(readout, "read", 7);
	cp_warn(readout->warnings, "code", "100%% sure");
	cp_config_set(readout->notes, "minimize", "y");
	readout->tallies[CP_TALLY_UNFINISHED] = 3;
	cp_fail_usage(&readout->error, "No.");
	bytes = cp_readout_pack(readout);
	copy = cp_readout_unpack(bytes);

	text = cp_table_lookup(copy->table, "option.\xff");
	numbers = cp_table_lookup(copy->table, "metric.y");
	g_assert_cmpstr(cp_column_text(text, 0), ==, "");
	g_assert_null(cp_column_text(text, 1));
	g_assert_true(isnan(cp_column_numbers(numbers)[0]));
	g_assert_cmpfloat(cp_column_numbers(numbers)[1], ==, 0.1);
	g_assert_cmpuint(GPOINTER_TO_SIZE(g_hash_table_lookup(copy->events, "read")), ==, 7);
	g_assert_cmpstr(cp_warnings_message(copy->warnings, 0), ==, "100% sure");
	g_assert_cmpstr(cp_config_lookup(copy->notes, "minimize"), ==, "y");
	g_assert_cmpuint(copy->tallies[CP_TALLY_UNFINISHED], ==, 3);
	g_assert_error(copy->error, CP_ERROR, CP_ERROR_USAGE);
}

int main(int argc, char **argv)
{
	g_test_init(&argc, &argv, NULL);
	g_test_add_func("/marker/text", test_marker_text);
	g_test_add_func("/marker/bad-text", test_bad_marker_text);
	g_test_add_func("/pairs/entries-find-their-exits", test_entries_find_their_exits);
	g_test_add_func("/histogram/agrees-with-sorting", test_percentiles_agree_with_sorting);
	g_test_add_func("/readout/survives-packing", test_readout_survives_packing);
	return g_test_run();
}
