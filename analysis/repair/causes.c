/* SPDX-License-Identifier: MIT */
#include "analysis/repair/causes.h"

#include <math.h>

#include "base/numerics.h"

#define WALK_COUNT 400
#define MAX_PREDICTIONS 20000
#define LEAST_SHARE 0.08
/* An option's effect must be this many standard errors from none. */
#define LEAST_SCORE 2.5
#define CHECKED_ROWS 16

/* Every step of a walk gives one more option the fault's value. */
static cp_design *take_walk(const cp_surrogates *surrogates, size_t start, const size_t *order,
			    size_t count)
{
	g_autofree size_t *rows = g_new(size_t, count + 1);
	cp_design *steps;

	for (size_t step = 0; step <= count; step++) {
		rows[step] = start;
	}
	steps = cp_design_select_rows(surrogates->healthy, rows, count + 1);
	for (size_t step = 0; step < count; step++) {
		for (size_t row = step + 1; row <= count; row++) {
			cp_design_set(steps, row, order[step],
				      cp_design_values(surrogates->fault, order[step])[0]);
		}
	}
	return steps;
}

/* Fixed variables are the fault's from the start, so their steps change nothing. */
static double *shapley_values(const cp_surrogates *surrogates, size_t objective, uint64_t seed)
{
	const size_t count = cp_space_count(cp_evidence_space(surrogates->evidence));
	const size_t start_count = cp_design_row_count(surrogates->healthy);
	const size_t wanted = CLAMP(MAX_PREDICTIONS / count, 1, WALK_COUNT);
	/* Each good window starts equally many walks, so that the values add up to the gap. */
	const size_t walk_count =
		wanted < start_count ? wanted : wanted / start_count * start_count;
	g_autoptr(gsl_rng) random = cp_random_new(seed, 0);
	g_autofree double *costs = g_new(double, count + 1);
	double *values = g_new0(double, count);

	for (size_t walk = 0; walk < walk_count; walk++) {
		g_autofree size_t *order = cp_random_permutation(random, count);
		g_autoptr(cp_design) steps =
			take_walk(surrogates, walk * start_count / walk_count, order, count);

		cp_process_predict(surrogates->objectives[objective].process, steps, costs, NULL);
		for (size_t step = 0; step < count; step++) {
			values[order[step]] += (costs[step + 1] - costs[step]) / walk_count;
		}
	}
	return values;
}

/*
 * The standard error of an option's effect, averaged over giving it the fault's value in good
 * windows and giving it their values in the fault.
 */
static double effect_error(const cp_surrogates *surrogates, size_t objective, size_t variable)
{
	const size_t start_count = cp_design_row_count(surrogates->healthy);
	const size_t count = MIN(start_count, CHECKED_ROWS);
	g_autofree size_t *rows = g_new(size_t, 4 * count);
	g_autofree double *weights = g_new(double, 4 * count);
	g_autoptr(cp_design) points = NULL;

	for (size_t row = 0; row < 4 * count; row++) {
		rows[row] = row / 4 * start_count / count;
		weights[row] = (row % 2 ? 0.5 : -0.5) / count;
	}
	points = cp_design_select_rows(surrogates->healthy, rows, 4 * count);
	for (size_t row = 0; row < 4 * count; row++) {
		for (size_t feature = 0; feature < cp_design_feature_count(points); feature++) {
			if (feature == variable ? row % 2 == 1 : row % 4 >= 2) {
				cp_design_set(points, row, feature,
					      cp_design_values(surrogates->fault, feature)[0]);
			}
		}
	}
	return sqrt(cp_process_sum_variance(surrogates->objectives[objective].process, points,
					    weights));
}

/* A lucky window makes the settings' gap the larger, and the shares must not pass the whole. */
static double whole_gap(const cp_surrogate *surrogate)
{
	return fmax(surrogate->observed, surrogate->expected) - surrogate->healthy;
}

double cp_unexplained_share(const cp_surrogate *surrogate)
{
	return cp_surrogate_is_faulty(surrogate)
		       ? fmax(surrogate->observed - surrogate->expected, 0) / whole_gap(surrogate)
		       : 0;
}

static void blame(const cp_surrogates *surrogates, size_t objective, uint64_t seed, GArray *causes)
{
	const cp_surrogate *surrogate = &surrogates->objectives[objective];
	g_autofree double *values = shapley_values(surrogates, objective, seed);
	double harm = 0;
	double largest = 0;
	double least_blamed;

	for (size_t variable = 0; variable < causes->len; variable++) {
		harm += fmax(values[variable], 0);
		largest = fmax(largest, values[variable]);
	}
	/* Options that are better than usual hide some of the harm that the others do. */
	harm = fmax(harm, whole_gap(surrogate));
	least_blamed = LEAST_SHARE * harm;
	/* Where many options each add a little, the largest of them are still the causes. */
	if (cp_unexplained_share(surrogate) < 0.5) {
		least_blamed = fmin(least_blamed, largest / 2);
	}
	for (size_t variable = 0; variable < causes->len; variable++) {
		cp_cause *cause = &g_array_index(causes, cp_cause, variable);

		cause->shares[objective] = values[variable] / harm;
		if (values[variable] >= least_blamed &&
		    values[variable] >=
			    LEAST_SCORE * effect_error(surrogates, objective, variable)) {
			cause->share = fmax(cause->share, cause->shares[objective]);
		}
	}
}

static void clear_cause(void *data)
{
	g_free(((cp_cause *)data)->shares);
}

static int compare_shares(const void *left, const void *right)
{
	const double difference =
		((const cp_cause *)right)->share - ((const cp_cause *)left)->share;

	return (difference > 0) - (difference < 0);
}

GArray *cp_find_causes(const cp_surrogates *surrogates, uint64_t seed)
{
	GArray *causes = g_array_new(FALSE, FALSE, sizeof(cp_cause));

	g_array_set_clear_func(causes, clear_cause);
	for (size_t variable = 0;
	     variable < cp_space_count(cp_evidence_space(surrogates->evidence)); variable++) {
		const cp_cause cause = {.variable = variable,
					.shares = g_new0(double, surrogates->count)};

		g_array_append_val(causes, cause);
	}
	for (size_t objective = 0; objective < surrogates->count; objective++) {
		if (cp_surrogate_is_faulty(&surrogates->objectives[objective])) {
			blame(surrogates, objective, seed, causes);
		}
	}
	g_array_sort(causes, compare_shares);
	while (causes->len > 0 && g_array_index(causes, cp_cause, causes->len - 1).share == 0) {
		g_array_remove_index(causes, causes->len - 1);
	}
	return causes;
}
