/* SPDX-License-Identifier: MIT */
#include <gsl/gsl_randist.h>
#include <math.h>

#include "base/numerics.h"
#include "tests/unit/simulated-system.h"

#define WINDOW_COUNT 200

/*
 * cache=1 saves 600 reads at 0.01 each and 100 page faults at 0.02 each: 8 of a mean of 20.5 with
 * cache=0, three quarters of it through the reads. The other events are decoys.
 */
static cp_table *simulate_mediators(uint64_t seed)
{
	g_autoptr(gsl_rng) random = cp_random_new(seed, 0);
	cp_table *table = cp_table_new();

	for (size_t row = 0; row < WINDOW_COUNT; row++) {
		const double cache = gsl_ran_bernoulli(random, 0.5);
		const double direct = gsl_ran_bernoulli(random, 0.5);
		const double hidden_load = gsl_ran_gaussian(random, 0.5);
		const double reads = round(1000 - 600 * cache + gsl_ran_gaussian(random, 100));
		const double faults = round(200 - 100 * cache + gsl_ran_gaussian(random, 30));
		const double cost = 5 + 0.01 * reads + 0.02 * faults + 3 * direct + hidden_load +
				    gsl_ran_gaussian(random, 0.1);

		cp_table_add_row(table);
		set_cell(table, "option.cache", row, cache);
		set_cell(table, "option.direct", row, direct);
		set_cell(table, "metric.cost", row, cost);
		set_cell(table, "count.syscall_entry_read", row, reads);
		set_cell(table, "count.syscall_exit_read", row, reads);
		set_cell(table, "count.page_fault", row, faults);
		set_cell(table, "count.heartbeat", row,
			 round(10 * cost + gsl_ran_gaussian(random, 1)));
		set_cell(table, "count.side_effect", row, gsl_ran_poisson(random, 90 - 40 * cache));
		set_cell(table, "count.neighbour", row, round(100 + 20 * hidden_load));
		set_cell(table, "count.random", row, gsl_ran_poisson(random, 90));
	}
	return table;
}

static const cp_part *part_at(const GPtrArray *parts, size_t index)
{
	g_assert_cmpuint(index, <, parts->len);
	return parts->pdata[index];
}

static void test_mediators_get_their_shares(void)
{
	for (uint64_t seed = 0; seed < 5; seed++) {
		g_auto(ranked_table) ranked = rank_table(simulate_mediators(seed));
		const cp_setting *cache = setting_of(&ranked, "cache", "1");
		const cp_part *reads = part_at(cache->via, 0);

		g_assert_cmpuint(cache->via->len, ==, 2);
		g_assert_cmpstr(reads->name, ==, "syscall_entry_read");
		g_assert_cmpstr(reads->also->pdata[0], ==, "syscall_exit_read");
		g_assert_cmpfloat_with_epsilon(reads->share, 0.75, 0.05);
		g_assert_cmpfloat(reads->change, <, 0);
		g_assert_cmpstr(part_at(cache->via, 1)->name, ==, "page_fault");
		g_assert_cmpfloat_with_epsilon(part_at(cache->via, 1)->share, 0.25, 0.05);
		g_assert_cmpstr(part_at(cache->groups, 0)->name, ==, "file-systems");
		g_assert_cmpstr(part_at(cache->groups, 1)->name, ==, "memory");
	}
}

/* Adjusting for the events would make the first effect vanish. */
static void test_total_effects_ignore_events_and_their_hidden_cause(void)
{
	g_auto(ranked_table) ranked = rank_table(simulate_mediators(5));
	const double cache_effect = setting_of(&ranked, "cache", "1")->change.amount -
				    setting_of(&ranked, "cache", "0")->change.amount;
	const cp_setting *direct = setting_of(&ranked, "direct", "0");

	g_assert_cmpfloat_with_epsilon(cache_effect, -8, 0.5);
	g_assert_cmpint(direct->change.verdict, ==, CP_VERDICT_BETTER);
	g_assert_cmpuint(direct->via->len, ==, 0);
}

static void test_lossy_windows_explain_nothing(void)
{
	cp_table *table = simulate_mediators(6);
	g_auto(ranked_table) ranked = {0};

	for (size_t row = 0; row < WINDOW_COUNT; row++) {
		set_cell(table, "lost_events", row, row % 4 == 0);
		if (row % 4 == 0) {
			set_cell(table, "count.syscall_entry_read", row, 0);
			set_cell(table, "count.syscall_exit_read", row, 0);
		}
	}
	ranked = rank_table(table);
	g_assert_cmpuint(cp_study_row_count(ranked.study), ==, WINDOW_COUNT);
	g_assert_cmpfloat_with_epsilon(part_at(setting_of(&ranked, "cache", "1")->via, 0)->share,
				       0.75, 0.05);
}

static void test_more_of_an_event_helps_only_if_that_shows(void)
{
	for (int is_cause = 0; is_cause <= 1; is_cause++) {
		g_autoptr(gsl_rng) random = cp_random_new(9, 0);
		cp_table *table = cp_table_new();
		g_auto(ranked_table) ranked = {0};

		for (size_t row = 0; row < WINDOW_COUNT; row++) {
			const double gain = 100.0 * (row % 2) * (1 + row % 3);
			const double count = 500 + gain + is_cause * gsl_ran_gaussian(random, 50);

			cp_table_add_row(table);
			set_cell(table, "option.fast", row, row % 2);
			set_cell(table, "option.level", row, row % 3);
			set_cell(table, "count.hit", row, count);
			set_cell(table, "metric.cost", row,
				 30 - count / 50 + gsl_ran_gaussian(random, 0.8));
		}
		ranked = rank_table(table);
		g_assert_cmpuint(setting_of(&ranked, "fast", "1")->via->len, ==, is_cause);
	}
}

/* Both values have the same geometric mean, but exp(1/2) times the other's arithmetic one. */
static void test_spread_counts_in_the_arithmetic_mean(void)
{
	g_autoptr(gsl_rng) random = cp_random_new(7, 0);
	cp_table *table = cp_table_new();
	g_auto(ranked_table) ranked = {0};
	const cp_change *change;

	for (size_t row = 0; row < 1000; row++) {
		cp_table_add_row(table);
		set_cell(table, "option.jitter", row, row % 2);
		set_cell(table, "metric.cost", row,
			 gsl_ran_lognormal(random, 0, row % 2 ? 1 : 0.1));
	}
	ranked = rank_table(table);
	change = &setting_of(&ranked, "jitter", "0")->change;
	g_assert_cmpint(change->verdict, ==, CP_VERDICT_BETTER);
	g_assert_cmpfloat_with_epsilon(cp_change_pct(change, change->amount),
				       100 * (2 / (1 + exp(0.5 - 0.005)) - 1), 5);
}

static void test_blocks_under_drift_are_unsupported(void)
{
	const system_recipe recipe = {
		.window_count = 120,
		.strength = 1,
		.noise = 0.05,
		.drift = 0.3,
		.is_blocked = TRUE,
	};
	g_auto(ranked_table) ranked = rank_table(simulate_system(&recipe, 8));

	g_assert_cmpstr(setting_of(&ranked, "placebo", "0")->change.reason_code, ==, "blocked");
	g_assert_cmpint(setting_of(&ranked, "cache", "3")->change.verdict, ==, CP_VERDICT_BETTER);
}

int main(int argc, char **argv)
{
	g_test_init(&argc, &argv, NULL);
	cp_numerics_init();
	g_test_add_func("/mechanisms/shares", test_mediators_get_their_shares);
	g_test_add_func("/mechanisms/hidden-cause",
			test_total_effects_ignore_events_and_their_hidden_cause);
	g_test_add_func("/mechanisms/helping", test_more_of_an_event_helps_only_if_that_shows);
	g_test_add_func("/mechanisms/lossy", test_lossy_windows_explain_nothing);
	g_test_add_func("/mechanisms/spread", test_spread_counts_in_the_arithmetic_mean);
	g_test_add_func("/mechanisms/blocks", test_blocks_under_drift_are_unsupported);
	return g_test_run();
}
