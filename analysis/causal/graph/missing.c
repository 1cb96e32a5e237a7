/* SPDX-License-Identifier: MIT */
#include "analysis/causal/graph/missing.h"

#include <gsl/gsl_cblas.h>
#include <gsl/gsl_randist.h>
#include <lapacke.h>
#include <math.h>

#include "analysis/causal/graph/encode.h"
#include "base/numerics.h"

#define COMPLETE_SHARE 0.8
#define IMPUTATION_ROUNDS 12

gboolean cp_is_mostly_missing(const cp_column *column, const size_t *rows, size_t row_count)
{
	const double *numbers = cp_column_numbers(column);
	size_t missing = 0;

	if (cp_column_is_setting(column)) {
		return FALSE;
	}
	for (size_t row = 0; row < row_count; row++) {
		missing += isnan(numbers[rows[row]]) != 0;
	}
	return 2 * missing > row_count;
}

/* Adds to each row's gaps, and returns the number of columns that were counted. */
static size_t count_gaps(const cp_study *study, cp_role role, size_t *gaps)
{
	const size_t row_count = cp_study_row_count(study);
	size_t counted = 0;

	for (size_t index = 0; index < cp_study_count(study, role); index++) {
		const double *numbers = cp_column_numbers(cp_study_column(study, role, index));
		size_t present = 0;

		for (size_t row = 0; row < row_count; row++) {
			present += !isnan(numbers[row]);
		}
		/* A column that is nearly empty must not cost the others their rows. */
		if (10 * present < row_count) {
			continue;
		}
		for (size_t row = 0; row < row_count; row++) {
			gaps[row] += isnan(numbers[row]) != 0;
		}
		counted++;
	}
	return counted;
}

size_t *cp_choose_rows(const cp_study *study, size_t *row_count)
{
	const size_t total = cp_study_row_count(study);
	g_autofree size_t *gaps = g_new0(size_t, total);
	const size_t event_count = count_gaps(study, CP_ROLE_EVENT, gaps);
	size_t *rows = g_new(size_t, total);
	size_t usable = 0;
	size_t complete = 0;

	for (size_t row = 0; row < total; row++) {
		if (event_count == 0 || gaps[row] < event_count) {
			rows[usable++] = row;
		}
	}
	count_gaps(study, CP_ROLE_METRIC, gaps);
	for (size_t index = 0; index < usable; index++) {
		complete += gaps[rows[index]] == 0;
	}
	*row_count = 0;
	for (size_t index = 0; index < usable; index++) {
		if (gaps[rows[index]] == 0 || complete < COMPLETE_SHARE * usable) {
			rows[(*row_count)++] = rows[index];
		}
	}
	return rows;
}

/* The inverse covariance, shrunk enough to exist when columns outnumber rows. */
static gboolean find_precision(const double *values, size_t row_count, size_t side,
			       double *precision)
{
	const double shrinkage = 1e-4 + 0.1 * pow((double)side / row_count, 2);

	cblas_dsyrk(CblasRowMajor, CblasLower, CblasNoTrans, side, row_count, 1.0 / row_count,
		    values, row_count, 0, precision, side);
	for (size_t column = 0; column < side; column++) {
		precision[column * side + column] *= 1 + shrinkage;
	}
	if (LAPACKE_dpotrf(LAPACK_COL_MAJOR, 'U', side, precision, side) != 0 ||
	    LAPACKE_dpotri(LAPACK_COL_MAJOR, 'U', side, precision, side) != 0) {
		return FALSE;
	}
	for (size_t row = 0; row < side; row++) {
		cblas_dcopy(row, precision + row * side, 1, precision + row, side);
	}
	return TRUE;
}

size_t cp_impute(double *values, size_t row_count, size_t column_count, uint64_t seed)
{
	g_autoptr(GArray) holes = g_array_new(FALSE, FALSE, sizeof(size_t));
	g_autofree double *precision = g_new0(double, column_count *column_count);
	g_autoptr(gsl_rng) random = cp_random_new(seed, 0);

	for (size_t cell = 0; cell < row_count * column_count; cell++) {
		if (isnan(values[cell])) {
			values[cell] = 0;
			g_array_append_val(holes, cell);
		}
	}
	for (size_t round = 0; round < IMPUTATION_ROUNDS && holes->len > 0 &&
			       find_precision(values, row_count, column_count, precision);
	     round++) {
		for (size_t index = 0; index < holes->len; index++) {
			const size_t cell = g_array_index(holes, size_t, index);
			const size_t column = cell / row_count;
			const double *weights = precision + column * column_count;
			const double pull = cblas_ddot(column_count, weights, 1,
						       values + cell % row_count, row_count);

			values[cell] += gsl_ran_gaussian(random, 1 / sqrt(weights[column])) -
					pull / weights[column];
		}
	}
	return holes->len;
}
