/* SPDX-License-Identifier: MIT */

/* Holds intervals and verdicts to their promises. `-m thorough` runs ten times as many studies. */

#include <math.h>

#include "base/numerics.h"
#include "tests/unit/simulated-system.h"

typedef struct {
	const char *path;
	system_recipe recipe;
	size_t study_count;
	/* Of the true effects of 10% or more. */
	double least_found;
} scenario;

typedef struct {
	size_t intervals;
	size_t covered;
	size_t large_effects;
	size_t found;
	size_t drift_warnings;
	/* The sum over the studies of their shares of false discoveries. */
	double false_shares;
} tally;

static void grade_study(const system_recipe *recipe, uint64_t seed, tally *total)
{
	g_auto(ranked_table) ranked = rank_table(simulate_system(recipe, seed));
	const cp_objective_ranking *objective = ranked.ranking->objectives->pdata[0];
	size_t discoveries = 0;
	size_t false_discoveries = 0;

	for (size_t index = 0; index < objective->settings->len; index++) {
		const cp_setting *setting = objective->settings->pdata[index];
		const cp_change *change = &setting->change;
		const double truth = true_change_pct(recipe, ranked.table, setting);
		const gboolean is_claim = change->verdict <= CP_VERDICT_WORSE;
		const gboolean is_right = is_claim && truth * change->amount > 0;

		if (change->verdict != CP_VERDICT_UNSUPPORTED) {
			total->intervals++;
			total->covered += cp_change_pct(change, change->low) <= truth &&
					  truth <= cp_change_pct(change, change->high);
		}
		total->large_effects += fabs(truth) >= 10;
		total->found += fabs(truth) >= 10 && is_right;
		discoveries += is_claim;
		false_discoveries += is_claim && !is_right;
	}
	total->false_shares += (double)false_discoveries / MAX(discoveries, 1);
	total->drift_warnings += cp_warnings_have(ranked.warnings, "drift");
}

static void test_scenario(const void *data)
{
	const scenario *chosen = data;
	const size_t count = chosen->study_count * (g_test_thorough() ? 10 : 1);
	tally total = {0};

	for (size_t seed = 0; seed < count; seed++) {
		grade_study(&chosen->recipe, seed, &total);
	}
	g_test_message("covered %.3f, false discoveries %.3f, found %.2f, drift reported %.2f",
		       (double)total.covered / total.intervals, total.false_shares / count,
		       (double)total.found / MAX(total.large_effects, 1),
		       (double)total.drift_warnings / count);
	g_assert_cmpfloat(total.covered, >=, 0.92 * total.intervals);
	g_assert_cmpfloat(total.false_shares, <=, 0.05 * count);
	g_assert_cmpfloat(total.found, >=, chosen->least_found * total.large_effects);
	if (chosen->recipe.drift > 0) {
		g_assert_cmpfloat(total.drift_warnings, >=, 0.9 * count);
	} else if (chosen->recipe.repeats == 0) {
		g_assert_cmpfloat(total.drift_warnings, <=, 0.1 * count);
	}
}

static const scenario scenarios[] = {
	{
		.path = "/calibration/pure-noise",
		.recipe = {.window_count = 60, .confounding = 1, .noise = 0.3},
		.study_count = 40,
	},
	{
		.path = "/calibration/confounded",
		.recipe = {.window_count = 100, .strength = 1, .confounding = 1, .noise = 0.1},
		.study_count = 15,
		.least_found = 0.95,
	},
	{
		.path = "/calibration/few-windows",
		.recipe = {.window_count = 20, .strength = 1, .noise = 0.1},
		.study_count = 40,
		.least_found = 0.4,
	},
	{
		.path = "/calibration/stalls",
		.recipe = {.window_count = 100, .strength = 1, .noise = 0.05, .stall_share = 0.05},
		.study_count = 15,
	},
	{
		.path = "/calibration/drift",
		.recipe = {.window_count = 100, .strength = 1, .noise = 0.05, .drift = 0.3},
		.study_count = 15,
		.least_found = 0.95,
	},
	{
		.path = "/calibration/repeats",
		.recipe = {.window_count = 120,
			   .strength = 1,
			   .noise = 0.01,
			   .configuration_noise = 0.1,
			   .repeats = 5},
		.study_count = 15,
		.least_found = 0.5,
	},
	{
		.path = "/calibration/long-table",
		.recipe = {.window_count = 1500, .strength = 1, .confounding = 1, .noise = 0.3},
		.study_count = 1,
		.least_found = 1,
	},
};

int main(int argc, char **argv)
{
	g_test_init(&argc, &argv, NULL);
	g_test_set_nonfatal_assertions();
	cp_numerics_init();
	for (size_t index = 0; index < G_N_ELEMENTS(scenarios); index++) {
		g_test_add_data_func(scenarios[index].path, &scenarios[index], test_scenario);
	}
	return g_test_run();
}
