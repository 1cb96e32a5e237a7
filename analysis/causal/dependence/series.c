/* SPDX-License-Identifier: MIT */
#include "analysis/causal/dependence/series.h"

#include <gsl/gsl_cdf.h>
#include <math.h>
#include <string.h>

#include "analysis/stats/fit.h"
#include "analysis/stats/summary.h"

/*
 * The errors are predicted from their mean in each span of the past, and from two bent functions
 * of the last one: a stall says less of the next row than its size suggests.
 */
#define BEND_COUNT 2
#define MEMORY_COUNT (BEND_COUNT + CP_NEAR_SPAN_COUNT)
/* With fewer rows, the bends fit the noise. */
#define LEAST_ROWS_TO_BEND 150
/* The oldest span stays only if its slope is two standard errors from 0. */
#define LEAST_SPAN_F 4
/* Past these spans of one row each, a negative slope is an echo of fitting slow terms. */
#define SINGLE_SPAN_COUNT 3
#define ROWS_PER_TERM 2
/* Terms times rows. Each is held four times over, so this is about 3 GiB. */
#define MAX_CELLS 100000000
#define MAX_STEPS 30
/* A step that moves the fit by this share of one row's variance leaves each slope well within its
 * standard error. */
#define SETTLED_SHARE 0.02
/* Full Gauss-Newton steps can swing to and fro, so those after this many are halved. */
#define FULL_STEPS 6

struct cp_time_series {
	const cp_sequence *sequence;
	const double *target;
	size_t row_count;
	GPtrArray *terms;
	/* The terms that the last fit had. */
	size_t fitted_count;
	double *slopes;
	/* The bends, then the spans. */
	double memory[MEMORY_COUNT];
	size_t span_count;
	/* Where the bends level off. */
	double bend_scale;
	double *foreseen;
	/* The last step's regression. Its variables are the terms, then the memory. */
	cp_fit *step;
};

cp_time_series *cp_time_series_new(const cp_sequence *sequence, const double *target)
{
	cp_time_series *series = g_new0(cp_time_series, 1);

	series->sequence = sequence;
	series->target = target;
	series->row_count = cp_sequence_row_count(sequence);
	series->terms = g_ptr_array_new_with_free_func(g_free);
	series->foreseen = g_new0(double, series->row_count);
	return series;
}

void cp_time_series_free(cp_time_series *series)
{
	if (series) {
		g_ptr_array_unref(series->terms);
		g_free(series->slopes);
		g_free(series->foreseen);
		cp_fit_free(series->step);
		g_free(series);
	}
}

void cp_time_series_add(cp_time_series *series, double *values)
{
	g_ptr_array_add(series->terms, values);
}

size_t cp_time_series_term_count(const cp_time_series *series)
{
	return series->terms->len;
}

const double *cp_time_series_term(const cp_time_series *series, size_t term)
{
	return series->terms->pdata[term];
}

void cp_time_series_truncate(cp_time_series *series, size_t count)
{
	g_ptr_array_set_size(series->terms, (int)count);
}

gboolean cp_time_series_has_room(const cp_time_series *series, size_t count)
{
	const size_t total = series->terms->len + count + MEMORY_COUNT;

	return ROWS_PER_TERM * total <= series->row_count && total * series->row_count <= MAX_CELLS;
}

/* With a mean of 0. */
static double *find_errors(const cp_time_series *series)
{
	double *errors = g_memdup2(series->target, series->row_count * sizeof(double));
	double mean;

	for (size_t term = 0; term < series->fitted_count; term++) {
		const double *values = series->terms->pdata[term];

		for (size_t row = 0; row < series->row_count; row++) {
			errors[row] -= series->slopes[term] * values[row];
		}
	}
	mean = cp_mean(errors, series->row_count);
	for (size_t row = 0; row < series->row_count; row++) {
		errors[row] -= mean;
	}
	return errors;
}

/* The variables that predict the errors, in the order of `memory`. */
static GPtrArray *recall(const cp_time_series *series, const double *errors)
{
	GPtrArray *columns = g_ptr_array_new_with_free_func(g_free);
	double *bent = cp_sequence_past(series->sequence, errors, 0);
	double *squared = g_new(double, series->row_count);

	for (size_t row = 0; row < series->row_count; row++) {
		bent[row] = series->row_count < LEAST_ROWS_TO_BEND
				    ? 0
				    : tanh(bent[row] / series->bend_scale);
		squared[row] = bent[row] * bent[row];
	}
	g_ptr_array_add(columns, bent);
	g_ptr_array_add(columns, squared);
	for (size_t span = 0; span < series->span_count; span++) {
		g_ptr_array_add(columns, cp_sequence_past(series->sequence, errors, span));
	}
	return columns;
}

/* How far each row's unforeseen error falls as a term's slope rises. */
static double *filter(const cp_time_series *series, const double *bent, const double *values)
{
	const double mean = cp_mean(values, series->row_count);
	double *filtered = g_memdup2(values, series->row_count * sizeof(double));

	for (size_t span = 0; span < series->span_count; span++) {
		g_autofree double *past = cp_sequence_past(series->sequence, values, span);

		for (size_t row = 0; row < series->row_count; row++) {
			double share = series->memory[BEND_COUNT + span];

			if (span == 0) {
				share += (series->memory[0] + 2 * series->memory[1] * bent[row]) *
					 (1 - bent[row] * bent[row]) / series->bend_scale;
			}
			filtered[row] -= share * (past[row] - mean);
		}
	}
	return filtered;
}

static void foresee(cp_time_series *series, const GPtrArray *recalled)
{
	for (size_t row = 0; row < series->row_count; row++) {
		series->foreseen[row] = 0;
		for (size_t index = 0; index < recalled->len; index++) {
			series->foreseen[row] +=
				series->memory[index] * ((double *)recalled->pdata[index])[row];
		}
	}
}

/* One step of Gauss and Newton's method, or that share of it. TRUE once it is too small to take. */
static gboolean take_step(cp_time_series *series, double share)
{
	const size_t term_count = series->terms->len;
	g_autofree double *errors = find_errors(series);
	g_autoptr(GPtrArray) recalled = recall(series, errors);
	double before;

	foresee(series, recalled);
	for (size_t row = 0; row < series->row_count; row++) {
		errors[row] -= series->foreseen[row];
	}
	cp_fit_free(series->step);
	series->step = cp_fit_new(errors, NULL, series->row_count);
	before = cp_fit_sum_of_squares(series->step);
	for (size_t term = 0; term < term_count; term++) {
		g_autofree double *filtered =
			filter(series, recalled->pdata[0], series->terms->pdata[term]);

		cp_fit_offer(series->step, filtered);
	}
	for (size_t index = 0; index < recalled->len; index++) {
		cp_fit_offer(series->step, recalled->pdata[index]);
	}
	cp_fit_take_all(series->step, TRUE);
	if (before - cp_fit_sum_of_squares(series->step) <=
	    SETTLED_SHARE * cp_time_series_noise_variance(series)) {
		return TRUE;
	}
	for (size_t variable = 0; variable < term_count + recalled->len; variable++) {
		*(variable < term_count ? &series->slopes[variable]
					: &series->memory[variable - term_count]) +=
			share * cp_fit_slope(series->step, variable);
	}
	return FALSE;
}

static gboolean settle(cp_time_series *series)
{
	for (size_t step = 0; step < MAX_STEPS; step++) {
		if (take_step(series, step < FULL_STEPS ? 1 : 0.5)) {
			return TRUE;
		}
	}
	return FALSE;
}

static void start_without_memory(cp_time_series *series)
{
	g_autoptr(cp_fit) fit = cp_fit_new(series->target, NULL, series->row_count);

	for (size_t term = 0; term < series->terms->len; term++) {
		cp_fit_offer(fit, series->terms->pdata[term]);
	}
	cp_fit_take_all(fit, TRUE);
	series->fitted_count = series->terms->len;
	series->slopes = g_renew(double, series->slopes, series->terms->len);
	for (size_t term = 0; term < series->terms->len; term++) {
		series->slopes[term] = cp_fit_slope(fit, term);
	}
	series->bend_scale = sqrt(cp_fit_sum_of_squares(fit) / series->row_count);
	memset(series->memory, 0, sizeof(series->memory));
	series->span_count = MIN(cp_sequence_span_count(series->sequence), CP_NEAR_SPAN_COUNT);
}

static gboolean needs_oldest_span(const cp_time_series *series)
{
	const size_t index = BEND_COUNT + series->span_count - 1;
	const size_t variable = series->terms->len + index;

	return cp_fit_has(series->step, variable) &&
	       (index < BEND_COUNT + SINGLE_SPAN_COUNT || series->memory[index] > 0) &&
	       pow(series->memory[index], 2) >=
		       LEAST_SPAN_F * cp_time_series_noise_variance(series) *
			       cp_fit_covariance(series->step, variable, variable);
}

gboolean cp_time_series_fit(cp_time_series *series)
{
	gboolean has_settled;

	if (!cp_time_series_has_room(series, 0)) {
		return FALSE;
	}
	start_without_memory(series);
	if (!(series->bend_scale > 0)) {
		return FALSE;
	}
	has_settled = settle(series);
	while (series->span_count > 1 && !(has_settled && needs_oldest_span(series))) {
		series->memory[BEND_COUNT + --series->span_count] = 0;
		has_settled = settle(series);
	}
	return has_settled;
}

gboolean cp_time_series_has(const cp_time_series *series, size_t term)
{
	return cp_fit_has(series->step, term);
}

double cp_time_series_slope(const cp_time_series *series, size_t term)
{
	return series->slopes[term];
}

double cp_time_series_noise_variance(const cp_time_series *series)
{
	return cp_fit_sum_of_squares(series->step) / cp_fit_freedom(series->step);
}

static double covariance_of(const cp_time_series *series, size_t term, size_t other)
{
	return cp_time_series_has(series, term) && cp_time_series_has(series, other)
		       ? cp_fit_covariance(series->step, term, other) *
				 cp_time_series_noise_variance(series)
		       : 0;
}

double cp_time_series_variance(const cp_time_series *series, const double *weights, size_t count)
{
	double variance = 0;

	for (size_t term = 0; term < count; term++) {
		for (size_t other = 0; weights[term] != 0 && other < count; other++) {
			variance +=
				weights[term] * weights[other] * covariance_of(series, term, other);
		}
	}
	return variance;
}

double cp_time_series_memory_length(const cp_time_series *series)
{
	g_autofree double *errors = find_errors(series);
	g_autoptr(GPtrArray) recalled = recall(series, errors);
	const double *bent = recalled->pdata[0];
	double sum = series->memory[0] / series->bend_scale *
		     (1 - cp_dot(bent, bent, series->row_count) / series->row_count);
	double moment = sum;

	for (size_t span = 0; span < series->span_count; span++) {
		const size_t nearest = span ? cp_span_reach(span - 1) + 1 : 1;

		sum += series->memory[BEND_COUNT + span];
		moment += series->memory[BEND_COUNT + span] * (nearest + cp_span_reach(span)) / 2;
	}
	return sum < 1 ? moment / (1 - sum) : INFINITY;
}

const double *cp_time_series_foreseen(const cp_time_series *series)
{
	return series->foreseen;
}

double cp_time_series_test(const cp_time_series *series, cp_term_range terms)
{
	g_autofree size_t *kept = g_new(size_t, terms.end - terms.first);
	g_autofree double *slopes = g_new(double, terms.end - terms.first);
	g_autoptr(cp_matrix) covariance = NULL;
	size_t count = 0;
	double ratio = 0;

	for (size_t term = terms.first; term < terms.end; term++) {
		kept[count] = term;
		count += cp_time_series_has(series, term);
	}
	covariance = cp_matrix_new(count, count);
	for (size_t index = 0; index < count; index++) {
		slopes[index] = series->slopes[kept[index]];
		for (size_t other = 0; other <= index; other++) {
			cp_matrix_row(covariance, index)[other] =
				covariance_of(series, kept[index], kept[other]);
		}
	}
	if (count > 0 && cp_cholesky(covariance)) {
		cp_cholesky_whiten(covariance, slopes);
		ratio = cp_dot(slopes, slopes, count) / count;
	}
	return ratio > 0 ? gsl_cdf_fdist_Q(ratio, count, cp_fit_freedom(series->step)) : 1;
}

double cp_time_series_test_added(const cp_time_series *series, double *statistic)
{
	g_autofree double *errors = find_errors(series);
	g_autoptr(GPtrArray) recalled = recall(series, errors);
	g_autofree double *rest = cp_fit_residuals(series->step, NULL);
	g_autoptr(cp_fit) fit = cp_fit_new(rest, NULL, series->row_count);
	size_t count = 0;
	double freedom;
	double ratio;

	for (size_t term = series->fitted_count; term < series->terms->len; term++) {
		g_autofree double *filtered =
			filter(series, recalled->pdata[0], series->terms->pdata[term]);
		g_autofree double *own = cp_fit_residuals(series->step, filtered);

		count += cp_fit_take(fit, cp_fit_offer(fit, own));
	}
	freedom = (double)cp_fit_freedom(series->step) - (double)count;
	ratio = count > 0 && freedom > 0
			? (cp_fit_sum_of_squares(series->step) / cp_fit_sum_of_squares(fit) - 1) *
				  freedom / count
			: 0;
	if (statistic) {
		*statistic = ratio;
	}
	return ratio > 0 ? gsl_cdf_fdist_Q(fmin(ratio, DBL_MAX / freedom), count, freedom) : 1;
}
