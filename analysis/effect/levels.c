/* SPDX-License-Identifier: MIT */
/*
 * In the formulas, A is the arm, W the covariates, M the mediators and Y the outcome. The flexible
 * models get their intervals from influence functions, and the linear one from a bootstrap.
 */
#include <math.h>
#include <string.h>

#include "analysis/causal/propensity.h"
#include "analysis/effect/estimators.h"
#include "analysis/effect/outcome.h"
#include "analysis/effect/support.h"
#include "analysis/stats/summary.h"
#include "base/parallel.h"

#define REPLICATE_COUNT 200
#define MAX_FRONT_DOOR_ARMS 12
#define LEAST_MEDIATED_PROBABILITY 0.01
#define MAX_MEDIATED_OUT_OF_REACH 0.4

/* One run of an estimator on one cohort. */
typedef struct {
	const cp_cohort *cohort;
	const cp_plan *plan;
	gboolean is_linear;
	gboolean wants_split;
	/* P(A | W) and, where it is needed, P(A | M, W). */
	cp_matrix *propensities;
	cp_matrix *mediated_propensities;
	cp_matrix *terms;
	/* The g-formula's means. Its own terms would leave out the error of its model. */
	double plug_in[CP_MEAN_COUNT];
} estimation;

typedef struct {
	const estimation *original;
	/* A row for each replicate; NaN where it lacked a side. */
	cp_matrix *values;
} bootstrap;

static void clear_estimation(estimation *work)
{
	cp_matrix_free(work->propensities);
	cp_matrix_free(work->mediated_propensities);
	cp_matrix_free(work->terms);
}

G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(estimation, clear_estimation)

static cp_matrix *fit_propensities(const estimation *work, const cp_design *features)
{
	const cp_cohort *cohort = work->cohort;

	return work->is_linear ? cp_plain_propensities(features, cohort->arms, cohort->arm_count)
			       : cp_propensities(features, cohort->arms, cohort->arm_count,
						 work->plan->query->learning.seed);
}

static double *find_weights(const estimation *work, int arm)
{
	const cp_cohort *cohort = work->cohort;
	double *weights;

	if (!work->is_linear) {
		return cp_inverse_weights(work->propensities, cohort->arms, arm);
	}
	weights = g_new(double, cohort->row_count);
	for (size_t row = 0; row < cohort->row_count; row++) {
		weights[row] = cohort->arms[row] == arm
				       ? 1 / cp_matrix_row(work->propensities, row)[arm]
				       : 0;
	}
	return weights;
}

/* Hájek's estimator: the weights are scaled to sum to one. */
static void weigh(estimation *work, int side)
{
	const size_t count = work->cohort->row_count;
	const double *outcome = work->cohort->outcome;
	g_autofree double *weights = find_weights(work, side);
	const double mean_weight = cp_mean(weights, count);
	const double mean = cp_dot(weights, outcome, count) / count / mean_weight;

	for (size_t row = 0; row < count; row++) {
		cp_matrix_row(work->terms, side)[row] =
			mean + weights[row] / mean_weight * (outcome[row] - mean);
	}
}

static void augment(estimation *work, int side, const double *predictions)
{
	g_autofree double *weights = find_weights(work, side);

	for (size_t row = 0; row < work->cohort->row_count; row++) {
		cp_matrix_row(work->terms, side)[row] =
			predictions[row] +
			weights[row] * (work->cohort->outcome[row] - predictions[row]);
	}
	work->plug_in[side] = cp_mean(predictions, work->cohort->row_count);
}

/* P(M | A = wanted, W) / P(M | A = actual, W), by Bayes's rule. */
static double mediator_ratio(const estimation *work, size_t row, int wanted, int actual)
{
	const double *before = cp_matrix_row(work->propensities, row);
	const double *after = cp_matrix_row(work->mediated_propensities, row);

	return after[wanted] / fmax(after[actual], LEAST_MEDIATED_PROBABILITY) * before[actual] /
	       fmax(before[wanted], LEAST_MEDIATED_PROBABILITY);
}

/*
 * E[ E[ E[Y | set, M, W] | versus, W] ]: Pearl's mediation formula, made multiply robust as by
 * Tchetgen Tchetgen and Shpitser (2012).
 */
static void cross_worlds(estimation *work)
{
	const cp_cohort *cohort = work->cohort;
	const cp_query *query = work->plan->query;
	g_autoptr(cp_matrix) inner =
		cp_predict_arms(cohort, cohort->mediated, cohort->outcome, 1, query);
	g_autoptr(cp_matrix) outer =
		cp_predict_arms(cohort, cohort->covariates, inner->cells, CP_SIDE_COUNT, query);
	g_autofree double *set_weights = find_weights(work, CP_SET);
	g_autofree double *versus_weights = find_weights(work, CP_VERSUS);
	double *terms = cp_matrix_row(work->terms, CP_CROSSED);

	for (size_t row = 0; row < cohort->row_count; row++) {
		terms[row] = cp_matrix_row(outer, CP_VERSUS)[row];
		if (!work->is_linear) {
			terms[row] += versus_weights[row] * (inner->cells[row] - terms[row]) +
				      set_weights[row] *
					      mediator_ratio(work, row, CP_VERSUS, CP_SET) *
					      (cohort->outcome[row] - inner->cells[row]);
		}
	}
	work->plug_in[CP_CROSSED] = cp_mean(cp_matrix_row(outer, CP_VERSUS), cohort->row_count);
}

/*
 * Each window keeps its own arm, and with it the hidden cause, while its mediators follow the
 * side. The corrections are those of Fulcher, Shpitser, Marealle and Tchetgen Tchetgen (2020).
 */
static void add_front_door_arm(estimation *work, int arm, const double *inner)
{
	const cp_cohort *cohort = work->cohort;
	const int side_count = cp_cohort_side_count(cohort);
	g_autoptr(cp_matrix) outer =
		cp_predict_arms(cohort, cohort->covariates, inner, side_count, work->plan->query);

	for (int side = 0; side < side_count; side++) {
		g_autofree double *weights = find_weights(work, side);
		const double *averaged = cp_matrix_row(outer, side);
		double *terms = cp_matrix_row(work->terms, side);

		for (size_t row = 0; row < cohort->row_count; row++) {
			terms[row] += cohort->arms[row] == arm ? averaged[row] : 0;
			if (work->is_linear) {
				continue;
			}
			terms[row] += weights[row] * cp_matrix_row(work->propensities, row)[arm] *
				      (inner[row] - averaged[row]);
			if (cohort->arms[row] == arm) {
				terms[row] += mediator_ratio(work, row, side, arm) *
					      (cohort->outcome[row] - inner[row]);
			}
		}
	}
}

static void start_terms(estimation *work)
{
	const cp_cohort *cohort = work->cohort;

	work->terms = cp_matrix_new(CP_MEAN_COUNT, cohort->row_count);
	if (!cohort->has_versus) {
		memcpy(cp_matrix_row(work->terms, CP_VERSUS), cohort->outcome,
		       cohort->row_count * sizeof(double));
		work->plug_in[CP_VERSUS] = cp_mean(cohort->outcome, cohort->row_count);
	}
}

static void find_terms(estimation *work)
{
	const cp_cohort *cohort = work->cohort;
	const cp_query *query = work->plan->query;
	const int side_count = cp_cohort_side_count(cohort);
	g_autoptr(cp_matrix) predictions = NULL;

	start_terms(work);
	if (work->plan->estimator == CP_ESTIMATOR_FRONT_DOOR) {
		predictions = cp_predict_arms(cohort, cohort->mediated, cohort->outcome,
					      cohort->arm_count, query);
		for (size_t arm = 0; arm < cohort->arm_count; arm++) {
			add_front_door_arm(work, (int)arm, cp_matrix_row(predictions, arm));
		}
		return;
	}
	if (work->plan->estimator != CP_ESTIMATOR_IPW) {
		predictions = cp_predict_arms(cohort, cohort->covariates, cohort->outcome,
					      side_count, query);
	}
	for (int side = 0; side < side_count; side++) {
		if (predictions) {
			augment(work, side, cp_matrix_row(predictions, side));
		} else {
			weigh(work, side);
		}
	}
	if (work->wants_split) {
		cross_worlds(work);
	}
}

static void find_values(const estimation *work, double *values)
{
	for (size_t mean = 0; mean < CP_MEAN_COUNT; mean++) {
		values[mean] =
			work->plan->estimator == CP_ESTIMATOR_GFORMULA
				? work->plug_in[mean]
				: cp_mean(cp_matrix_row(work->terms, mean), work->terms->columns);
	}
}

static void run_replicate(size_t index, void *data)
{
	const bootstrap *replicates = data;
	const estimation *original = replicates->original;
	g_autoptr(cp_cohort) cohort =
		cp_cohort_resample(original->cohort, original->plan->query->learning.seed, index);
	g_auto(estimation) work = {
		.cohort = cohort,
		.plan = original->plan,
		.is_linear = TRUE,
		.wants_split = original->wants_split,
	};
	double *values = cp_matrix_row(replicates->values, index);

	if (cp_cohort_arm_rows(cohort, CP_SET) == 0 ||
	    (cohort->has_versus && cp_cohort_arm_rows(cohort, CP_VERSUS) == 0)) {
		values[CP_SET] = NAN;
		return;
	}
	work.propensities = fit_propensities(&work, cohort->covariates);
	find_terms(&work);
	find_values(&work, values);
}

static cp_means means_by_bootstrap(const estimation *work)
{
	g_autoptr(cp_matrix) values = cp_matrix_new(REPLICATE_COUNT, CP_MEAN_COUNT);
	cp_means means = {.degrees_of_freedom = work->cohort->unit_count - 1.0};
	size_t count = 0;

	find_values(work, means.values);
	cp_parallel_for(work->plan->query->learning.threads, REPLICATE_COUNT, run_replicate,
			&(bootstrap){work, values});
	for (size_t index = 0; index < REPLICATE_COUNT; index++) {
		if (!isnan(cp_matrix_row(values, index)[CP_SET])) {
			cp_means_widen_to(&means, cp_matrix_row(values, index));
			count++;
		}
	}
	for (size_t left = 0; left < CP_MEAN_COUNT; left++) {
		for (size_t right = 0; right < CP_MEAN_COUNT; right++) {
			means.covariance[left][right] /= count;
		}
	}
	return means;
}

static cp_means means_by_influence(const estimation *work)
{
	cp_means means =
		cp_means_from_terms(work->terms, work->cohort->units, work->cohort->unit_count);
	double values[CP_MEAN_COUNT];

	find_values(work, values);
	cp_means_widen_to(&means, values);
	memcpy(means.values, values, sizeof(values));
	return means;
}

/* Fills one side's terms from the means of its cells. Returns the fewest units in a cell. */
static size_t stratify(const cp_cohort *cohort, int side, double *terms)
{
	typedef struct {
		double all_rows;
		double rows;
		double total;
		size_t units;
	} cell;
	g_autofree cell *cells = g_new0(cell, cohort->stratum_count);
	g_autofree size_t *last_stratum = g_new0(size_t, cohort->unit_count);
	size_t fewest = SIZE_MAX;

	for (size_t row = 0; row < cohort->row_count; row++) {
		cell *own = &cells[cohort->strata[row]];

		own->all_rows++;
		if (cohort->arms[row] == side) {
			own->rows++;
			own->total += cohort->outcome[row];
			own->units += last_stratum[cohort->units[row]] != cohort->strata[row] + 1;
			last_stratum[cohort->units[row]] = cohort->strata[row] + 1;
		}
	}
	for (size_t row = 0; row < cohort->row_count; row++) {
		const cell *own = &cells[cohort->strata[row]];

		terms[row] = own->total / own->rows;
		/* Residuals about their own mean are too small by this root. */
		if (cohort->arms[row] == side && own->units > 1) {
			terms[row] += own->all_rows / own->rows *
				      (cohort->outcome[row] - terms[row]) *
				      sqrt(own->units / (own->units - 1.0));
		}
		fewest = MIN(fewest, own->units);
	}
	return fewest;
}

/* With both sides in every stratum, all the estimators are the same average of cell means. */
static cp_means means_by_strata(estimation *work)
{
	const cp_cohort *cohort = work->cohort;
	size_t fewest = SIZE_MAX;

	start_terms(work);
	for (int side = 0; side < cp_cohort_side_count(cohort); side++) {
		const size_t units = stratify(cohort, side, cp_matrix_row(work->terms, side));

		fewest = MIN(fewest, units);
	}
	/* A cell of one shows no noise, but the differences between strata include it. */
	return fewest > 1 ? cp_means_from_terms(work->terms, cohort->units, cohort->unit_count)
			  : cp_means_from_terms(work->terms, cohort->strata, cohort->stratum_count);
}

/* NULL if the two sides' mediators are enough alike to tell their effect from the setting's. */
static char *explain_separation(estimation *work)
{
	const cp_column *separated = cp_find_separated_mediator(work->cohort, work->plan);

	if (separated) {
		return g_strdup_printf(
			"The setting all but decides %s, so the data cannot tell the effect "
			"of one from that of the other.",
			cp_study_label(work->plan->study, separated));
	}
	if (work->is_linear) {
		return NULL;
	}
	work->mediated_propensities = fit_propensities(work, work->cohort->mediated);
	if (cp_share_out_of_reach(work->mediated_propensities, CP_SET) >
	    MAX_MEDIATED_OUT_OF_REACH) {
		return g_strdup(
			"The mediators differ too much between the two sides to tell their effect "
			"from that of the setting. --model linear would bridge the gap with a line.");
	}
	return NULL;
}

static gboolean check_mediators(estimation *work, cp_effect *effect)
{
	g_autofree char *separation = explain_separation(work);

	if (work->plan->estimator != CP_ESTIMATOR_FRONT_DOOR) {
		work->wants_split = !separation;
		effect->split_reason = g_steal_pointer(&separation);
		return TRUE;
	}
	if (work->cohort->arm_count > MAX_FRONT_DOOR_ARMS) {
		return cp_effect_refuse(
			effect, "no-estimator",
			"The front door takes at most %d values of what is set. Use fewer.",
			MAX_FRONT_DOOR_ARMS);
	}
	return !separation || cp_effect_refuse(effect, "no-overlap", "%s", separation);
}

gboolean cp_estimate_levels(const cp_cohort *cohort, const cp_plan *plan, cp_means *means,
			    cp_effect *effect, cp_warnings *warnings)
{
	g_auto(estimation) work = {
		.cohort = cohort,
		.plan = plan,
		.is_linear = plan->query->model == CP_OUTCOME_LINEAR,
	};

	if (cohort->mediated && !check_mediators(&work, effect)) {
		return FALSE;
	}
	if (cohort->is_saturated && !work.is_linear && !work.wants_split &&
	    plan->estimator != CP_ESTIMATOR_FRONT_DOOR) {
		*means = means_by_strata(&work);
	} else {
		work.propensities = fit_propensities(&work, cohort->covariates);
		if (!cp_check_overlap(work.propensities, plan, effect, warnings)) {
			return FALSE;
		}
		find_terms(&work);
		*means = work.is_linear ? means_by_bootstrap(&work) : means_by_influence(&work);
	}
	/* The rarer side bounds how well the spread is known. */
	for (int side = 0; side < cp_cohort_side_count(cohort); side++) {
		means->degrees_of_freedom =
			fmin(means->degrees_of_freedom, cp_cohort_arm_units(cohort, side) - 1.0);
	}
	return TRUE;
}
