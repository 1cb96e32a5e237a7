/* SPDX-License-Identifier: MIT */
#include "analysis/stats/models/posterior.h"

#include <gsl/gsl_cblas.h>
#include <lapacke.h>
#include <math.h>
#include <string.h>

#include "analysis/stats/sampling.h"

#define MAX_CANDIDATES 1200
#define MAX_BASIS 500
#define DRIFT_KNOTS 96
#define ROWS_PER_BATCH 512

static void solve_exactly(cp_posterior *posterior, const cp_kernel *kernel,
			  const cp_encoding *encoding, const cp_design *design,
			  const double *target)
{
	const size_t count = cp_design_row_count(design);
	const size_t *times = cp_design_times(design);
	g_autoptr(cp_matrix) drift = NULL;

	posterior->basis = cp_encoding_apply(encoding, design);
	posterior->factor = cp_kernel_signal(kernel, posterior->basis, posterior->basis);
	cp_kernel_add_noise(kernel, posterior->basis, cp_design_groups(design), posterior->factor);
	if (times) {
		drift = cp_kernel_drift(kernel, times, count, times, count);
		cp_matrix_add(posterior->factor, drift);
	}
	cp_cholesky_with_jitter(posterior->factor);
	posterior->weights = g_memdup2(target, count * sizeof(double));
	cp_cholesky_solve(posterior->factor, posterior->weights);
	if (drift) {
		cp_matrix_apply(drift, posterior->weights, posterior->drift);
	}
}

/* Rows spread over the design, after the first row of each level so that none is missed. */
static cp_design *pick_candidates(const cp_design *design)
{
	const size_t row_count = cp_design_row_count(design);
	const size_t spread_count = MIN(row_count, MAX_CANDIDATES);
	g_autofree size_t *spread = cp_spread_rows(row_count, spread_count);
	g_autoptr(GArray) rows = g_array_new(FALSE, FALSE, sizeof(size_t));

	for (size_t feature = 0; feature < cp_design_feature_count(design); feature++) {
		const double *levels = cp_design_values(design, feature);
		g_autofree gboolean *seen =
			g_new0(gboolean, cp_design_level_count(design, feature));

		for (size_t row = 0; seen && row < row_count; row++) {
			if (!seen[(size_t)levels[row]]) {
				seen[(size_t)levels[row]] = TRUE;
				g_array_append_val(rows, row);
			}
		}
	}
	g_array_append_vals(rows, spread, spread_count);
	return cp_design_select_rows(design, (size_t *)rows->data, rows->len);
}

/* Pivoted Cholesky takes next the row that those before it explain least. */
static void choose_basis(cp_posterior *posterior, const cp_kernel *kernel,
			 const cp_encoding *encoding, const cp_design *design)
{
	g_autoptr(cp_design) candidates = pick_candidates(design);
	g_autoptr(cp_matrix) points = cp_encoding_apply(encoding, candidates);
	g_autoptr(cp_matrix) signal = cp_kernel_signal(kernel, points, points);
	g_autofree lapack_int *pivots = g_new(lapack_int, points->rows);
	g_autofree double *work = g_new(double, 2 * points->rows);
	size_t rows[MAX_BASIS];
	lapack_int rank = 0;

	LAPACKE_dpstrf_work(LAPACK_COL_MAJOR, 'U', points->rows, signal->cells, points->rows,
			    pivots, &rank, 1e-8 * (1 + kernel->amplitude), work);
	rank = MIN(rank, MAX_BASIS);
	for (lapack_int index = 0; index < rank; index++) {
		rows[index] = pivots[index] - 1;
	}
	posterior->basis = cp_matrix_select_rows(points, rows, rank);
	posterior->factor = cp_kernel_signal(kernel, posterior->basis, posterior->basis);
	cp_cholesky_with_jitter(posterior->factor);
}

/* A linear regression on the whitened signal at the basis, then the whitened drift at knots. */
typedef struct {
	const cp_kernel *kernel;
	const cp_encoding *encoding;
	const cp_design *design;
	const cp_posterior *posterior;
	size_t *group_sizes;
	size_t knots[DRIFT_KNOTS];
	size_t knot_count;
	cp_matrix *knot_factor;
	cp_matrix *precision;
	double *coefficients;
} sparse_regression;

static void clear_regression(sparse_regression *fit)
{
	g_free(fit->group_sizes);
	cp_matrix_free(fit->knot_factor);
	cp_matrix_free(fit->precision);
	g_free(fit->coefficients);
}

G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(sparse_regression, clear_regression)

static void prepare_regression(sparse_regression *fit)
{
	const size_t row_count = cp_design_row_count(fit->design);
	const size_t *groups = cp_design_groups(fit->design);
	const size_t *times = cp_design_times(fit->design);
	const size_t last_time = times ? cp_largest_index(times, row_count) : 0;
	size_t width;

	if (groups) {
		fit->group_sizes = g_new0(size_t, cp_largest_index(groups, row_count) + 1);
		for (size_t row = 0; row < row_count; row++) {
			fit->group_sizes[groups[row]]++;
		}
	}
	fit->knot_count = times ? DRIFT_KNOTS : 0;
	for (size_t knot = 0; knot < fit->knot_count; knot++) {
		fit->knots[knot] = knot * last_time / (DRIFT_KNOTS - 1);
	}
	fit->knot_factor = cp_kernel_drift(fit->kernel, fit->knots, fit->knot_count, fit->knots,
					   fit->knot_count);
	cp_cholesky_with_jitter(fit->knot_factor);

	width = fit->posterior->basis->rows + fit->knot_count;
	fit->precision = cp_matrix_new(width, width);
	cp_matrix_add_to_diagonal(fit->precision, 1);
	fit->coefficients = g_new0(double, width);
}

static cp_matrix *drift_features(const sparse_regression *fit, size_t first, size_t count)
{
	const size_t *times = cp_design_times(fit->design);
	cp_matrix *features;

	if (!times) {
		return cp_matrix_new(count, 0);
	}
	features = cp_kernel_drift(fit->kernel, times + first, count, fit->knots, fit->knot_count);
	cp_cholesky_whiten_rows(fit->knot_factor, features);
	return features;
}

/* What the features leave out counts as noise; what a group shares, once for each member. */
static double row_variance(const sparse_regression *fit, size_t row, const double *point,
			   const double *signal, const double *drift)
{
	const cp_kernel *kernel = fit->kernel;
	const size_t *groups = cp_design_groups(fit->design);
	const double lost_signal = cp_kernel_own_signal(kernel, point) -
				   cp_dot(signal, signal, fit->posterior->basis->rows);
	const double lost_drift = kernel->drift_variance - cp_dot(drift, drift, fit->knot_count);
	const double shared = kernel->group_variance + fmax(lost_signal, 0);

	return cp_kernel_noise(kernel, point) + fmax(lost_drift, 0) +
	       shared * (groups ? fit->group_sizes[groups[row]] : 1);
}

static cp_matrix *encode_batch(const sparse_regression *fit, size_t first, size_t count)
{
	size_t rows[ROWS_PER_BATCH];
	g_autoptr(cp_design) batch = NULL;

	for (size_t index = 0; index < count; index++) {
		rows[index] = first + index;
	}
	batch = cp_design_select_rows(fit->design, rows, count);
	return cp_encoding_apply(fit->encoding, batch);
}

static void absorb_batch(sparse_regression *fit, const double *target, size_t first, size_t count)
{
	const size_t width = fit->precision->rows;
	g_autoptr(cp_matrix) points = encode_batch(fit, first, count);
	g_autoptr(cp_matrix) signal = cp_kernel_signal(fit->kernel, points, fit->posterior->basis);
	g_autoptr(cp_matrix) drift = drift_features(fit, first, count);
	g_autoptr(cp_matrix) features = cp_matrix_new(count, width);

	cp_cholesky_whiten_rows(fit->posterior->factor, signal);
	for (size_t index = 0; index < count; index++) {
		double *cells = cp_matrix_row(features, index);
		const double spread = sqrt(
			row_variance(fit, first + index, cp_matrix_row(points, index),
				     cp_matrix_row(signal, index), cp_matrix_row(drift, index)));

		memcpy(cells, cp_matrix_row(signal, index), signal->columns * sizeof(double));
		memcpy(cells + signal->columns, cp_matrix_row(drift, index),
		       drift->columns * sizeof(double));
		cblas_dscal(width, 1 / spread, cells, 1);
		cblas_daxpy(width, target[first + index] / spread, cells, 1, fit->coefficients, 1);
	}
	cblas_dsyrk(CblasRowMajor, CblasLower, CblasTrans, width, count, 1, features->cells, width,
		    1, fit->precision->cells, width);
}

static void solve_sparsely(cp_posterior *posterior, sparse_regression *fit, const double *target)
{
	const size_t row_count = cp_design_row_count(fit->design);
	const size_t rank = posterior->basis->rows;

	prepare_regression(fit);
	for (size_t first = 0; first < row_count; first += ROWS_PER_BATCH) {
		absorb_batch(fit, target, first, MIN(ROWS_PER_BATCH, row_count - first));
	}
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
	for (size_t first = 0; first < row_count; first += ROWS_PER_BATCH) {
		g_autoptr(cp_matrix) drift =
			drift_features(fit, first, MIN(ROWS_PER_BATCH, row_count - first));

		cp_matrix_apply(drift, fit->coefficients + rank, posterior->drift + first);
	}
}

cp_posterior *cp_posterior_new(const cp_kernel *kernel, const cp_encoding *encoding,
			       const cp_design *design, const double *target)
{
	cp_posterior *posterior = g_new0(cp_posterior, 1);
	g_auto(sparse_regression) fit = {
		.kernel = kernel,
		.encoding = encoding,
		.design = design,
		.posterior = posterior,
	};

	posterior->drift = g_new0(double, cp_design_row_count(design));
	if (cp_design_row_count(design) <= CP_MAX_EXACT_ROWS) {
		solve_exactly(posterior, kernel, encoding, design, target);
	} else {
		choose_basis(posterior, kernel, encoding, design);
		solve_sparsely(posterior, &fit, target);
	}
	return posterior;
}

void cp_posterior_free(cp_posterior *posterior)
{
	if (posterior) {
		cp_matrix_free(posterior->basis);
		cp_matrix_free(posterior->factor);
		cp_matrix_free(posterior->doubt);
		g_free(posterior->weights);
		g_free(posterior->drift);
		g_free(posterior);
	}
}
