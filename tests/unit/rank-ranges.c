/* SPDX-License-Identifier: MIT */

/* Holds the advice on a quantity against known responses. `-m thorough` runs ten times as many. */

#include <gsl/gsl_randist.h>
#include <math.h>

#include "analysis/stats/sampling.h"
#include "base/numerics.h"
#include "tests/unit/simulated-system.h"

#define WINDOWS 60
#define NOISE 0.05
#define STUDIES 8

typedef struct {
	const char *path;
	/* The mean cost at a heap from 64 to 4096; NaN where nothing runs. */
	double (*cost)(double heap);
	/* Its least, or 0 if it is flat. */
	double least;
} response;

static double bowl(double heap)
{
	return 100 + 10 * pow(log2(heap / 700), 2);
}

static double cliff(double heap)
{
	return heap < 300 ? 200 : 100 + (heap - 300) / 200;
}

static double slope(double heap)
{
	return 100 + 50 * log2(4096 / heap) / 6;
}

static double flat(double heap G_GNUC_UNUSED)
{
	return 100;
}

/* A smooth model puts the best in the gap, where the truth may be anything. */
static double gap(double heap)
{
	return heap > 200 && heap < 2000 ? NAN : bowl(heap);
}

static cp_table *simulate(const response *truth, uint64_t seed)
{
	g_autoptr(gsl_rng) random = cp_random_new(seed, 0);
	cp_table *table = cp_table_new();

	for (size_t row = 0; row < WINDOWS;) {
		const double heap = round(64 * pow(64, gsl_rng_uniform(random)));
		const double sync = (double)gsl_rng_uniform_int(random, 2);
		const double cost = truth->cost(heap) * (1 + 0.3 * sync) *
				    (1 + gsl_ran_gaussian(random, NOISE));

		if (!isnan(cost)) {
			cp_table_add_row(table);
			set_cell(table, "option.heap", row, heap);
			set_cell(table, "option.sync", row, sync);
			set_cell(table, "metric.cost", row++, cost);
		}
	}
	return table;
}

static size_t count_windows(const cp_table *table, double low, double high)
{
	const double *heaps = cp_column_numbers(cp_table_lookup(table, "option.heap"));
	size_t count = 0;

	for (size_t row = 0; row < WINDOWS; row++) {
		count += heaps[row] >= low && heaps[row] <= high;
	}
	return count;
}

static void check_counts(const ranked_table *ranked, const cp_curve *curve)
{
	const cp_objective_ranking *objective = ranked->ranking->objectives->pdata[0];

	g_assert_cmpuint(curve->windows, ==, count_windows(ranked->table, curve->low, curve->high));
	for (size_t index = 0; index < objective->settings->len; index++) {
		const cp_setting *setting = objective->settings->pdata[index];

		if (g_str_equal(setting->option, "heap")) {
			g_assert_cmpuint(setting->windows, ==,
					 count_windows(ranked->table, setting->design_value,
						       setting->design_value));
		}
	}
}

static void test_response(const void *data)
{
	const response *truth = data;
	const size_t study_count = g_test_thorough() ? 10 * STUDIES : STUDIES;
	size_t advised_count = 0;
	size_t near_count = 0;
	size_t good_range_count = 0;

	for (uint64_t seed = 1; seed <= study_count; seed++) {
		g_auto(ranked_table) ranked = rank_table(simulate(truth, seed));
		const cp_curve *curve = cp_find_curve(ranked.ranking->objectives->pdata[0], "heap");
		double value;

		if (!curve || !curve->advised || !curve->advised->place) {
			continue;
		}
		value = curve->advised->design_value;
		advised_count++;
		check_counts(&ranked, curve);
		g_assert_true(curve->low <= value && value <= curve->high);
		g_assert_cmpuint(count_windows(ranked.table, value / 1.5, value * 1.5), >, 0);
		/* Within the noise of one window of the best, and the ends within three times that.
		 */
		near_count += truth->cost(value) <= truth->least * (1 + NOISE);
		good_range_count += fmax(truth->cost(curve->low), truth->cost(curve->high)) <=
				    truth->least * (1 + 3 * NOISE);
	}
	g_test_message("of %zu: advised %zu, near the best %zu, with a good range %zu", study_count,
		       advised_count, near_count, good_range_count);
	if (truth->least == 0) {
		g_assert_cmpfloat(advised_count, <=, 0.125 * study_count);
		return;
	}
	g_assert_cmpfloat(advised_count, >=, 0.85 * study_count);
	if (!isnan(truth->least)) {
		g_assert_cmpfloat(near_count, >=, 0.85 * study_count);
		g_assert_cmpfloat(good_range_count, >=, 0.85 * study_count);
	}
}

int main(int argc, char **argv)
{
	static const response responses[] = {
		{"/ranges/bowl", bowl, 100},   {"/ranges/cliff", cliff, 100},
		{"/ranges/slope", slope, 100}, {"/ranges/flat", flat, 0},
		{"/ranges/gap", gap, NAN},
	};

	g_test_init(&argc, &argv, NULL);
	g_test_set_nonfatal_assertions();
	cp_numerics_init();
	for (size_t index = 0; index < G_N_ELEMENTS(responses); index++) {
		g_test_add_data_func(responses[index].path, &responses[index], test_response);
	}
	return g_test_run();
}
