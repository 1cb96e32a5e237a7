/* SPDX-License-Identifier: MIT */
#include "analysis/repair/search.h"

#include <math.h>

#include "analysis/repair/acquisition.h"
#include "analysis/stats/sampling.h"
#include "analysis/stats/summary.h"
#include "base/numerics.h"

/* A smaller budget is spent on repairs alone. */
#define LEAST_BUDGET_TO_RERUN_ORIGIN 4
/* The shares of the budget that are kept for leaving changes out, and for repeating noisy runs. */
#define SHRINKING_SHARE 0.15
#define REPEATING_SHARE 0.25
#define EXPLOITING_SHARE 0.25
#define EXPLORATION 5
#define WANTED_RUNS 3
/* A smaller repair keeps the gain if it loses less than both of these shares: of the value, and of
 * the gain. */
#define VALUE_TOLERANCE 0.01
#define GAIN_TOLERANCE 0.05
#define MAX_RESULTS 5

struct cp_search {
	const cp_dataset *dataset;
	const cp_space *space;
	const cp_target *wanted;
	/* As values, which follow the origin's as it is measured; NaN where there is none. */
	double *targets;
	size_t objective_count;
	gsl_rng *random;
	size_t budget;
	int *origin;
	int *point;
	/* For each objective. They are measured once, so that the objectives keep their weights. */
	cp_gap *gaps;
};

cp_search *cp_search_new(const cp_dataset *dataset, const cp_target *targets, uint64_t seed)
{
	const cp_space *space = cp_dataset_space(dataset);
	cp_search *search = g_new(cp_search, 1);

	*search = (cp_search){
		.dataset = dataset,
		.space = space,
		.wanted = targets,
		.targets = g_new(double, cp_study_objective_count(cp_dataset_study(dataset))),
		.objective_count = cp_study_objective_count(cp_dataset_study(dataset)),
		.random = cp_random_new(seed, 1),
		.origin = g_new0(int, cp_space_count(space)),
		.point = g_new0(int, cp_space_count(space)),
	};
	return search;
}

void cp_search_free(cp_search *search)
{
	if (search) {
		g_free(search->gaps);
		gsl_rng_free(search->random);
		g_free(search->targets);
		g_free(search->origin);
		g_free(search->point);
		g_free(search);
	}
}

static double sign_of(const cp_search *search, size_t objective)
{
	return cp_study_goal(cp_dataset_study(search->dataset), objective) == CP_GOAL_MINIMIZE ? 1
											       : -1;
}

/* The costs of the runs that succeeded. */
static double *run_costs(const cp_search *search, size_t objective, cp_cost_scale *scale)
{
	const size_t count = cp_dataset_row_count(search->dataset);
	double *costs = cp_dataset_values(search->dataset, objective);

	*scale = cp_cost_scale_for(cp_study_goal(cp_dataset_study(search->dataset), objective),
				   costs, count);
	for (size_t row = 0; row < count; row++) {
		costs[row] = cp_cost_of(*scale, costs[row]);
	}
	return costs;
}

/* From the starting point, or the mean run if that has no value, to the best runs. */
static cp_gap *measure_gaps(const cp_search *search)
{
	const size_t count = cp_dataset_row_count(search->dataset);
	const size_t good_count = (size_t)ceil(CP_HEALTHY_SHARE * count);
	cp_gap *gaps = g_new0(cp_gap, search->objective_count);
	g_autofree double *losses = g_new0(double, count);
	g_autofree size_t *order = NULL;

	for (size_t objective = 0; objective < search->objective_count; objective++) {
		g_autofree double *costs = run_costs(search, objective, &gaps[objective].scale);

		cp_add_standard_scores(losses, costs, count);
	}
	order = cp_sort_order(losses, count);
	for (size_t objective = 0; objective < search->objective_count; objective++) {
		cp_gap *gap = &gaps[objective];
		const double start = cp_dataset_origin_value(search->dataset, objective);
		g_autofree double *costs = run_costs(search, objective, &gap->scale);
		g_autofree double *good_costs = cp_select_values(costs, order, good_count);

		gap->observed =
			isnan(start) ? cp_mean(costs, count) : cp_cost_of(gap->scale, start);
		gap->healthy = cp_mean(good_costs, good_count);
		cp_gap_set_target(gap, search->wanted[objective]);
	}
	return gaps;
}

/* Brings the targets and the scales up to date with the runs. */
static void update_targets(cp_search *search)
{
	search->gaps = search->gaps ? search->gaps : measure_gaps(search);
	for (size_t objective = 0; objective < search->objective_count; objective++) {
		search->targets[objective] =
			cp_target_value(search->wanted[objective],
					cp_study_goal(cp_dataset_study(search->dataset), objective),
					cp_dataset_origin_value(search->dataset, objective));
	}
	if (search->objective_count == 1) {
		g_free(run_costs(search, 0, &search->gaps[0].scale));
		/* The logarithm of a rate would spend the model on the worst runs. */
		search->gaps[0].scale.floor *= search->gaps[0].scale.sign > 0;
	}
}

/* What the search minimizes is the sum of these over the objectives. */
static double loss_of(const cp_search *search, size_t objective, double value)
{
	const cp_gap *gap = &search->gaps[objective];
	const double cost = cp_cost_of(gap->scale, value);

	return search->objective_count == 1 ? cost
					    : cp_gap_shortfall(gap, cost, search->objective_count);
}

static double *row_loss(const cp_search *search)
{
	double *loss = g_new0(double, cp_dataset_row_count(search->dataset));

	for (size_t objective = 0; objective < search->objective_count; objective++) {
		g_autofree double *values = cp_dataset_values(search->dataset, objective);

		for (size_t row = 0; row < cp_dataset_row_count(search->dataset); row++) {
			loss[row] += loss_of(search, objective, values[row]);
		}
	}
	return loss;
}

static double mean_at(const cp_search *search, const int *point, size_t objective)
{
	return cp_dataset_measurements(search->dataset, point, objective).mean;
}

static double loss_at(const cp_search *search, const int *point)
{
	double loss = 0;

	for (size_t objective = 0; objective < search->objective_count; objective++) {
		loss += loss_of(search, objective, mean_at(search, point, objective));
	}
	return loss;
}

/* Whether it is at least as good as each limit that is a number, and there is one. */
static gboolean is_within(const cp_search *search, const int *point, const double *limits)
{
	gboolean has_limit = FALSE;

	for (size_t objective = 0; objective < search->objective_count; objective++) {
		if (sign_of(search, objective) *
			    (mean_at(search, point, objective) - limits[objective]) >
		    0) {
			return FALSE;
		}
		has_limit |= !isnan(limits[objective]);
	}
	return has_limit;
}

/* The measured points that are allowed and never failed, best first: those on target, then the
 * rest. */
static GPtrArray *rank_measured(cp_search *search)
{
	const cp_points *measured = cp_dataset_measured(search->dataset);
	g_autofree double *loss = g_new(double, cp_points_count(measured));
	g_autofree size_t *order = NULL;
	GPtrArray *ranked = g_ptr_array_new();
	int on_target = 0;

	update_targets(search);
	for (size_t index = 0; index < cp_points_count(measured); index++) {
		const int *point = cp_points_at(measured, index);
		const gboolean is_usable =
			cp_dataset_measurements(search->dataset, point, 0).failures == 0 &&
			cp_space_allows(search->space, point);

		loss[index] = is_usable ? loss_at(search, point) : INFINITY;
	}
	order = cp_sort_order(loss, cp_points_count(measured));
	for (size_t place = 0; place < cp_points_count(measured) && isfinite(loss[order[place]]);
	     place++) {
		const int *point = cp_points_at(measured, order[place]);

		g_ptr_array_insert(ranked,
				   is_within(search, point, search->targets) ? on_target++ : -1,
				   (int *)point);
	}
	return ranked;
}

/* How bad each objective may be in a repair that keeps the gain of `best`. */
static double *gain_limits(const cp_search *search, const int *best)
{
	const gboolean is_on_target = is_within(search, best, search->targets);
	double *limits = g_new(double, search->objective_count);

	for (size_t objective = 0; objective < search->objective_count; objective++) {
		const double value = mean_at(search, best, objective);
		const double gain =
			fabs(cp_dataset_origin_value(search->dataset, objective) - value);
		const double slack =
			fmax(fmin(VALUE_TOLERANCE * fabs(value), GAIN_TOLERANCE * gain),
			     cp_dataset_relative_noise(search->dataset, objective) * fabs(value));

		limits[objective] = is_on_target && !isnan(search->targets[objective])
					    ? search->targets[objective]
					    : value + sign_of(search, objective) * slack;
	}
	return limits;
}

static const int *smallest_within(const cp_search *search, const GPtrArray *ranked,
				  const double *limits)
{
	const int *smallest = ranked->pdata[0];

	for (size_t place = 1; place < ranked->len; place++) {
		const int *point = ranked->pdata[place];

		if (cp_point_change_count(search->space, point) <
			    cp_point_change_count(search->space, smallest) &&
		    is_within(search, point, limits)) {
			smallest = point;
		}
	}
	return smallest;
}

static gboolean shrink(cp_search *search, const cp_acquisition *acquisition, const int *advised,
		       const double *limits, double least_chance)
{
	double limit = 0;

	for (size_t objective = 0; objective < search->objective_count; objective++) {
		limit += loss_of(search, objective, limits[objective]);
	}
	return cp_acquisition_shrink(acquisition, advised, limit, least_chance, search->point);
}

/* The best of many noisy runs was probably lucky, and one run of the origin may have been unlucky.
 */
static const int *point_to_repeat(const cp_search *search, const int *advised)
{
	const size_t runs = cp_dataset_measurements(search->dataset, advised, 0).runs;
	const cp_measurements start = cp_dataset_measurements(search->dataset, search->origin, 0);

	if (cp_dataset_is_exact(search->dataset)) {
		return NULL;
	}
	if (start.runs == 1 && start.failures == 0 && runs > 1) {
		return search->origin;
	}
	return runs < WANTED_RUNS ? advised : NULL;
}

static const int *next_after_first(cp_search *search, const GPtrArray *ranked,
				   const cp_acquisition *acquisition, size_t runs_left)
{
	const size_t for_repeating = cp_dataset_is_exact(search->dataset)
					     ? 0
					     : (size_t)(REPEATING_SHARE * search->budget);
	const size_t for_shrinking = (size_t)(SHRINKING_SHARE * search->budget);
	const gboolean is_on_target = is_within(search, ranked->pdata[0], search->targets);
	g_autofree double *limits = gain_limits(search, ranked->pdata[0]);
	const int *advised = smallest_within(search, ranked, limits);
	const int *repeated = point_to_repeat(search, advised);

	if (runs_left <= for_repeating && repeated) {
		return repeated;
	}
	if ((is_on_target || runs_left <= for_repeating + for_shrinking) &&
	    shrink(search, acquisition, advised, limits, is_on_target ? 0.01 : 0.25)) {
		return search->point;
	}
	if (!is_on_target && (runs_left > for_repeating || cp_dataset_is_exact(search->dataset)) &&
	    cp_acquisition_improve(acquisition, search->point)) {
		return search->point;
	}
	return repeated;
}

/* Early runs look around, and the last ones take the model at its word. */
static double exploration(const cp_search *search, size_t runs_left)
{
	return 1 + EXPLORATION * fmax((double)runs_left / search->budget - EXPLOITING_SHARE, 0);
}

const int *cp_search_next(cp_search *search, size_t runs_left)
{
	g_autoptr(GPtrArray) ranked = NULL;
	g_autofree double *loss = NULL;
	g_autoptr(cp_acquisition) acquisition = NULL;

	if (search->budget == 0) {
		search->budget = runs_left;
		/* Gains are only worth stating against an origin that was measured the same way. */
		if (runs_left >= LEAST_BUDGET_TO_RERUN_ORIGIN &&
		    cp_space_allows(search->space, search->origin)) {
			return search->origin;
		}
	}
	ranked = rank_measured(search);
	loss = row_loss(search);
	acquisition = cp_acquisition_fit(
		search->dataset, loss,
		(cp_search_policy){.exploration = exploration(search, runs_left)}, search->random);
	if (ranked->len > 0) {
		return next_after_first(search, ranked, acquisition, runs_left);
	}
	return cp_acquisition_improve(acquisition, search->point) ? search->point : NULL;
}

static gboolean beats_origin(const cp_search *search, const int *point)
{
	double origin_loss = 0;

	for (size_t objective = 0; objective < search->objective_count; objective++) {
		const double value = cp_dataset_origin_value(search->dataset, objective);

		if (isnan(value)) {
			return TRUE;
		}
		origin_loss += loss_of(search, objective, value);
	}
	return cp_point_change_count(search->space, point) > 0 &&
	       loss_at(search, point) < origin_loss;
}

cp_points *cp_search_results(cp_search *search, cp_warnings *warnings)
{
	g_autoptr(GPtrArray) ranked = rank_measured(search);
	g_autofree double *limits = ranked->len > 0 ? gain_limits(search, ranked->pdata[0]) : NULL;
	const int *advised = limits ? smallest_within(search, ranked, limits) : NULL;
	cp_points *results = cp_points_new(search->space);
	size_t fewest_changes = SIZE_MAX;

	if (cp_targets_ask_anything(cp_dataset_study(search->dataset), search->wanted) &&
	    !(advised && is_within(search, advised, search->targets))) {
		cp_warn(warnings, "target-missed",
			"No run met the target. Raise --budget, or offer more values with --vary.");
	}
	if (!advised || !beats_origin(search, advised)) {
		return results;
	}
	cp_points_add(results, advised);
	for (size_t place = 0; place < ranked->len && cp_points_count(results) < MAX_RESULTS;
	     place++) {
		const int *point = ranked->pdata[place];

		if (cp_point_change_count(search->space, point) < fewest_changes &&
		    beats_origin(search, point)) {
			fewest_changes = cp_point_change_count(search->space, point);
			cp_points_add(results, point);
		}
	}
	return results;
}
