/* SPDX-License-Identifier: MIT */
#include <gsl/gsl_randist.h>
#include <math.h>

#include "analysis/regress/regress.h"
#include "base/numerics.h"

#define WINDOW_COUNT 40
#define TRIAL_COUNT 200

static const double first_sample[] = {1, 2, 2, 3, 5, 8, 8, 9};
static const double second_sample[] = {2, 4, 8, 9, 9, 11, 12};

/* scipy.stats.mannwhitneyu(method="asymptotic"). */
static void test_rank_sum_matches_scipy(void)
{
	const cp_rank_sum test = cp_rank_sum_test(first_sample, 8, second_sample, 7);

	g_assert_cmpfloat_with_epsilon(test.p_value, 0.08982487190, 1e-9);
	g_assert_cmpfloat_with_epsilon(test.delta, 0.53571428571, 1e-9);
	g_assert_cmpfloat(cp_rank_sum_test(first_sample + 1, 1, first_sample + 2, 1).p_value, ==,
			  1);
}

/* scipy.stats.ttest_ind(trim=0.2, equal_var=False). */
static void test_trimmed_means_match_scipy(void)
{
	const cp_trimmed wild = cp_trim((const double[]){3, 1, 4, 1, 5, 9, 2, 6, 5, 35}, 10);
	const cp_trimmed tame = cp_trim(second_sample, 7);

	g_assert_cmpfloat_with_epsilon((wild.mean - tame.mean) /
					       sqrt(wild.variance / 10 + tame.variance / 7),
				       -2.15693470786, 1e-9);
}

/* How the windows of one side come about. */
typedef struct {
	double (*cost)(double size);
	double size_factor;
	double slow_mode_share;
	double slowdown;
	/* The spread of a level that all windows of a recording share. */
	double recording_noise;
} scenario;

static double affine_cost(double size)
{
	return 300 + size;
}

static double sorting_cost(double size)
{
	return size * log(size);
}

static double quadratic_cost(double size)
{
	return 100 + size + size * size / 500;
}

static void set_cell(cp_table *table, const char *header, size_t row, double value)
{
	char text[G_ASCII_DTOSTR_BUF_SIZE];

	cp_column_set_text(cp_table_ensure_column(table, header, CP_COLUMN_TEXT), row,
			   g_ascii_dtostr(text, sizeof(text), value));
}

/* One window in ten is preempted. */
static cp_table *simulate(const scenario *side, gsl_rng *random)
{
	cp_table *table = cp_table_new();
	double level = 0;

	for (size_t row = 0; row < WINDOW_COUNT; row++) {
		const double size = side->size_factor * gsl_ran_flat(random, 100, 1000);
		const gboolean is_slow = gsl_rng_uniform(random) < side->slow_mode_share;
		const double delay =
			gsl_rng_uniform(random) < 0.1 ? gsl_ran_exponential(random, 1) : 0;
		const size_t recording = row / 8;

		level = row % 8 ? level : gsl_ran_gaussian(random, 1) * side->recording_noise;
		cp_table_add_row(table);
		set_cell(table, "trace", row, recording);
		set_cell(table, "fixed.size", row, size);
		set_cell(table, "option.mode", row, is_slow);
		cp_column_set_number(
			cp_table_ensure_column(table, "metric.duration_ns", CP_COLUMN_NUMBERS), row,
			side->cost(size) * (is_slow ? 1.6 : 1) * (1 + side->slowdown) *
				exp(level + delay + gsl_ran_gaussian(random, 0.04)));
	}
	return table;
}

typedef struct {
	double regressions;
	double covered;
} rates;

static rates run_trials(const scenario *bad)
{
	const scenario good = {bad->cost, 1, 0.3, 0, bad->recording_noise};
	const cp_regress_settings settings = {.alpha = 0.05, .threshold_pct = 2};
	g_autoptr(gsl_rng) random = cp_random_new(1, 0);
	rates found = {0};

	for (size_t trial = 0; trial < TRIAL_COUNT; trial++) {
		g_autoptr(cp_table) before = simulate(&good, random);
		g_autoptr(cp_table) after = simulate(bad, random);
		const cp_selection selections[] = {{before, NULL}, {after, NULL}};
		g_autoptr(cp_sides) sides =
			cp_sides_new(selections, &(cp_roles){0}, NULL, NULL, NULL);
		g_autoptr(cp_regression) result = cp_regression_test(sides, &settings, NULL, NULL);
		const cp_change *change =
			&g_array_index(result->findings, cp_regress_finding, 0).shift.change;
		const double truth = change->base * bad->slowdown;

		found.regressions += (double)cp_regression_found(result) / TRIAL_COUNT;
		found.covered +=
			(double)(change->low <= truth && truth <= change->high) / TRIAL_COUNT;
	}
	g_test_message("regressions %.3f, covered %.3f", found.regressions, found.covered);
	return found;
}

static void test_false_alarms_are_rare(void)
{
	static const scenario unchanged[] = {
		{affine_cost, 1, 0.3, 0, 0},   {affine_cost, 3, 0.8, 0, 0},
		{sorting_cost, 3, 0.8, 0, 0},  {quadratic_cost, 2, 0.8, 0, 0},
		{affine_cost, 0.3, 0.3, 0, 0}, {affine_cost, 1, 0.3, 0, 0.1},
	};

	for (size_t index = 0; index < G_N_ELEMENTS(unchanged); index++) {
		g_assert_cmpfloat(run_trials(&unchanged[index]).regressions, <=, 0.05);
	}
}

static void test_slowdown_is_found_and_covered(void)
{
	const rates found = run_trials(&(scenario){affine_cost, 1, 0.7, 0.1, 0});

	g_assert_cmpfloat(found.regressions, >=, 0.9);
	g_assert_cmpfloat(found.covered, >=, 0.93);
}

int main(int argc, char **argv)
{
	g_test_init(&argc, &argv, NULL);
	cp_numerics_init();
	g_test_add_func("/regression/rank-sum", test_rank_sum_matches_scipy);
	g_test_add_func("/regression/trimmed-means", test_trimmed_means_match_scipy);
	g_test_add_func("/regression/false-alarms", test_false_alarms_are_rare);
	g_test_add_func("/regression/power-and-coverage", test_slowdown_is_found_and_covered);
	return g_test_run();
}
