/* SPDX-License-Identifier: MIT */
#include "analysis/repair/surrogate.h"

#include <math.h>

#include "analysis/stats/summary.h"

#define HEALTHY_SHARE 0.25
#define CLOSED_SHARE 0.75
/* A difference of less than this share of the value is not worth the name of a fault. */
#define NEGLIGIBLE_SHARE 0.02
#define SURPLUS_WEIGHT 0.3
#define FOLD_COUNT 5
#define MIN_ROWS_TO_COMPARE_SCALES 20
#define POINTS_PER_BATCH 63

/* Box and Cox's criterion, on rows left out: minus the mean log likelihood of the plain values. */
static double misfit(const cp_surrogate *surrogate, const cp_design *design, const double *costs)
{
	const size_t count = cp_design_row_count(design);
	g_autofree double *predictions =
		cp_process_cross_predict(surrogate->process, design, costs, FOLD_COUNT, 0);
	double squares = 0;

	for (size_t row = 0; row < count; row++) {
		squares += pow(costs[row] - predictions[row], 2);
	}
	return log(squares / count) / 2 + (surrogate->scale.is_logarithmic
						   ? surrogate->scale.sign * cp_mean(costs, count)
						   : 0);
}

/* Costs multiply in some systems and add in others. */
static void fit_on_best_scale(cp_surrogate *surrogate, cp_goal goal, const cp_design *design,
			      const double *values)
{
	const size_t count = cp_design_row_count(design);
	const cp_cost_scale scale = cp_scale_for(goal, values, count);
	g_autofree double *costs = cp_scale_costs(scale, values, count);

	*surrogate = (cp_surrogate){.scale = scale, .process = cp_process_fit(design, costs)};
	if (scale.is_logarithmic && count >= MIN_ROWS_TO_COMPARE_SCALES) {
		cp_surrogate plain = {.scale = {.sign = scale.sign}};
		g_autofree double *plain_costs = cp_scale_costs(plain.scale, values, count);

		plain.process = cp_process_fit(design, plain_costs);
		if (misfit(&plain, design, plain_costs) < misfit(surrogate, design, costs)) {
			cp_process_free(surrogate->process);
			*surrogate = plain;
		} else {
			cp_process_free(plain.process);
		}
	}
}

static double *predict(const cp_surrogate *surrogate, const cp_design *points)
{
	double *costs = g_new(double, cp_design_row_count(points));

	cp_process_predict(surrogate->process, points, costs, NULL);
	return costs;
}

static double mean_cost(const cp_surrogate *surrogate, const cp_design *points)
{
	g_autofree double *costs = predict(surrogate, points);

	return cp_mean(costs, cp_design_row_count(points));
}

/* Options are good by what they would do in the fault's place, not by their luck or their input. */
static cp_design *select_healthy(const cp_surrogates *surrogates, const cp_design *design)
{
	const cp_space *space = cp_evidence_space(surrogates->evidence);
	const size_t count = cp_design_row_count(design);
	g_autoptr(cp_design) in_place = cp_design_copy(design);
	g_autofree double *badness = g_new0(double, count);
	g_autofree size_t *order = NULL;

	for (size_t feature = 0; feature < cp_design_feature_count(design); feature++) {
		if (feature >= cp_space_count(space) || cp_space_is_fixed(space, feature)) {
			cp_design_force(in_place, feature,
					cp_design_values(surrogates->fault, feature)[0]);
		}
	}
	for (size_t objective = 0; objective < surrogates->count; objective++) {
		g_autofree double *costs = predict(&surrogates->objectives[objective], in_place);
		const double spread = sqrt(cp_variance(costs, count));

		for (size_t row = 0; spread > 0 && row < count; row++) {
			badness[row] += costs[row] / spread;
		}
	}
	order = cp_sort_order(badness, count);
	return cp_design_select_rows(in_place, order, (size_t)ceil(HEALTHY_SHARE * count));
}

static double negligible_cost(const cp_surrogate *surrogate)
{
	return NEGLIGIBLE_SHARE * (surrogate->scale.is_logarithmic ? 1 : fabs(surrogate->observed));
}

gboolean cp_surrogate_is_faulty(const cp_surrogate *surrogate)
{
	return surrogate->observed - surrogate->healthy >
	       fmax(negligible_cost(surrogate), 2 * surrogate->noise);
}

double cp_surrogates_shortfall(const cp_surrogates *surrogates, size_t objective, double cost)
{
	const cp_surrogate *surrogate = &surrogates->objectives[objective];
	const double unit = fmax(fabs(surrogate->observed - surrogate->healthy),
				 fmax(5 * negligible_cost(surrogate), surrogate->noise));
	const double shortfall = (cost - surrogate->target) / (unit > 0 ? unit : 1);

	return shortfall < 0 && surrogates->count > 1 ? SURPLUS_WEIGHT * shortfall : shortfall;
}

static void place_fault(cp_surrogates *surrogates, size_t objective, cp_target wanted)
{
	cp_surrogate *surrogate = &surrogates->objectives[objective];
	const double value = cp_evidence_fault_value(surrogates->evidence, objective);
	g_autofree double *scatter = g_new(double, cp_design_row_count(surrogates->healthy));
	double target;

	cp_process_scatter(surrogate->process, surrogates->healthy, scatter);
	surrogate->noise = sqrt(cp_mean(scatter, cp_design_row_count(surrogates->healthy)));
	surrogate->expected = mean_cost(surrogate, surrogates->fault);
	surrogate->observed =
		isnan(value) ? surrogate->expected : cp_scale_cost(surrogate->scale, value);
	surrogate->healthy = mean_cost(surrogate, surrogates->healthy);
	target = cp_target_value(wanted,
				 cp_study_goal(cp_evidence_study(surrogates->evidence), objective),
				 cp_scale_value(surrogate->scale, surrogate->observed));
	if (!isnan(target)) {
		surrogate->target = cp_scale_cost(surrogate->scale, target);
	} else if (cp_surrogate_is_faulty(surrogate)) {
		surrogate->target = surrogate->observed -
				    CLOSED_SHARE * (surrogate->observed - surrogate->healthy);
	} else {
		surrogate->target =
			surrogate->observed + negligible_cost(surrogate) + 2 * surrogate->noise;
	}
}

cp_surrogates *cp_surrogates_fit(const cp_evidence *evidence, const cp_target *targets)
{
	const cp_space *space = cp_evidence_space(evidence);
	g_autoptr(cp_design) design = cp_evidence_design(evidence);
	g_autoptr(cp_points) fault = cp_points_new(space);
	g_autofree int *origin = g_new0(int, cp_space_count(space));
	cp_surrogates *surrogates = g_new0(cp_surrogates, 1);

	cp_points_add(fault, origin);
	surrogates->evidence = evidence;
	surrogates->count = cp_evidence_objective_count(evidence);
	surrogates->objectives = g_new0(cp_surrogate, surrogates->count);
	surrogates->fault = cp_evidence_design_at(evidence, fault);
	for (size_t objective = 0; objective < surrogates->count; objective++) {
		g_autofree double *values = cp_evidence_values(evidence, objective);

		fit_on_best_scale(&surrogates->objectives[objective],
				  cp_study_goal(cp_evidence_study(evidence), objective), design,
				  values);
	}
	surrogates->healthy = select_healthy(surrogates, design);
	for (size_t objective = 0; objective < surrogates->count; objective++) {
		place_fault(surrogates, objective, targets[objective]);
	}
	return surrogates;
}

void cp_surrogates_free(cp_surrogates *surrogates)
{
	if (!surrogates) {
		return;
	}
	for (size_t objective = 0; objective < surrogates->count; objective++) {
		cp_process_free(surrogates->objectives[objective].process);
	}
	cp_design_free(surrogates->healthy);
	cp_design_free(surrogates->fault);
	g_free(surrogates->objectives);
	g_free(surrogates);
}

/* Some rows of `points`, then the fault. */
static cp_design *batch_with_fault(const cp_surrogates *surrogates, const cp_design *points,
				   size_t first, size_t count)
{
	size_t rows[POINTS_PER_BATCH + 1] = {0};
	cp_design *batch;

	for (size_t index = 0; index < count; index++) {
		rows[index] = first + index;
	}
	batch = cp_design_select_rows(points, rows, count + 1);
	for (size_t feature = 0; feature < cp_design_feature_count(batch); feature++) {
		cp_design_set(batch, count, feature,
			      cp_design_values(surrogates->fault, feature)[0]);
	}
	return batch;
}

void cp_surrogates_counterfactuals(const cp_surrogates *surrogates, size_t objective,
				   const cp_design *points, double *costs, double *spreads)
{
	const cp_surrogate *surrogate = &surrogates->objectives[objective];
	const size_t total = cp_design_row_count(points);

	cp_process_predict(surrogate->process, points, costs, NULL);
	for (size_t row = 0; row < total; row++) {
		costs[row] += surrogate->observed - surrogate->expected;
	}
	for (size_t first = 0; spreads && first < total; first += POINTS_PER_BATCH) {
		const size_t count = MIN(POINTS_PER_BATCH, total - first);
		g_autoptr(cp_design) batch = batch_with_fault(surrogates, points, first, count);
		g_autofree double *covariance = cp_process_covariance(surrogate->process, batch);
		const double *with_fault = covariance + count * (count + 1);

		for (size_t index = 0; index < count; index++) {
			const double doubt = covariance[index * (count + 2)] + with_fault[count] -
					     2 * with_fault[index];

			spreads[first + index] = sqrt(fmax(doubt, 0) + pow(surrogate->noise, 2));
		}
	}
}
