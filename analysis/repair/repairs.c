/* SPDX-License-Identifier: MIT */
#include "analysis/repair/repairs.h"

#include <gsl/gsl_cdf.h>
#include <math.h>

#include "analysis/stats/summary.h"

#define NORMAL_95 1.959964
#define UPPER_95 0.975
#define MAX_CHANGES 10
/* The points looked at for each number of changes, and those of them that are assessed. */
#define POINTS_PER_DEPTH 6000
#define KEPT_PER_DEPTH 12
#define MAX_PROPOSALS 5
#define LIKELY 0.8
#define POSSIBLE 0.5
/* What one more change must bring to be worth it: probability, or a share of the gap. */
#define WORTH_A_CHANGE 0.05

static void clear_repair(void *data)
{
	cp_repair *repair = data;

	for (size_t objective = 0; objective < repair->outcome_count; objective++) {
		cp_change_clear(&repair->outcomes[objective].effect);
	}
	g_free(repair->point);
	g_free(repair->outcomes);
}

/*
 * The chance that a run costs at most `margin` more than expected: what the model says, but no more
 * than its record on unseen windows bears out. That is counted with Jeffreys's half a miss.
 */
static double chance_within(const cp_fault_objective *fitted, double margin, double spread)
{
	double within = 0.5;

	for (size_t index = 0; index < fitted->miss_count; index++) {
		within += fitted->misses[index] <= margin;
	}
	return fmin(spread > 0 ? gsl_cdf_gaussian_P(margin, spread) : margin >= 0,
		    within / ((double)fitted->miss_count + 1));
}

/*
 * Applies the effect to the fault's own window, which so keeps its residual (Pearl's abduction).
 * Returns the probability of meeting the target, both in that window and in a new run.
 */
static double assess_objective(const cp_fault_model *model, size_t objective, const double *choice,
			       cp_repair *repair)
{
	const cp_fault_objective *fitted = &model->objectives[objective];
	const cp_gap *gap = &fitted->gap;
	const cp_measurements runs =
		cp_dataset_measurements(model->dataset, repair->point, objective);
	const double fault = cp_cost_value(gap->scale, gap->observed);
	cp_counterfactual *outcome = &repair->outcomes[objective];
	/* A measured repair needs figures even where the windows give it no support. */
	const cp_change change =
		cp_outcome_change(cp_inference_outcome(fitted->inference), choice, NULL);
	const double mean_cost = cp_cost_of(gap->scale, change.base + change.amount);
	/* To first order, a logarithm's error is the value's relative error. */
	const double doubt = (change.high - change.amount) / NORMAL_95 /
			     (gap->scale.floor > 0 ? cp_cost_value(gap->scale, mean_cost) : 1);
	const gboolean is_known = cp_dataset_is_exact(model->dataset) && !isnan(runs.mean);
	const double cost = is_known ? cp_cost_of(gap->scale, runs.mean)
				     : mean_cost + gap->observed - fitted->expected;
	const double spread = is_known ? 0 : hypot(doubt, gap->noise);
	const double worst_miss =
		is_known ? 0
			 : fmax(NORMAL_95 * spread,
				cp_quantile(fitted->misses, fitted->miss_count, UPPER_95));
	/* A new run has not the fault's luck. */
	const double to_expect =
		fmax(cost, isnan(runs.mean) ? mean_cost
					    : fmax(mean_cost, cp_cost_of(gap->scale, runs.mean)));
	const double at_best = cp_cost_value(gap->scale, cost - NORMAL_95 * spread);
	const double at_worst = cp_cost_value(gap->scale, cost + worst_miss);

	outcome->predicted.value = cp_cost_value(gap->scale, cost);
	outcome->predicted.low = fmin(at_best, at_worst);
	outcome->predicted.high = fmax(at_best, at_worst);
	outcome->measured = runs.mean;
	outcome->change_pct = 100 *
			      ((isnan(runs.mean) ? outcome->predicted.value : runs.mean) - fault) /
			      fabs(fault);
	outcome->effect = cp_inference_change(fitted->inference, choice, NULL, NULL);
	repair->run_count = runs.runs;
	return is_known ? cost <= gap->target
			: chance_within(fitted, gap->target - to_expect, spread);
}

static double *success_chances(const cp_fault_model *model, const cp_points *points)
{
	g_autoptr(cp_process) success = cp_dataset_fit_success(model->dataset);

	return cp_dataset_success_chances(model->dataset, success, points);
}

static GArray *assess(const cp_fault_model *model, const cp_points *points)
{
	GArray *repairs = g_array_new(FALSE, FALSE, sizeof(cp_repair));
	g_autofree double *chances =
		cp_points_count(points) > 0 ? success_chances(model, points) : NULL;

	g_array_set_clear_func(repairs, clear_repair);
	for (size_t index = 0; chances && index < cp_points_count(points); index++) {
		const int *point = cp_points_at(points, index);
		g_autofree double *choice = cp_point_choice(model->frame, model->space, point);
		cp_repair repair = {
			.point = g_memdup2(point, cp_space_count(model->space) * sizeof(int)),
			.change_count = cp_point_change_count(model->space, point),
			.probability = chances[index],
			.outcomes = g_new(cp_counterfactual, model->count),
			.outcome_count = model->count,
		};

		for (size_t objective = 0; objective < model->count; objective++) {
			repair.probability *= assess_objective(model, objective, choice, &repair);
		}
		g_array_append_val(repairs, repair);
	}
	return repairs;
}

GArray *cp_repairs_assess(const cp_fault_model *model, const cp_points *points)
{
	GArray *repairs = assess(model, points);

	for (size_t index = 0; index < repairs->len; index++) {
		const cp_repair *repair = &g_array_index(repairs, cp_repair, index);
		g_autofree double *choice =
			cp_point_choice(model->frame, model->space, repair->point);

		for (size_t objective = 0; objective < model->count; objective++) {
			cp_inference_judge(model->objectives[objective].inference, choice, NULL,
					   cp_study_goal(cp_frame_study(model->frame), objective),
					   CP_LEAST_CHANGE_PCT,
					   &repair->outcomes[objective].effect);
		}
	}
	return repairs;
}

static double *shortfalls_at(const cp_fault_model *model, const cp_points *points)
{
	const size_t count = cp_points_count(points);
	g_autoptr(cp_design) design = cp_points_design(model->frame, model->space, points);
	g_autofree double *chances = success_chances(model, points);
	double *shortfalls = g_new0(double, count);

	for (size_t objective = 0; objective < model->count; objective++) {
		const cp_fault_objective *fitted = &model->objectives[objective];
		const double residual = fitted->gap.observed - fitted->expected;
		g_autofree double *costs = cp_fault_model_costs(model, objective, design);

		for (size_t index = 0; index < count; index++) {
			shortfalls[index] += cp_gap_shortfall(&fitted->gap, costs[index] + residual,
							      model->count);
		}
	}
	for (size_t index = 0; index < count; index++) {
		shortfalls[index] = chances[index] < POSSIBLE ? INFINITY : shortfalls[index];
	}
	return shortfalls;
}

/* Constraints are not checked here, since a change may be allowed only with a second one. */
static void add_one_more_change(const cp_space *space, const int *point, cp_points *successors)
{
	g_autofree int *successor = g_memdup2(point, cp_space_count(space) * sizeof(int));

	for (size_t variable = 0; variable < cp_space_count(space); variable++) {
		for (int level = 1;
		     point[variable] == 0 && level < (int)cp_space_value_count(space, variable);
		     level++) {
			successor[variable] = level;
			cp_points_add(successors, successor);
		}
		successor[variable] = point[variable];
	}
}

/* A beam search, wide enough to try every pair of changes in all but the largest spaces. */
static cp_points *find_candidates(const cp_fault_model *model)
{
	const cp_space *space = model->space;
	g_autofree int *origin = g_new0(int, cp_space_count(space));
	g_autoptr(cp_points) level = cp_points_new(space);
	cp_points *candidates = cp_points_new(space);

	add_one_more_change(space, origin, level);
	for (size_t depth = 1; depth <= MAX_CHANGES && cp_points_count(level) > 0; depth++) {
		g_autofree double *shortfalls = shortfalls_at(model, level);
		g_autofree size_t *order = cp_sort_order(shortfalls, cp_points_count(level));
		cp_points *next = cp_points_new(space);
		size_t kept = 0;

		for (size_t place = 0; place < cp_points_count(level); place++) {
			const int *point = cp_points_at(level, order[place]);

			if (kept < KEPT_PER_DEPTH && isfinite(shortfalls[order[place]]) &&
			    cp_space_allows(space, point)) {
				cp_points_add(candidates, point);
				kept++;
			}
			if (cp_points_count(next) < POINTS_PER_DEPTH) {
				add_one_more_change(space, point, next);
			}
		}
		cp_points_free(level);
		level = next;
	}
	return candidates;
}

static double repair_shortfall(const cp_fault_model *model, const cp_repair *repair)
{
	double shortfall = 0;

	for (size_t objective = 0; objective < model->count; objective++) {
		const cp_gap *gap = &model->objectives[objective].gap;

		shortfall += cp_gap_shortfall(
			gap, cp_cost_of(gap->scale, repair->outcomes[objective].predicted.value),
			model->count);
	}
	return shortfall;
}

/* Lower is better. Among likely fixes size decides, and among the rest what a change brings. */
static double demerit(const cp_fault_model *model, const cp_repair *repair)
{
	const double shortfall = repair_shortfall(model, repair);

	if (repair->probability >= LIKELY) {
		return -2.0 * MAX_CHANGES + repair->change_count + tanh(shortfall) / 4 -
		       repair->probability / 2;
	}
	return WORTH_A_CHANGE * repair->change_count + fmax(shortfall, 0) - repair->probability;
}

/* Whether its whole interval is better than the fault at some objective. */
static gboolean surely_helps(const cp_fault_model *model, const cp_repair *repair)
{
	gboolean helps = repair->probability >= POSSIBLE;

	for (size_t objective = 0; objective < model->count; objective++) {
		const cp_gap *gap = &model->objectives[objective].gap;
		const cp_counterfactual *outcome = &repair->outcomes[objective];

		helps |= cp_cost_of(gap->scale, gap->scale.sign > 0
							? outcome->predicted.high
							: outcome->predicted.low) < gap->observed;
	}
	return helps;
}

static gboolean changes_same_options_and_more(const cp_space *space, const cp_repair *repair,
					      const cp_repair *smaller)
{
	for (size_t variable = 0; variable < cp_space_count(space); variable++) {
		if (smaller->point[variable] != 0 && repair->point[variable] == 0) {
			return FALSE;
		}
	}
	return TRUE;
}

/* A repair that is a shown one and some idle changes would only be clutter. */
static gboolean adds_something(const cp_fault_model *model, const cp_repair *repair,
			       const GPtrArray *shown)
{
	for (size_t index = 0; index < shown->len; index++) {
		const cp_repair *other = shown->pdata[index];

		if (changes_same_options_and_more(model->space, repair, other) &&
		    repair_shortfall(model, other) - repair_shortfall(model, repair) <
			    WORTH_A_CHANGE *
				    fmax((double)repair->change_count - other->change_count, 1)) {
			return FALSE;
		}
	}
	return TRUE;
}

static gboolean needs_repair(const cp_fault_model *model)
{
	for (size_t objective = 0; objective < model->count; objective++) {
		if (model->objectives[objective].gap.observed >
		    model->objectives[objective].gap.target) {
			return TRUE;
		}
	}
	return FALSE;
}

static gboolean is_supported(const cp_fault_model *model, const cp_repair *repair,
			     cp_warnings *warnings)
{
	for (size_t objective = 0; objective < model->count; objective++) {
		const cp_change *effect = &repair->outcomes[objective].effect;

		if (effect->verdict == CP_VERDICT_UNSUPPORTED) {
			g_autoptr(cp_config) changes =
				cp_point_options(model->space, repair->point, TRUE);
			g_autofree char *text = cp_config_to_text(changes);

			cp_warn(warnings, "repair-unsupported",
				"Setting %s may help, but the data cannot say. %s To measure it, give a command after --.",
				text, effect->reason);
			return FALSE;
		}
	}
	return TRUE;
}

cp_points *cp_repairs_propose(const cp_fault_model *model, cp_warnings *warnings)
{
	const cp_space *space = model->space;
	g_autoptr(cp_points) candidates =
		needs_repair(model) ? find_candidates(model) : cp_points_new(space);
	g_autoptr(GArray) repairs = assess(model, candidates);
	g_autofree double *demerits = g_new(double, repairs->len);
	g_autofree size_t *order = NULL;
	g_autoptr(GPtrArray) shown = g_ptr_array_new();
	cp_points *proposals = cp_points_new(space);

	for (size_t index = 0; index < repairs->len; index++) {
		demerits[index] = demerit(model, &g_array_index(repairs, cp_repair, index));
	}
	order = cp_sort_order(demerits, repairs->len);
	for (size_t place = 0; place < repairs->len && shown->len < MAX_PROPOSALS; place++) {
		cp_repair *repair = &g_array_index(repairs, cp_repair, order[place]);

		if (!surely_helps(model, repair)) {
			continue;
		}
		if (is_supported(model, repair, g_steal_pointer(&warnings)) &&
		    adds_something(model, repair, shown)) {
			g_ptr_array_add(shown, repair);
			cp_points_add(proposals, repair->point);
		}
	}
	return proposals;
}
