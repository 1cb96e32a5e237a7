/* SPDX-License-Identifier: MIT */
#include "analysis/effect/outcome.h"

#include <math.h>
#include <string.h>

#include "analysis/causal/propensity.h"
#include "analysis/stats/models/response.h"
#include "analysis/stats/sampling.h"
#include "analysis/stats/summary.h"
#include "base/parallel.h"

#define LEAST_DRIFT_ROWS 20

typedef struct {
	const cp_cohort *cohort;
	const cp_query *query;
	const cp_design *pooled;
	const double *target;
	const size_t *folds;
	cp_matrix *means;
} cross_fit;

cp_regressor_kind cp_regressor_kind_for(cp_model_choice model)
{
	static const cp_regressor_kind kinds[] = {
		[CP_OUTCOME_AUTO] = CP_REGRESSOR_STACK,
		[CP_OUTCOME_LINEAR] = CP_REGRESSOR_LINEAR,
		[CP_OUTCOME_PROCESS] = CP_REGRESSOR_GAUSSIAN_PROCESS,
		[CP_OUTCOME_TREES] = CP_REGRESSOR_BOOSTED_TREES,
		[CP_OUTCOME_FOREST] = CP_REGRESSOR_FOREST,
	};

	return kinds[model];
}

static void predict_by_line(const cp_cohort *cohort, const cp_design *features,
			    const double *target, int arm, double *means)
{
	g_autofree size_t *rows = g_new(size_t, cohort->row_count);
	g_autoptr(cp_design) design = NULL;
	g_autoptr(cp_regressor) line = NULL;
	g_autofree double *values = NULL;
	g_autofree double *predictions = NULL;
	size_t count = 0;

	for (size_t row = 0; row < cohort->row_count; row++) {
		if (cohort->arms[row] == arm) {
			rows[count++] = row;
		}
	}
	/* A resample can lack a rare arm, which then has no weight either. */
	if (count == 0) {
		return;
	}
	design = cp_design_select_rows(features, rows, count);
	values = cp_select_values(target, rows, count);
	line = cp_regressor_fit(CP_REGRESSOR_LINEAR, design, values, 0);
	predictions = cp_regressor_predict(line, features);
	memcpy(means, predictions, cohort->row_count * sizeof(double));
}

static void predict_fold(size_t fold, void *data)
{
	const cross_fit *work = data;
	const size_t row_count = work->cohort->row_count;
	const uint64_t seed = work->query->learning.seed;
	size_t kept_count;
	size_t left_count;
	g_autofree size_t *kept = cp_fold_rows(work->folds, row_count, fold, FALSE, &kept_count);
	g_autofree size_t *left = cp_fold_rows(work->folds, row_count, fold, TRUE, &left_count);
	g_autoptr(cp_design) training = cp_design_select_rows(work->pooled, kept, kept_count);
	g_autofree double *target = cp_select_values(work->target, kept, kept_count);
	g_autoptr(cp_response) response = NULL;
	g_autoptr(cp_regressor) regressor = NULL;

	if (left_count == 0) {
		return;
	}
	if (work->query->model == CP_OUTCOME_AUTO) {
		response = cp_response_fit(training, target, seed, 1);
	} else {
		regressor = cp_regressor_fit(cp_regressor_kind_for(work->query->model), training,
					     target, seed);
	}
	for (size_t arm = 0; arm < work->means->rows; arm++) {
		g_autoptr(cp_design) points = cp_design_select_rows(work->pooled, left, left_count);
		g_autoptr(cp_forecast) forecast = NULL;
		g_autofree double *values = NULL;

		cp_cohort_force(work->cohort, points, (int)arm);
		forecast = response ? cp_forecast_new(response, points) : NULL;
		values = regressor ? cp_regressor_predict(regressor, points) : NULL;
		for (size_t index = 0; index < left_count; index++) {
			cp_matrix_row(work->means, arm)[left[index]] =
				forecast ? cp_forecast_means(forecast)[index] : values[index];
		}
	}
}

/* NULL unless all values are positive. */
static double *logarithms_of(const double *values, size_t count)
{
	g_autofree double *logarithms = g_new(double, count);

	for (size_t row = 0; row < count; row++) {
		if (values[row] <= 0) {
			return NULL;
		}
		logarithms[row] = log(values[row]);
	}
	return g_steal_pointer(&logarithms);
}

/* exp() of a mean logarithm is a geometric mean. Scaling to the rows' total makes it arithmetic. */
static void undo_logarithms(const cp_cohort *cohort, const double *target, cp_matrix *means)
{
	double observed = 0;
	double predicted = 0;

	for (size_t row = 0; row < cohort->row_count; row++) {
		if ((size_t)cohort->arms[row] < means->rows) {
			observed += target[row];
			predicted += exp(cp_matrix_row(means, cohort->arms[row])[row]);
		}
	}
	for (size_t cell = 0; cell < means->rows * means->columns; cell++) {
		means->cells[cell] = exp(means->cells[cell]) * observed / predicted;
	}
}

cp_matrix *cp_predict_arms(const cp_cohort *cohort, const cp_design *features, const double *target,
			   size_t arm_count, const cp_query *query)
{
	cp_matrix *means = cp_matrix_new(arm_count, cohort->row_count);
	g_autoptr(cp_design) pooled = NULL;
	g_autofree size_t *folds = NULL;
	g_autofree double *logarithms = NULL;

	if (query->model == CP_OUTCOME_LINEAR) {
		for (size_t arm = 0; arm < arm_count; arm++) {
			predict_by_line(cohort, features, target, (int)arm,
					cp_matrix_row(means, arm));
		}
		return means;
	}
	pooled = cp_cohort_pool(cohort, features);
	folds = cp_stratified_folds(cohort->arms, cohort->units, cohort->row_count,
				    query->learning.seed);
	/* The stack chooses its own scales. */
	logarithms =
		query->model == CP_OUTCOME_AUTO ? NULL : logarithms_of(target, cohort->row_count);
	cp_parallel_for(query->learning.threads, CP_FOLD_COUNT, predict_fold,
			&(cross_fit){cohort, query, pooled, logarithms ? logarithms : target, folds,
				     means});
	if (logarithms) {
		undo_logarithms(cohort, target, means);
	}
	return means;
}

/* Each row's place in time, or NULL if a row has no time. */
static size_t *places_in_time(const cp_cohort *cohort, const cp_study *study)
{
	const cp_column *begin = cp_table_lookup(cp_study_table(study), "begin_ns");
	g_autofree double *times = begin ? cp_select_values(cp_column_numbers(begin),
							    cohort->windows, cohort->row_count)
					 : NULL;
	g_autofree size_t *order = NULL;
	size_t *places;

	for (size_t row = 0; row < cohort->row_count; row++) {
		if (!times || isnan(times[row])) {
			return NULL;
		}
	}
	order = cp_sort_order(times, cohort->row_count);
	places = g_new(size_t, cohort->row_count);
	for (size_t place = 0; place < cohort->row_count; place++) {
		places[order[place]] = place;
	}
	return places;
}

/* Whether one side ran before the other, so that no model can tell the setting from drift. */
static gboolean ran_in_blocks(const cp_cohort *cohort, const size_t *places)
{
	size_t first[CP_SIDE_COUNT] = {SIZE_MAX, SIZE_MAX};
	size_t last[CP_SIDE_COUNT] = {0, 0};

	for (size_t row = 0; row < cohort->row_count; row++) {
		const int side =
			cohort->has_versus ? cohort->arms[row] : cohort->arms[row] != CP_SET;

		if (side < CP_SIDE_COUNT) {
			first[side] = MIN(first[side], places[row]);
			last[side] = MAX(last[side], places[row]);
		}
	}
	return last[CP_SET] < first[CP_VERSUS] || last[CP_VERSUS] < first[CP_SET];
}

static double contrast_variance(const cp_cohort *cohort, const cp_response *response,
				cp_design *pooled)
{
	g_autofree double *weights = g_new(double, cohort->row_count);
	g_autoptr(cp_forecast) versus = NULL;
	g_autoptr(cp_forecast) set = NULL;

	for (size_t row = 0; row < cohort->row_count; row++) {
		weights[row] = 1.0 / cohort->row_count;
	}
	if (cohort->has_versus) {
		cp_cohort_force(cohort, pooled, CP_VERSUS);
	}
	versus = cp_forecast_new(response, pooled);
	cp_cohort_force(cohort, pooled, CP_SET);
	set = cp_forecast_new(response, pooled);
	return cp_forecast_contrast_variance(set, versus, 1, weights);
}

double cp_remove_drift(cp_cohort *cohort, const cp_plan *plan, cp_warnings *warnings)
{
	g_autofree size_t *places = places_in_time(cohort, plan->study);
	g_autoptr(cp_design) pooled = NULL;
	g_autoptr(cp_response) response = NULL;
	double mean_drift;

	if (places && ran_in_blocks(cohort, places)) {
		cp_warn(warnings, "not-interleaved",
			"One side ran wholly before the other, so a change in the machine between them "
			"would pass for the effect. Record them in random order.");
	}
	if (!places || cohort->row_count < LEAST_DRIFT_ROWS ||
	    plan->query->model == CP_OUTCOME_LINEAR) {
		return 0;
	}
	pooled = cp_cohort_pool(cohort, cohort->covariates);
	cp_design_set_times(pooled, places);
	response = cp_response_fit(pooled, cohort->outcome, plan->query->learning.seed,
				   plan->query->learning.threads);
	if (!cp_response_has_drift(response)) {
		return 0;
	}
	mean_drift = cp_mean(cp_response_drift(response), cohort->row_count);
	for (size_t row = 0; row < cohort->row_count; row++) {
		cohort->outcome[row] -= cp_response_drift(response)[row] - mean_drift;
	}
	cp_warn(warnings, "drift",
		"%s drifted over time. The drift was taken out, and the interval widened.",
		cp_study_label(plan->study, plan->query->objective));
	return contrast_variance(cohort, response, pooled);
}
