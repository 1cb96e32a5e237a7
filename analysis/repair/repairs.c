/* SPDX-License-Identifier: MIT */
#include "analysis/repair/repairs.h"

#include <gsl/gsl_cdf.h>
#include <math.h>

#include "analysis/repair/origin.h"
#include "analysis/stats/summary.h"

#define NORMAL_95 1.959964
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

	g_free(repair->point);
	g_free(repair->outcomes);
}

static void assess_objective(const cp_surrogates *surrogates, size_t objective,
			     const cp_design *design, GArray *repairs)
{
	const cp_surrogate *surrogate = &surrogates->objectives[objective];
	const cp_cost_scale scale = surrogate->scale;
	const double fault = cp_scale_value(scale, surrogate->observed);
	g_autofree double *costs = g_new(double, repairs->len);
	g_autofree double *spreads = g_new(double, repairs->len);

	cp_surrogates_counterfactuals(surrogates, objective, design, costs, spreads);
	for (size_t index = 0; index < repairs->len; index++) {
		cp_repair *repair = &g_array_index(repairs, cp_repair, index);
		const cp_measurements tally =
			cp_evidence_measurements(surrogates->evidence, repair->point, objective);
		const gboolean is_known =
			cp_evidence_is_exact(surrogates->evidence) && !isnan(tally.mean);
		const double cost = is_known ? cp_scale_cost(scale, tally.mean) : costs[index];
		const double spread = is_known ? 0 : spreads[index];

		repair->outcomes[objective] = (cp_outcome){
			.value = cp_scale_value(scale, cost),
			.low = cp_scale_value(scale, cost - scale.sign * NORMAL_95 * spread),
			.high = cp_scale_value(scale, cost + scale.sign * NORMAL_95 * spread),
			.measured = tally.mean,
			.change_pct =
				100 *
				((isnan(tally.mean) ? cp_scale_value(scale, cost) : tally.mean) -
				 fault) /
				fabs(fault),
		};
		repair->run_count = tally.runs;
		repair->probability *=
			spread > 0 ? gsl_cdf_gaussian_P(surrogate->target - cost, spread)
				   : cost <= surrogate->target;
	}
}

GArray *cp_repairs_assess(const cp_surrogates *surrogates, const cp_points *points)
{
	const cp_space *space = cp_evidence_space(surrogates->evidence);
	GArray *repairs = g_array_new(FALSE, FALSE, sizeof(cp_repair));
	g_autoptr(cp_design) design = NULL;
	g_autofree double *chances = NULL;

	g_array_set_clear_func(repairs, clear_repair);
	if (cp_points_count(points) == 0) {
		return repairs;
	}
	design = cp_evidence_design_at(surrogates->evidence, points);
	chances = cp_evidence_success_chances(surrogates->evidence, points);
	for (size_t index = 0; index < cp_points_count(points); index++) {
		const int *point = cp_points_at(points, index);
		const cp_repair repair = {
			.point = g_memdup2(point, cp_space_count(space) * sizeof(int)),
			.change_count = cp_point_change_count(space, point),
			.probability = chances[index],
			.outcomes = g_new(cp_outcome, surrogates->count),
		};

		g_array_append_val(repairs, repair);
	}
	for (size_t objective = 0; objective < surrogates->count; objective++) {
		assess_objective(surrogates, objective, design, repairs);
	}
	return repairs;
}

static double *shortfalls_at(const cp_surrogates *surrogates, const cp_points *points)
{
	const size_t count = cp_points_count(points);
	g_autoptr(cp_design) design = cp_evidence_design_at(surrogates->evidence, points);
	g_autofree double *chances = cp_evidence_success_chances(surrogates->evidence, points);
	g_autofree double *costs = g_new(double, count);
	double *shortfalls = g_new0(double, count);

	for (size_t objective = 0; objective < surrogates->count; objective++) {
		cp_surrogates_counterfactuals(surrogates, objective, design, costs, NULL);
		for (size_t index = 0; index < count; index++) {
			shortfalls[index] +=
				cp_surrogates_shortfall(surrogates, objective, costs[index]);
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
static cp_points *find_candidates(const cp_surrogates *surrogates)
{
	const cp_space *space = cp_evidence_space(surrogates->evidence);
	g_autofree int *origin = g_new0(int, cp_space_count(space));
	g_autoptr(cp_points) level = cp_points_new(space);
	cp_points *candidates = cp_points_new(space);

	add_one_more_change(space, origin, level);
	for (size_t depth = 1; depth <= MAX_CHANGES && cp_points_count(level) > 0; depth++) {
		g_autofree double *shortfalls = shortfalls_at(surrogates, level);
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

static double repair_shortfall(const cp_surrogates *surrogates, const cp_repair *repair)
{
	double shortfall = 0;

	for (size_t objective = 0; objective < surrogates->count; objective++) {
		shortfall += cp_surrogates_shortfall(
			surrogates, objective,
			cp_scale_cost(surrogates->objectives[objective].scale,
				      repair->outcomes[objective].value));
	}
	return shortfall;
}

/* Lower is better. Among likely fixes size decides, and among the rest what a change brings. */
static double demerit(const cp_surrogates *surrogates, const cp_repair *repair)
{
	const double shortfall = repair_shortfall(surrogates, repair);

	if (repair->probability >= LIKELY) {
		return -2.0 * MAX_CHANGES + repair->change_count + tanh(shortfall) / 4 -
		       repair->probability / 2;
	}
	return WORTH_A_CHANGE * repair->change_count + fmax(shortfall, 0) - repair->probability;
}

/* Whether its whole interval is better than the fault at some objective. */
static gboolean surely_helps(const cp_surrogates *surrogates, const cp_repair *repair)
{
	gboolean helps = repair->probability >= POSSIBLE;

	for (size_t objective = 0; objective < surrogates->count; objective++) {
		const cp_surrogate *surrogate = &surrogates->objectives[objective];
		const cp_outcome *outcome = &repair->outcomes[objective];

		helps |= cp_scale_cost(surrogate->scale,
				       surrogate->scale.sign > 0 ? outcome->high : outcome->low) <
			 surrogate->observed;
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
static gboolean adds_something(const cp_surrogates *surrogates, const cp_repair *repair,
			       const GPtrArray *shown)
{
	for (size_t index = 0; index < shown->len; index++) {
		const cp_repair *other = shown->pdata[index];

		if (changes_same_options_and_more(cp_evidence_space(surrogates->evidence), repair,
						  other) &&
		    repair_shortfall(surrogates, other) - repair_shortfall(surrogates, repair) <
			    WORTH_A_CHANGE *
				    fmax((double)repair->change_count - other->change_count, 1)) {
			return FALSE;
		}
	}
	return TRUE;
}

static gboolean needs_repair(const cp_surrogates *surrogates)
{
	for (size_t objective = 0; objective < surrogates->count; objective++) {
		if (surrogates->objectives[objective].observed >
		    surrogates->objectives[objective].target) {
			return TRUE;
		}
	}
	return FALSE;
}

cp_points *cp_repairs_propose(const cp_surrogates *surrogates)
{
	const cp_space *space = cp_evidence_space(surrogates->evidence);
	g_autoptr(cp_points) candidates =
		needs_repair(surrogates) ? find_candidates(surrogates) : cp_points_new(space);
	g_autoptr(GArray) repairs = cp_repairs_assess(surrogates, candidates);
	g_autofree double *demerits = g_new(double, repairs->len);
	g_autofree size_t *order = NULL;
	g_autoptr(GPtrArray) shown = g_ptr_array_new();
	cp_points *proposals = cp_points_new(space);

	for (size_t index = 0; index < repairs->len; index++) {
		demerits[index] = demerit(surrogates, &g_array_index(repairs, cp_repair, index));
	}
	order = cp_sort_order(demerits, repairs->len);
	for (size_t place = 0; place < repairs->len && shown->len < MAX_PROPOSALS; place++) {
		cp_repair *repair = &g_array_index(repairs, cp_repair, order[place]);

		if (surely_helps(surrogates, repair) && adds_something(surrogates, repair, shown)) {
			g_ptr_array_add(shown, repair);
			cp_points_add(proposals, repair->point);
		}
	}
	return proposals;
}
