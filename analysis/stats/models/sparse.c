/* SPDX-License-Identifier: MIT */
#include "analysis/stats/models/sparse.h"

#include <gsl/gsl_cblas.h>
#include <lapacke.h>
#include <math.h>
#include <string.h>

#include "analysis/stats/sampling.h"

#define MAX_CANDIDATES 1200
#define MAX_BASIS 500
/* Each encoded column takes a row of the basis, and this many more are left for interactions. */
#define LEAST_SPARE_BASIS 100
/* Each distinct row costs the square of the basis. */
#define MAX_LEARNT_STRATA 20000
/* A sample also has the first so many rows of each level, so that a rare one loses none. */
#define SPARED_ROWS_PER_LEVEL 200
#define DRIFT_KNOTS 96
#define STRATA_PER_BATCH 256

typedef struct {
	double target;
	double time;
	double group_size;
} stratum_row;

/*
 * A linear regression on the whitened signal at the basis, then on the drift at knots, in its own
 * standard deviations. A stratum is the rows that have the same features.
 */
typedef struct {
	const cp_kernel *kernel;
	const cp_encoding *encoding;
	const cp_design *design;
	const double *target;
	cp_posterior *posterior;
	size_t *strata;
	cp_design *distinct;
	/* The rows, stratum after stratum, and where those of each begin. */
	stratum_row *rows;
	size_t *starts;
	/* Of the posterior's factor. A product with it is quicker than a solution. */
	cp_matrix *inverse_factor;
	/* They are evenly spaced from time 0. None without times. */
	size_t knot_count;
	double knot_spacing;
	/* Of the drift at neighbouring knots. */
	double knot_correlation;
	/* Its lower triangle. */
	cp_matrix *precision;
	double *coefficients;
} sparse_regression;

static void clear_regression(sparse_regression *fit)
{
	g_free(fit->strata);
	cp_design_free(fit->distinct);
	g_free(fit->rows);
	g_free(fit->starts);
	cp_matrix_free(fit->inverse_factor);
	cp_matrix_free(fit->precision);
	g_free(fit->coefficients);
}

G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(sparse_regression, clear_regression)

/*
 * All the strata if they are within the limit. Else those of so many rows spread over the design,
 * and of each level's first rows. The target has no say, so a fit to them is an honest one.
 */
static GArray *sample_strata(const sparse_regression *fit, size_t limit, size_t rows_per_level)
{
	const size_t row_count = cp_design_row_count(fit->design);
	const size_t count = cp_design_row_count(fit->distinct);
	g_autofree size_t *spread = count > limit ? cp_spread_rows(row_count, limit) : NULL;
	g_autofree gboolean *is_taken = g_new0(gboolean, count);
	GArray *strata = g_array_new(FALSE, FALSE, sizeof(size_t));

	for (size_t index = 0; spread && index < limit; index++) {
		is_taken[fit->strata[spread[index]]] = TRUE;
	}
	for (size_t feature = 0; spread && feature < cp_design_feature_count(fit->design);
	     feature++) {
		const double *levels = cp_design_values(fit->distinct, feature);
		g_autofree size_t *seen =
			g_new0(size_t, cp_design_level_count(fit->design, feature));

		for (size_t stratum = 0; seen && stratum < count; stratum++) {
			is_taken[stratum] |= seen[(size_t)levels[stratum]]++ < rows_per_level;
		}
	}
	for (size_t stratum = 0; stratum < count; stratum++) {
		if (!spread || is_taken[stratum]) {
			g_array_append_val(strata, stratum);
		}
	}
	return strata;
}

static cp_encoded *encode_strata(const sparse_regression *fit, const size_t *strata, size_t count)
{
	g_autoptr(cp_design) design = cp_design_select_rows(fit->distinct, strata, count);

	return cp_encoded_new(fit->encoding, design);
}

/* Signal that is less than the error of the mean of all rows could never be learnt. */
static double negligible_signal(const sparse_regression *fit, const cp_encoded *points)
{
	g_autofree double *noises = cp_kernel_noises(fit->kernel, points);
	const size_t row_count = cp_design_row_count(fit->design);
	const double learnt_share =
		fmin(MAX_LEARNT_STRATA / (double)cp_design_row_count(fit->distinct), 1);
	const double rounding = 1e-8 * (1 + fit->kernel->amplitude);
	double least = INFINITY;

	for (size_t row = 0; row < points->rows; row++) {
		least = fmin(least, noises[row]);
	}
	return fmax(least / (learnt_share * row_count), rounding);
}

/* Pivoted Cholesky takes next the row that those before it explain least. */
static void choose_basis(sparse_regression *fit)
{
	cp_posterior *posterior = fit->posterior;
	const size_t limit = MAX(MAX_BASIS, fit->kernel->column_count + LEAST_SPARE_BASIS);
	g_autoptr(GArray) candidates = sample_strata(fit, MAX_CANDIDATES, 1);
	g_autoptr(cp_encoded) points =
		encode_strata(fit, (size_t *)candidates->data, candidates->len);
	g_autoptr(cp_matrix) signal = cp_kernel_signal(fit->kernel, points, points);
	g_autofree lapack_int *pivots = g_new(lapack_int, points->rows);
	g_autofree double *work = g_new(double, 2 * points->rows);
	g_autofree size_t *strata = g_new(size_t, limit);
	lapack_int rank = 0;

	LAPACKE_dpstrf_work(LAPACK_COL_MAJOR, 'U', points->rows, signal->cells, points->rows,
			    pivots, &rank, negligible_signal(fit, points), work);
	rank = CLAMP(rank, 1, (lapack_int)limit);
	for (lapack_int index = 0; index < rank; index++) {
		strata[index] = g_array_index(candidates, size_t, pivots[index] - 1);
	}
	posterior->basis = encode_strata(fit, strata, rank);
	posterior->factor = cp_kernel_signal(fit->kernel, posterior->basis, posterior->basis);
	cp_cholesky_with_jitter(posterior->factor);
	fit->inverse_factor = cp_matrix_copy(posterior->factor);
	LAPACKE_dtrtri_work(LAPACK_COL_MAJOR, 'U', 'N', rank, fit->inverse_factor->cells, rank);
}

static void list_rows(sparse_regression *fit)
{
	const size_t row_count = cp_design_row_count(fit->design);
	const size_t *times = cp_design_times(fit->design);
	const size_t *groups = cp_design_groups(fit->design);
	g_autofree size_t *group_sizes =
		groups ? g_new0(size_t, cp_largest_index(groups, row_count) + 1) : NULL;

	fit->distinct = cp_design_distinct(fit->design, &fit->strata);
	fit->starts = g_new0(size_t, cp_design_row_count(fit->distinct) + 1);
	fit->rows = g_new(stratum_row, row_count);
	for (size_t row = 0; row < row_count; row++) {
		fit->starts[fit->strata[row]]++;
		if (groups) {
			group_sizes[groups[row]]++;
		}
	}
	for (size_t stratum = 0; stratum < cp_design_row_count(fit->distinct); stratum++) {
		fit->starts[stratum + 1] += fit->starts[stratum];
	}
	for (size_t row = row_count; row-- > 0;) {
		fit->rows[--fit->starts[fit->strata[row]]] = (stratum_row){
			fit->target[row],
			times ? (double)times[row] : 0,
			groups ? (double)group_sizes[groups[row]] : 1,
		};
	}
}

/* Drift is a Markov process, so its prior precision ties each knot only to its neighbours. */
static void set_prior(sparse_regression *fit)
{
	const size_t *times = cp_design_times(fit->design);
	const size_t rank = fit->posterior->basis->rows;

	if (times) {
		const size_t last_time = cp_largest_index(times, cp_design_row_count(fit->design));

		fit->knot_count = DRIFT_KNOTS;
		fit->knot_spacing = (double)MAX(last_time, 1) / (DRIFT_KNOTS - 1);
		fit->knot_correlation = exp(-fit->knot_spacing / fit->kernel->drift_length);
	}
	fit->precision = cp_matrix_new(rank + fit->knot_count, rank + fit->knot_count);
	fit->coefficients = g_new0(double, fit->precision->rows);
	cp_matrix_add_to_diagonal(fit->precision, 1);
	for (size_t index = rank + 1; index < fit->precision->rows; index++) {
		const double correlation = fit->knot_correlation;
		const double tie = correlation / (1 - correlation * correlation);

		cp_matrix_row(fit->precision, index - 1)[index - 1] += correlation * tie;
		cp_matrix_row(fit->precision, index)[index] += correlation * tie;
		cp_matrix_row(fit->precision, index)[index - 1] -= tie;
	}
}

/* A row's drift, as the knots on each side of it predict it. */
typedef struct {
	size_t knot;
	double weights[2];
	/* The variance that they leave. */
	double lost;
} knot_blend;

static knot_blend blend_knots(const sparse_regression *fit, double time)
{
	const cp_kernel *kernel = fit->kernel;
	const size_t knot = MIN((size_t)(time / fit->knot_spacing), fit->knot_count - 2);
	const double before = exp((knot * fit->knot_spacing - time) / kernel->drift_length);
	const double after = exp((time - (knot + 1) * fit->knot_spacing) / kernel->drift_length);
	const double correlation = fit->knot_correlation;
	const double left = (before - correlation * after) / (1 - correlation * correlation);
	const double right = (after - correlation * before) / (1 - correlation * correlation);
	const double spread = sqrt(kernel->drift_variance);

	return (knot_blend){
		knot,
		{spread * left, spread * right},
		kernel->drift_variance * fmax(1 - left * before - right * after, 0),
	};
}

static void absorb_drift(sparse_regression *fit, const knot_blend *blend, double weight,
			 double target, double *knot_sums)
{
	const size_t first = fit->posterior->basis->rows + blend->knot;

	for (size_t side = 0; side < 2; side++) {
		const double weighted = weight * blend->weights[side];

		knot_sums[blend->knot + side] += weighted;
		fit->coefficients[first + side] += weighted * target;
		for (size_t other = 0; other <= side; other++) {
			cp_matrix_row(fit->precision, first + side)[first + other] +=
				weighted * blend->weights[other];
		}
	}
}

/*
 * Turns a stratum's whitened signal, and its row of zeros for the knots, into two factors of what
 * its rows add to the precision. What the features leave out counts as noise; what a group shares,
 * once for each member.
 */
static void absorb_stratum(sparse_regression *fit, size_t stratum, double noise, double own_signal,
			   double *signal, double *knot_sums)
{
	const size_t rank = fit->posterior->basis->rows;
	const double shared =
		fit->kernel->group_variance + fmax(own_signal - cp_dot(signal, signal, rank), 0);
	double total_weight = 0;
	double weighted_target = 0;

	for (size_t place = fit->starts[stratum]; place < fit->starts[stratum + 1]; place++) {
		const stratum_row row = fit->rows[place];
		const knot_blend blend =
			fit->knot_count ? blend_knots(fit, row.time) : (knot_blend){0};
		const double weight = 1 / (noise + blend.lost + shared * row.group_size);

		total_weight += weight;
		weighted_target += weight * row.target;
		if (fit->knot_count) {
			absorb_drift(fit, &blend, weight, row.target, knot_sums);
		}
	}
	if (total_weight > 0) {
		cblas_daxpy(rank, weighted_target, signal, 1, fit->coefficients, 1);
		cblas_dscal(fit->knot_count, 1 / sqrt(total_weight), knot_sums, 1);
	}
	cblas_dscal(rank, sqrt(total_weight), signal, 1);
}

static void absorb_batch(sparse_regression *fit, const size_t *strata, size_t count)
{
	const size_t rank = fit->posterior->basis->rows;
	const size_t width = fit->precision->rows;
	g_autoptr(cp_encoded) points = encode_strata(fit, strata, count);
	g_autoptr(cp_matrix) signal = cp_kernel_signal(fit->kernel, points, fit->posterior->basis);
	g_autoptr(cp_matrix) knot_sums = cp_matrix_new(count, fit->knot_count);
	g_autofree double *noises = cp_kernel_noises(fit->kernel, points);
	g_autofree double *own_signals = cp_kernel_own_signals(fit->kernel, points);

	cblas_dtrmm(CblasRowMajor, CblasRight, CblasLower, CblasTrans, CblasNonUnit, count, rank, 1,
		    fit->inverse_factor->cells, rank, signal->cells, rank);
	for (size_t index = 0; index < count; index++) {
		absorb_stratum(fit, strata[index], noises[index], own_signals[index],
			       cp_matrix_row(signal, index), cp_matrix_row(knot_sums, index));
	}
	cblas_dsyrk(CblasRowMajor, CblasLower, CblasTrans, rank, count, 1, signal->cells, rank, 1,
		    fit->precision->cells, width);
	if (fit->knot_count) {
		cblas_dgemm(CblasRowMajor, CblasTrans, CblasNoTrans, fit->knot_count, rank, count,
			    1, knot_sums->cells, fit->knot_count, signal->cells, rank, 1,
			    cp_matrix_row(fit->precision, rank), width);
	}
}

static void solve(sparse_regression *fit)
{
	cp_posterior *posterior = fit->posterior;
	const size_t rank = posterior->basis->rows;

	cp_cholesky_with_jitter(fit->precision);
	cp_cholesky_solve(fit->precision, fit->coefficients);
	cp_cholesky_invert(fit->precision);
	posterior->doubt = cp_matrix_new(rank, rank);
	for (size_t row = 0; row < rank; row++) {
		memcpy(cp_matrix_row(posterior->doubt, row), cp_matrix_row(fit->precision, row),
		       rank * sizeof(double));
	}
	posterior->weights = g_memdup2(fit->coefficients, rank * sizeof(double));
	cblas_dtrsv(CblasRowMajor, CblasLower, CblasTrans, CblasNonUnit, rank,
		    posterior->factor->cells, rank, posterior->weights, 1);
	for (size_t row = 0; fit->knot_count && row < cp_design_row_count(fit->design); row++) {
		const knot_blend blend =
			blend_knots(fit, (double)cp_design_times(fit->design)[row]);
		const double *knots = fit->coefficients + rank + blend.knot;

		posterior->drift[row] = blend.weights[0] * knots[0] + blend.weights[1] * knots[1];
	}
}

void cp_solve_sparsely(cp_posterior *posterior, const cp_kernel *kernel,
		       const cp_encoding *encoding, const cp_design *design, const double *target)
{
	g_auto(sparse_regression) fit = {
		.kernel = kernel,
		.encoding = encoding,
		.design = design,
		.target = target,
		.posterior = posterior,
	};
	g_autoptr(GArray) learnt = NULL;

	list_rows(&fit);
	choose_basis(&fit);
	set_prior(&fit);
	learnt = sample_strata(&fit, MAX_LEARNT_STRATA, SPARED_ROWS_PER_LEVEL);
	for (size_t first = 0; first < learnt->len; first += STRATA_PER_BATCH) {
		absorb_batch(&fit, &g_array_index(learnt, size_t, first),
			     MIN(STRATA_PER_BATCH, learnt->len - first));
	}
	solve(&fit);
}
