/* SPDX-License-Identifier: MIT */
/* False alarms, coverage and power of `compare`, which stops early. `-m slow` runs more trials. */
#include "analysis/regress/stopping.h"

#include <gsl/gsl_randist.h>
#include <math.h>

#include "base/numerics.h"

#define QUICK_TRIALS 100
#define SLOW_TRIALS 1000
#define MOST_ROUNDS 100
#define ALPHA 0.05
/* A true rate of 5% passes this in 99 sets of 100 trials out of 100. */
#define MOST_MISSES 0.11
/* A true power of 90% does the same with this. */
#define LEAST_POWER 0.82

typedef struct {
	const char *name;
	/* The standard deviation of a run's logarithm. */
	double noise;
	/* The share of runs that are disturbed, and by how much at least and at most. */
	double slow_share;
	double slow_ratios[2];
	/* The standard deviation of the step that the machine's speed takes at each run. */
	double drift;
	double slowdown;
} scenario;

static const cp_stopping_rule usual_rule = {
	.test = {.alpha = ALPHA, .threshold_pct = 2},
	.precision_pct = 2,
	.most_rounds = MOST_ROUNDS,
	.time_limit_ns = G_MAXINT64,
	.config_count = 1,
};

static void add_run(cp_table *runs, cp_side side, double status, double duration_ns)
{
	const size_t row = cp_table_add_row(runs);
	const char *const headers[] = {"begin_ns", "status", CP_DURATION_HEADER};
	const double values[] = {row, status, duration_ns};

	cp_column_set_text(cp_table_ensure_column(runs, "option.version", CP_COLUMN_TEXT), row,
			   cp_version_name(side));
	for (size_t index = 0; index < G_N_ELEMENTS(headers); index++) {
		cp_column_set_number(
			cp_table_ensure_column(runs, headers[index], CP_COLUMN_NUMBERS), row,
			values[index]);
	}
}

static cp_table *run_until_stopped(const scenario *plan, double slowdown, gsl_rng *random)
{
	cp_table *runs = cp_table_new();
	double level = 0;

	do {
		const size_t first = gsl_rng_uniform_int(random, CP_SIDE_COUNT);

		for (size_t turn = 0; turn < CP_SIDE_COUNT; turn++) {
			const cp_side side = (first + turn) % CP_SIDE_COUNT;
			double duration_ns = side == CP_SIDE_BAD ? 1e6 * slowdown : 1e6;

			level += plan->drift * gsl_ran_ugaussian(random);
			duration_ns *= exp(level + plan->noise * gsl_ran_ugaussian(random));
			if (gsl_rng_uniform(random) < plan->slow_share) {
				duration_ns *= gsl_ran_flat(random, plan->slow_ratios[0],
							    plan->slow_ratios[1]);
			}
			add_run(runs, side, 0, duration_ns);
		}
	} while (cp_stopping_check(&usual_rule, runs, 0) == CP_STOP_NOT_YET);
	return runs;
}

typedef struct {
	double regressions;
	double covered;
	double rounds;
} stopping_rates;

static stopping_rates run_trials(const scenario *plan, double slowdown, size_t count)
{
	g_autoptr(gsl_rng) random = cp_random_new(1, 0);
	stopping_rates found = {0};

	for (size_t trial = 0; trial < count; trial++) {
		g_autoptr(cp_table) runs = run_until_stopped(plan, slowdown, random);
		g_auto(cp_version_test) test = {0};
		const cp_change *change;
		double truth;

		g_assert_true(cp_version_test_run(&test, &usual_rule, runs, NULL, NULL));
		change = &g_array_index(test.regression->findings, cp_regress_finding, 0)
				  .shift.change;
		truth = change->base * (slowdown - 1);
		found.regressions += (double)cp_regression_found(test.regression) / count;
		found.covered += (double)(change->low <= truth && truth <= change->high) / count;
		found.rounds += (double)cp_table_row_count(runs) / CP_SIDE_COUNT / count;
	}
	return found;
}

static void test_scenario(const void *data)
{
	const scenario *plan = data;
	const size_t count = g_test_slow() ? SLOW_TRIALS : QUICK_TRIALS;
	const stopping_rates same = run_trials(plan, 1, count);
	const stopping_rates slower = run_trials(plan, plan->slowdown, count);

	g_test_message("false alarms %.3f, covered %.3f, %.0f rounds; found %.3f of %g, covered "
		       "%.3f, %.0f rounds",
		       same.regressions, same.covered, same.rounds, slower.regressions,
		       plan->slowdown, slower.covered, slower.rounds);
	g_assert_cmpfloat(same.regressions, <=, ALPHA);
	g_assert_cmpfloat(MIN(same.covered, slower.covered), >=, 1 - MOST_MISSES);
	g_assert_cmpfloat(slower.regressions, >=, LEAST_POWER);
}

/* The round at which a rule stops runs of 1 to `spread` ns. With no slowdown, new ones fail. */
static size_t rounds_until(const cp_stopping_rule *rule, double spread, double slowdown,
			   cp_stop_reason expected)
{
	g_autoptr(cp_table) runs = cp_table_new();
	g_autoptr(gsl_rng) random = cp_random_new(1, 0);
	cp_stop_reason reason = CP_STOP_NOT_YET;
	size_t rounds = 0;

	while (reason == CP_STOP_NOT_YET) {
		add_run(runs, CP_SIDE_GOOD, 0, gsl_ran_flat(random, 1, spread));
		add_run(runs, CP_SIDE_BAD, slowdown == 0,
			slowdown * gsl_ran_flat(random, 1, spread));
		reason = cp_stopping_check(rule, runs, (int64_t)++rounds);
	}
	g_assert_cmpint(reason, ==, expected);
	return rounds;
}

static void test_reasons(void)
{
	cp_stopping_rule rule = usual_rule;

	g_assert_cmpuint(rounds_until(&rule, 1.01, 1, CP_STOP_PRECISE), ==, 10);
	g_assert_cmpuint(rounds_until(&rule, 1.3, 4, CP_STOP_PRECISE), ==, 10);
	g_assert_cmpuint(rounds_until(&rule, 3, 1, CP_STOP_RUN_LIMIT), ==, MOST_ROUNDS);
	g_assert_cmpuint(rounds_until(&rule, 1.01, 0, CP_STOP_FAILURES), ==, CP_LEAST_ROUNDS);
	rule.time_limit_ns = 17;
	g_assert_cmpuint(rounds_until(&rule, 3, 1, CP_STOP_TIME_LIMIT), ==, 17);
	rule.time_limit_ns = 1;
	g_assert_cmpuint(rounds_until(&rule, 3, 1, CP_STOP_TIME_LIMIT), ==, CP_LEAST_ROUNDS);
}

int main(int argc, char **argv)
{
	static const scenario scenarios[] = {
		{"steady", 0.02, 0, {1, 1}, 0, 1.05},
		{"noisy", 0.05, 0, {1, 1}, 0, 1.05},
		{"very-noisy", 0.2, 0, {1, 1}, 0, 1.15},
		{"two-peaks", 0.02, 0.3, {1.39, 1.41}, 0, 1.2},
		{"outliers", 0.02, 0.1, {1.5, 5}, 0, 1.05},
		{"drift", 0.02, 0, {1, 1}, 0.02, 1.05},
	};

	g_test_init(&argc, &argv, NULL);
	g_test_set_nonfatal_assertions();
	cp_numerics_init();
	g_test_add_func("/stopping/reasons", test_reasons);
	for (const scenario *plan = scenarios; plan < scenarios + G_N_ELEMENTS(scenarios); plan++) {
		g_autofree char *path = g_strconcat("/stopping/", plan->name, NULL);

		g_test_add_data_func(path, plan, test_scenario);
	}
	return g_test_run();
}
