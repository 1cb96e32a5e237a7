/* SPDX-License-Identifier: MIT */
#include "analysis/repair/causes.h"

#include <math.h>

#include "base/numerics.h"

#define WALK_COUNT 400
#define MAX_PREDICTIONS 20000
#define LEAST_SHARE 0.08
/* The p-value of 2.5 standard errors, which few of a dozen idle options reach. */
#define CAUSE_LEVEL 0.0125

/* Every step of a walk gives one more option the fault's value. */
static cp_design *take_walk(const cp_fault_model *model, size_t start, const size_t *order,
			    size_t count)
{
	g_autofree size_t *rows = g_new(size_t, count + 1);
	cp_design *steps;

	for (size_t step = 0; step <= count; step++) {
		rows[step] = start;
	}
	steps = cp_design_select_rows(model->healthy, rows, count + 1);
	for (size_t step = 0; step < count; step++) {
		for (size_t row = step + 1; row <= count; row++) {
			cp_design_set(steps, row, order[step], model->fault[order[step]]);
		}
	}
	return steps;
}

static double *shapley_values(const cp_fault_model *model, size_t objective, uint64_t seed)
{
	const size_t count = cp_frame_option_count(model->frame);
	const size_t start_count = cp_design_row_count(model->healthy);
	const size_t wanted = CLAMP(MAX_PREDICTIONS / count, 1, WALK_COUNT);
	/* Each good window starts equally many walks, so that the values add up to the gap. */
	const size_t walk_count =
		wanted < start_count ? wanted : wanted / start_count * start_count;
	g_autoptr(gsl_rng) random = cp_random_new(seed, 0);
	double *values = g_new0(double, count);

	for (size_t walk = 0; walk < walk_count; walk++) {
		g_autofree size_t *order = cp_random_permutation(random, count);
		g_autoptr(cp_design) steps =
			take_walk(model, walk * start_count / walk_count, order, count);
		g_autofree double *costs = cp_fault_model_costs(model, objective, steps);

		for (size_t step = 0; step < count; step++) {
			values[order[step]] += (costs[step + 1] - costs[step]) / walk_count;
		}
	}
	return values;
}

/* The value, other than the fault's, that the most good windows have; or else NULL. */
static const char *find_healthy_value(const cp_fault_model *model, size_t option)
{
	const cp_factor *factor = cp_frame_factor(model->frame, option);
	const int faulty = cp_factor_level_of(factor, model->fault[option]);
	g_autofree size_t *counts = g_new0(size_t, factor->level_count);
	int best = faulty;

	for (size_t row = 0; row < cp_design_row_count(model->healthy); row++) {
		const int level =
			cp_factor_level_of(factor, cp_design_values(model->healthy, option)[row]);

		if (level != faulty && ++counts[level] > counts[best]) {
			best = level;
		}
	}
	return best == faulty ? NULL : factor->labels[best];
}

/*
 * Whether the fault's value is surely worse than the healthy one: in the fault, or else in the best
 * configuration, since one harm may hide another.
 */
static gboolean does_harm(const cp_fault_model *model, size_t objective, const cp_cause *cause)
{
	const cp_fault_objective *fitted = &model->objectives[objective];
	const cp_factor *factor = cp_frame_factor(model->frame, cause->variable);
	g_autofree double *best = cp_fault_model_healthy_choice(model, 0);
	const double *const backgrounds[] = {model->fault, best};
	gboolean harms = FALSE;

	best[cause->variable] = model->fault[cause->variable];
	for (size_t index = 0; cause->healthy_value && index < G_N_ELEMENTS(backgrounds); index++) {
		g_autofree double *mended = cp_choice_copy(model->frame, backgrounds[index]);
		cp_change change;

		mended[cause->variable] = cp_factor_value_of(factor, cause->healthy_value);
		change = cp_inference_change(fitted->inference, mended, backgrounds[index], NULL);
		harms |=
			fitted->gap.scale.sign * change.amount < 0 && change.p_value <= CAUSE_LEVEL;
		cp_change_clear(&change);
	}
	return harms;
}

static void blame(const cp_fault_model *model, size_t objective, uint64_t seed, GArray *causes)
{
	const cp_fault_objective *fitted = &model->objectives[objective];
	g_autofree double *values = shapley_values(model, objective, seed);
	double harm = 0;
	double largest = 0;
	double least_blamed;

	for (size_t variable = 0; variable < causes->len; variable++) {
		harm += fmax(values[variable], 0);
		largest = fmax(largest, values[variable]);
	}
	/* Options that are better than usual hide some of the harm that the others do. */
	harm = fmax(harm, cp_whole_gap(fitted));
	least_blamed = LEAST_SHARE * harm;
	/* Where many options each add a little, the largest of them are still the causes. */
	if (cp_unexplained_share(fitted) < 0.5) {
		least_blamed = fmin(least_blamed, largest / 2);
	}
	for (size_t variable = 0; variable < causes->len; variable++) {
		cp_cause *cause = &g_array_index(causes, cp_cause, variable);

		cause->shares[objective] = values[variable] / harm;
		if (values[variable] >= least_blamed && does_harm(model, objective, cause)) {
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

GArray *cp_find_causes(const cp_fault_model *model, uint64_t seed)
{
	GArray *causes = g_array_new(FALSE, FALSE, sizeof(cp_cause));

	g_array_set_clear_func(causes, clear_cause);
	for (size_t variable = 0; variable < cp_frame_option_count(model->frame); variable++) {
		const cp_cause cause = {.variable = variable,
					.shares = g_new0(double, model->count),
					.healthy_value = find_healthy_value(model, variable)};

		g_array_append_val(causes, cause);
	}
	for (size_t objective = 0; objective < model->count; objective++) {
		if (cp_gap_is_clear(&model->objectives[objective].gap)) {
			blame(model, objective, seed, causes);
		}
	}
	g_array_sort(causes, compare_shares);
	while (causes->len > 0 && g_array_index(causes, cp_cause, causes->len - 1).share == 0) {
		g_array_remove_index(causes, causes->len - 1);
	}
	return causes;
}
