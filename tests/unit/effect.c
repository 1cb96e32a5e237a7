/* SPDX-License-Identifier: MIT */
#include "analysis/effect/effect.h"

#include <math.h>

#include "analysis/causal/graph/parse.h"
#include "analysis/causal/propensity.h"
#include "analysis/rank/ranking.h"
#include "tests/unit/simulation.h"

typedef struct {
	row_maker make_row;
	size_t rows;
	/* By default t=1 against t=0. */
	const char *set;
	const char *versus;
	const char *graph;
	const char *through;
	cp_estimator estimator;
	cp_model_kind model;
	unsigned threads;
} question;

static cp_effect *ask(question asked, uint64_t seed)
{
	g_autoptr(cp_study) study = simulate(asked.make_row, asked.rows, seed);
	g_autoptr(cp_config) set = cp_config_parse(asked.set ? asked.set : "t=1", NULL);
	g_autoptr(cp_config) versus = cp_config_parse(asked.versus ? asked.versus : "t=0", NULL);
	g_autoptr(cp_graph) graph = asked.graph ? cp_graph_parse(asked.graph, NULL) : NULL;
	g_autoptr(GError) error = NULL;
	const cp_query query = {
		.objective = cp_study_objective(study, 0),
		.set = set,
		.versus = versus,
		.graph = graph,
		.through = (const char *const[]){asked.through, NULL},
		.estimator = asked.estimator,
		.model = asked.model,
		.learning.threads = MAX(asked.threads, 1),
	};
	cp_effect *effect = cp_effect_estimate(study, &query, NULL, &error);

	g_assert_no_error(error);
	return effect;
}

/* The truth is within about three standard errors, and the interval is narrow enough to matter. */
static void assert_near(cp_change interval, double truth, double max_reach)
{
	const double reach = (interval.high - interval.low) / 2;

	g_assert_cmpfloat(reach, <, max_reach);
	g_assert_cmpfloat_with_epsilon(interval.amount, truth, 1.5 * reach);
}

static void assert_answer(question asked, double truth, double max_reach)
{
	g_autoptr(cp_effect) effect = ask(asked, 1);

	g_assert_cmpstr(effect->change.reason, ==, NULL);
	assert_near(effect->change, truth, max_reach);
}

static void assert_refused(question asked, const char *code)
{
	g_autoptr(cp_effect) effect = ask(asked, 1);

	g_assert_cmpstr(effect->change.reason_code, ==, code);
	g_assert_cmpint(effect->change.verdict, ==, CP_VERDICT_UNSUPPORTED);
}

/* Fails about once in a thousand sets of seeds if the intervals do cover 95%. */
static void assert_coverage(question asked, double truth, size_t trials, double max_reach)
{
	size_t missed = 0;
	double reach = 0;

	for (uint64_t seed = 0; seed < trials; seed++) {
		g_autoptr(cp_effect) effect = ask(asked, seed);
		const cp_interval amount = cp_change_amount(&effect->change);

		missed += !(amount.low <= truth && truth <= amount.high);
		reach += (amount.high - amount.low) / 2 / trials;
	}
	g_test_message("%zu of %zu missed; mean reach %.3f", missed, trials, reach);
	g_assert_cmpuint(missed, <=, 0.05 * trials + 3.3 * sqrt(0.0475 * trials));
	g_assert_cmpfloat(reach, <, max_reach);
}

/* The total effect is 1 + 2 * 1.5; the difference of means is near 6. */
static void mediated(cp_table *table, gsl_rng *random)
{
	const double size = noise(random);
	const double t = toss(random, 0.7 * size);
	const double m = 1.5 * t + 0.5 * size + noise(random);

	put(table, "fixed.size", size);
	put(table, "option.t", t);
	put(table, "count.m", m);
	put(table, "metric.y", t + 2 * m + 2 * size + noise(random));
}

static void test_each_estimator_removes_confounding(void)
{
	for (cp_estimator estimator = CP_ESTIMATOR_AUTO; estimator < CP_ESTIMATOR_FRONT_DOOR;
	     estimator++) {
		assert_answer(
			(question){mediated, 600, .estimator = estimator, .model = CP_MODEL_LINEAR},
			4, 0.6);
		assert_answer(
			(question){mediated, 600, .estimator = estimator, .model = CP_MODEL_TREES},
			4, 0.9);
	}
}

static void test_intervals_cover(void)
{
	assert_coverage((question){mediated, 90, .model = CP_MODEL_PROCESS}, 4, 60, 1.3);
	assert_coverage((question){mediated, 90, .model = CP_MODEL_LINEAR}, 4, 30, 1.3);
}

static void test_direct_and_indirect(void)
{
	static const cp_model_kind models[] = {CP_MODEL_LINEAR, CP_MODEL_TREES};

	for (size_t index = 0; index < G_N_ELEMENTS(models); index++) {
		g_autoptr(cp_effect) effect =
			ask((question){mediated, 1500, .through = "m", .model = models[index]}, 1);

		assert_near(effect->direct, 1, 0.4);
		assert_near(effect->indirect, 3, 0.4);
	}
}

static void test_a_confounded_mediator_gives_no_split(void)
{
	g_autoptr(cp_effect) effect =
		ask((question){mediated, 300, .through = "m", .model = CP_MODEL_LINEAR,
			       .graph = "size->t->m->y t->y size->y size->m m<->y"},
		    1);

	assert_near(effect->change, 4, 0.8);
	g_assert_nonnull(effect->split_reason);
	g_assert_true(isnan(effect->direct.amount));
}

static void test_threads_change_nothing(void)
{
	for (cp_model_kind model = CP_MODEL_STACK; model <= CP_MODEL_LINEAR; model++) {
		g_autoptr(cp_effect) one =
			ask((question){mediated, 60, .model = model, .threads = 1}, 1);
		g_autoptr(cp_effect) many =
			ask((question){mediated, 60, .model = model, .threads = 4}, 1);

		g_assert_cmpfloat(one->change.low, ==, many->change.low);
	}
}

/* The load is not recorded. The effect is 2. */
static void hidden_confounder(cp_table *table, gsl_rng *random)
{
	const double load = noise(random);
	const double t = toss(random, 2 * load);
	const double m = t + noise(random);

	put(table, "option.t", t);
	put(table, "count.m", m);
	put(table, "metric.y", 2 * m + 3 * load + noise(random));
}

static void test_hidden_confounder(void)
{
	g_autoptr(cp_effect) naive = ask((question){hidden_confounder, .rows = 1500}, 1);
	question asked = {hidden_confounder, 1500, .graph = "t->m->y t<->y",
			  .model = CP_MODEL_LINEAR};

	g_assert_cmpfloat(naive->change.low, >, 4);
	assert_answer(asked, 2, 0.4);
	asked.model = CP_MODEL_TREES;
	assert_answer(asked, 2, 0.4);
	asked.estimator = CP_ESTIMATOR_AIPW;
	assert_refused(asked, "wrong-estimator");
	asked.graph = "t->m->y t<->m";
	assert_refused(asked, "not-identified");
}

/* The setting leaves the median alone, and raises the mean from e^(1/50) to e^(1/2). */
static void heavier_tail(cp_table *table, gsl_rng *random)
{
	const double t = toss(random, 0);

	put(table, "fixed.size", noise(random));
	put(table, "option.t", t);
	put(table, "metric.y", exp((t ? 1 : 0.2) * noise(random)));
}

static void test_means_are_arithmetic(void)
{
	assert_answer((question){heavier_tail, 1500, .model = CP_MODEL_TREES}, exp(0.5) - exp(0.02),
		      0.25);
}

/* Only the two together help. */
static void interacting(cp_table *table, gsl_rng *random)
{
	const double other = toss(random, 0);
	const double t = toss(random, 2 * other - 1);
	const double u = toss(random, 0);

	put(table, "window", cp_table_row_count(table));
	put(table, "option.other", other);
	put(table, "option.t", t);
	put(table, "option.u", u);
	put(table, "metric.y", 10 - 4 * t * u + 3 * other + noise(random));
}

static void test_several_settings(void)
{
	assert_coverage((question){interacting, 200, .set = "t=1 u=1", .versus = "t=0 u=0"}, -4,
			200, 0.6);
	assert_answer((question){interacting, 400, .versus = "t=0 u=0"}, 0, 0.4);
	assert_answer((question){interacting, 400, .versus = "t=0 u=1"}, -4, 0.4);
	assert_answer((question){interacting, 400, .versus = ""}, -1, 0.3);
}

/* Each call makes a run of twenty slices that share most of their noise. There is no effect. */
static void sliced_run(cp_table *table, gsl_rng *random)
{
	const size_t run = cp_table_row_count(table) / 20;
	const double shared = noise(random);

	for (size_t slice = 0; slice < 20; slice++) {
		if (slice > 0) {
			cp_table_add_row(table);
		}
		put(table, "run", run);
		put(table, "option.t", run % 2);
		put(table, "metric.y", shared + 0.2 * noise(random));
	}
}

static void test_slices_are_not_independent(void)
{
	g_autoptr(cp_effect) two_runs = ask((question){sliced_run, .rows = 40}, 1);

	assert_coverage((question){sliced_run, .rows = 240}, 0, 200, 1.7);
	g_assert_true(isnan(two_runs->change.low));
}

/* The machine slows as the setting grows commoner. The effect is -1. */
static void drifting(cp_table *table, gsl_rng *random)
{
	const double time = cp_table_row_count(table) / 200.0;
	const double t = toss(random, 4 * time - 2);

	put(table, "begin_ns", 1e9 * time);
	put(table, "option.t", t);
	put(table, "metric.y", 10 + 6 * time - t + 0.3 * noise(random));
}

/* An event and the objective drift together, and neither causes the other. */
static void drifting_event(cp_table *table, gsl_rng *random)
{
	const double time = cp_table_row_count(table) / 200.0;

	put(table, "begin_ns", 1.7e18 + 1e9 * time);
	put(table, "count.faults", exp(2 * time + 0.5 * noise(random)));
	put(table, "metric.y", 10 + 6 * time + 0.3 * noise(random));
}

static void test_drift_is_taken_out(void)
{
	assert_answer((question){drifting_event, 200, "faults=-30%", "", .model = CP_MODEL_STACK},
		      0, 0.1);
	assert_answer((question){drifting, .rows = 200}, -1, 0.3);
}

/* y grows as the root of the faults, and the allocations drive both. */
static void faulting(cp_table *table, gsl_rng *random)
{
	const double t = toss(random, 0);
	const double allocations = exp(t + noise(random));
	const double faults = allocations * (1 + toss(random, 0)) * exp(0.5 * noise(random));

	put(table, "option.t", t);
	put(table, "count.allocations", allocations);
	put(table, "count.faults", faults);
	put(table, "count.decided", 10 + 90 * t + 0.01 * noise(random));
	put(table, "metric.y", sqrt(faults) * allocations * exp(0.1 * noise(random)));
}

static void test_an_event_as_the_treatment(void)
{
	question asked = {faulting, 500, "faults=-50%", "", .model = CP_MODEL_PROCESS};
	g_autoptr(cp_effect) effect = ask(asked, 1);

	assert_near(effect->change, (sqrt(0.5) - 1) * effect->change.base,
		    0.04 * effect->change.base);
	g_assert_true(g_strv_contains((const char *const *)effect->adjusted, "allocations"));
	asked.set = "faults=-99%";
	assert_refused(asked, "no-overlap");
	asked.set = "decided=50";
	assert_refused(asked, "no-overlap");
}

/* Each fault adds its cost, though the noise is relative. Halving them saves half their mean. */
static void adding_costs(cp_table *table, gsl_rng *random)
{
	const double size = exp(0.7 * noise(random));
	const double faults = size * exp(0.5 * noise(random));

	put(table, "fixed.size", size);
	put(table, "count.faults", faults);
	put(table, "metric.y", (1 + 4 * size + faults) * (1 + 0.1 * noise(random)));
}

static void test_costs_that_add(void)
{
	const double truth = -exp((0.49 + 0.25) / 2) / 2;

	/* Either scale may win here, so it is the interval that must hold. */
	assert_coverage((question){adding_costs, 300, "faults=-50%", "", .model = CP_MODEL_STACK},
			truth, 10, -truth);
}

/* Too little and too much are both slow, so a line would find nothing. */
static void bowl(cp_table *table, gsl_rng *random)
{
	const double size = 100 * gsl_rng_uniform(random);

	put(table, "option.size", size);
	put(table, "metric.y", 10 + pow((size - 50) / 10, 2) + noise(random));
}

static void cliff(cp_table *table, gsl_rng *random)
{
	const double size = 100 * gsl_rng_uniform(random);

	put(table, "option.size", size);
	put(table, "metric.y", (size > 50 ? 20 : 10) + noise(random));
}

static void test_an_option_with_many_values(void)
{
	assert_answer((question){cliff, 300, "size=55", "size=45", .model = CP_MODEL_STACK}, 10,
		      15);
	assert_answer((question){bowl, 300, "size=50", "size=20", .model = CP_MODEL_STACK}, -9,
		      0.5);
}

static void constrained(cp_table *table, gsl_rng *random)
{
	const double left = toss(random, 0);
	const double right = toss(random, 0);
	const double risky = toss(random, 0);

	put(table, "option.left", left);
	put(table, "option.right", right);
	put(table, "option.t", left != right && toss(random, 1));
	put(table, "option.risky", risky);
	put(table, "status", risky && toss(random, -1));
	put(table, "metric.y", noise(random));
}

static void test_unsupported_queries(void)
{
	assert_refused((question){constrained, .rows = 400}, "no-overlap");
	assert_refused((question){constrained, 400, .set = "t=2"}, "not-observed");
	assert_refused((question){constrained, 400, .set = "risky=1", .versus = "risky=0"},
		       "failures");
}

/* An effect at the edge of detection, among options that have none. */
static void marginal(cp_table *table, gsl_rng *random)
{
	const double t = toss(random, 0);

	put(table, "option.t", t);
	put(table, "option.idle", gsl_rng_uniform_int(random, 5));
	put(table, "option.spare", gsl_rng_uniform_int(random, 4));
	put(table, "metric.y", 10 - 0.8 * t + noise(random));
}

static void test_a_setting_is_judged_among_the_others(void)
{
	size_t decided_by_family = 0;

	for (uint64_t seed = 0; seed < 12; seed++) {
		g_autoptr(cp_study) study = simulate(marginal, 50, seed);
		g_autoptr(cp_ranking) ranking =
			cp_rank(study, &(cp_rank_request){.threads = 1}, NULL, NULL);
		g_autoptr(cp_effect) effect = ask((question){marginal, 50, .versus = ""}, seed);
		const cp_change *ranked =
			&cp_find_setting(ranking->objectives->pdata[0], "t", "1")->change;

		g_assert_cmpfloat(effect->change.low, ==, ranked->low);
		g_assert_cmpint(effect->change.verdict, ==, ranked->verdict);
		decided_by_family += ranked->high < 0 && ranked->verdict == CP_VERDICT_UNCLEAR;
	}
	g_assert_cmpuint(decided_by_family, >, 0);
}

static void test_propensities_of_three_levels(void)
{
	enum {
		ROWS = 2000
	};
	g_autoptr(gsl_rng) random = cp_random_new(1, 0);
	g_autoptr(cp_design) design = cp_design_new(ROWS);
	g_autoptr(cp_matrix) found = NULL;
	double sizes[ROWS];
	double truths[ROWS][3];
	int levels[ROWS];
	double error = 0;

	for (size_t row = 0; row < ROWS; row++) {
		const double draw = gsl_rng_uniform(random);

		sizes[row] = noise(random);
		for (int level = 0; level < 3; level++) {
			truths[row][level] =
				exp((level - 1) * sizes[row]) / (1 + 2 * cosh(sizes[row]));
		}
		levels[row] = (draw > truths[row][0]) + (draw > truths[row][0] + truths[row][1]);
	}
	cp_design_add_numbers(design, sizes);
	found = cp_propensities(design, levels, 3, 1);
	for (size_t cell = 0; cell < (size_t)3 * ROWS; cell++) {
		error += fabs(found->cells[cell] - truths[cell / 3][cell % 3]) / (3 * ROWS);
	}
	g_assert_cmpfloat(error, <, 0.02);
}

int main(int argc, char **argv)
{
	g_test_init(&argc, &argv, NULL);
	cp_numerics_init();
	g_test_add_func("/effect/estimators", test_each_estimator_removes_confounding);
	g_test_add_func("/effect/coverage", test_intervals_cover);
	g_test_add_func("/effect/mediator", test_direct_and_indirect);
	g_test_add_func("/effect/confounded-mediator", test_a_confounded_mediator_gives_no_split);
	g_test_add_func("/effect/threads", test_threads_change_nothing);
	g_test_add_func("/effect/hidden-confounder", test_hidden_confounder);
	g_test_add_func("/effect/arithmetic", test_means_are_arithmetic);
	g_test_add_func("/effect/several", test_several_settings);
	g_test_add_func("/effect/slices", test_slices_are_not_independent);
	g_test_add_func("/effect/drift", test_drift_is_taken_out);
	g_test_add_func("/effect/event", test_an_event_as_the_treatment);
	g_test_add_func("/effect/adding-costs", test_costs_that_add);
	g_test_add_func("/effect/many-values", test_an_option_with_many_values);
	g_test_add_func("/effect/unsupported", test_unsupported_queries);
	g_test_add_func("/effect/family", test_a_setting_is_judged_among_the_others);
	g_test_add_func("/effect/propensities", test_propensities_of_three_levels);
	return g_test_run();
}
