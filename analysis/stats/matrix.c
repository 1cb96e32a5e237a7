/* SPDX-License-Identifier: MIT */
#include "analysis/stats/matrix.h"

#include <gsl/gsl_cblas.h>
#include <lapacke.h>
#include <math.h>
#include <string.h>

/* BLAS refuses a stride of 0, even for a matrix without cells. */
static int stride_of(const cp_matrix *matrix)
{
	return (int)MAX(matrix->columns, 1);
}

static size_t size_in_bytes(size_t rows, size_t columns)
{
	return sizeof(cp_matrix) + rows * columns * sizeof(double);
}

cp_matrix *cp_matrix_new(size_t rows, size_t columns)
{
	cp_matrix *matrix = g_malloc0(size_in_bytes(rows, columns));

	matrix->rows = rows;
	matrix->columns = columns;
	return matrix;
}

cp_matrix *cp_matrix_new_unset(size_t rows, size_t columns)
{
	cp_matrix *matrix = g_malloc(size_in_bytes(rows, columns));

	matrix->rows = rows;
	matrix->columns = columns;
	return matrix;
}

void cp_matrix_free(cp_matrix *matrix)
{
	g_free(matrix);
}

cp_matrix *cp_matrix_copy(const cp_matrix *matrix)
{
	return g_memdup2(matrix, size_in_bytes(matrix->rows, matrix->columns));
}

cp_matrix *cp_matrix_select_rows(const cp_matrix *matrix, const size_t *rows, size_t count)
{
	cp_matrix *selection = cp_matrix_new(count, matrix->columns);

	for (size_t index = 0; index < count; index++) {
		memcpy(cp_matrix_row(selection, index), cp_matrix_row(matrix, rows[index]),
		       matrix->columns * sizeof(double));
	}
	return selection;
}

cp_matrix *cp_matrix_slice(const cp_matrix *matrix, size_t first_row, size_t count)
{
	cp_matrix *slice = cp_matrix_new(count, matrix->columns);

	memcpy(slice->cells, cp_matrix_row(matrix, first_row),
	       count * matrix->columns * sizeof(double));
	return slice;
}

static cp_matrix *multiply(const cp_matrix *left, enum CBLAS_TRANSPOSE left_form,
			   const cp_matrix *right, enum CBLAS_TRANSPOSE right_form)
{
	const size_t inner = left_form == CblasTrans ? left->rows : left->columns;
	cp_matrix *product = cp_matrix_new(left_form == CblasTrans ? left->columns : left->rows,
					   right_form == CblasTrans ? right->rows : right->columns);

	cblas_dgemm(CblasRowMajor, left_form, right_form, product->rows, product->columns, inner, 1,
		    left->cells, stride_of(left), right->cells, stride_of(right), 1, product->cells,
		    stride_of(product));
	return product;
}

cp_matrix *cp_matrix_times(const cp_matrix *left, const cp_matrix *right)
{
	return multiply(left, CblasNoTrans, right, CblasNoTrans);
}

cp_matrix *cp_matrix_times_transposed(const cp_matrix *left, const cp_matrix *right)
{
	return multiply(left, CblasNoTrans, right, CblasTrans);
}

cp_matrix *cp_matrix_transposed_times(const cp_matrix *left, const cp_matrix *right)
{
	return multiply(left, CblasTrans, right, CblasNoTrans);
}

static void apply(const cp_matrix *matrix, enum CBLAS_TRANSPOSE form, const double *vector,
		  double *result)
{
	const size_t length = form == CblasTrans ? matrix->columns : matrix->rows;

	if (length == 0) {
		return;
	}
	memset(result, 0, length * sizeof(double));
	cblas_dgemv(CblasRowMajor, form, matrix->rows, matrix->columns, 1, matrix->cells,
		    stride_of(matrix), vector, 1, 1, result, 1);
}

void cp_matrix_apply(const cp_matrix *matrix, const double *vector, double *result)
{
	apply(matrix, CblasNoTrans, vector, result);
}

void cp_matrix_apply_transposed(const cp_matrix *matrix, const double *vector, double *result)
{
	apply(matrix, CblasTrans, vector, result);
}

double *cp_matrix_margins(const cp_matrix *square)
{
	g_autofree double *ones = g_new(double, square->rows);
	double *margins = g_new(double, square->rows);

	for (size_t row = 0; row < square->rows; row++) {
		ones[row] = 1;
	}
	cp_matrix_apply(square, ones, margins);
	cblas_dgemv(CblasRowMajor, CblasTrans, square->rows, square->rows, 1, square->cells,
		    stride_of(square), ones, 1, 1, margins, 1);
	return margins;
}

void cp_matrix_mirror(cp_matrix *matrix)
{
	for (size_t row = 0; row < matrix->rows; row++) {
		for (size_t column = 0; column < row; column++) {
			cp_matrix_row(matrix, column)[row] = cp_matrix_row(matrix, row)[column];
		}
	}
}

void cp_matrix_add(cp_matrix *matrix, const cp_matrix *other)
{
	cblas_daxpy(matrix->rows * matrix->columns, 1, other->cells, 1, matrix->cells, 1);
}

void cp_matrix_add_to_diagonal(cp_matrix *matrix, double amount)
{
	for (size_t row = 0; row < matrix->rows; row++) {
		cp_matrix_row(matrix, row)[row] += amount;
	}
}

double cp_dot(const double *left, const double *right, size_t count)
{
	return cblas_ddot(count, left, 1, right, 1);
}

/* LAPACK reads column after column, so its upper triangle is our lower one. */
gboolean cp_cholesky(cp_matrix *matrix)
{
	return LAPACKE_dpotrf_work(LAPACK_COL_MAJOR, 'U', matrix->rows, matrix->cells,
				   stride_of(matrix)) == 0;
}

void cp_cholesky_with_jitter(cp_matrix *matrix)
{
	g_autoptr(cp_matrix) original = cp_matrix_copy(matrix);
	double jitter = 1e-300;

	for (size_t row = 0; row < matrix->rows; row++) {
		jitter = fmax(jitter, 1e-10 * cp_matrix_row(matrix, row)[row]);
	}
	while (!cp_cholesky(matrix) && isfinite(jitter)) {
		memcpy(matrix, original, size_in_bytes(matrix->rows, matrix->columns));
		cp_matrix_add_to_diagonal(matrix, jitter);
		jitter *= 10;
	}
}

void cp_cholesky_whiten(const cp_matrix *factor, double *vector)
{
	cblas_dtrsv(CblasRowMajor, CblasLower, CblasNoTrans, CblasNonUnit, factor->rows,
		    factor->cells, stride_of(factor), vector, 1);
}

void cp_cholesky_solve(const cp_matrix *factor, double *vector)
{
	cp_cholesky_whiten(factor, vector);
	cblas_dtrsv(CblasRowMajor, CblasLower, CblasTrans, CblasNonUnit, factor->rows,
		    factor->cells, stride_of(factor), vector, 1);
}

void cp_cholesky_whiten_rows(const cp_matrix *factor, cp_matrix *vectors)
{
	cblas_dtrsm(CblasRowMajor, CblasRight, CblasLower, CblasTrans, CblasNonUnit, vectors->rows,
		    vectors->columns, 1, factor->cells, stride_of(factor), vectors->cells,
		    stride_of(vectors));
}

double cp_cholesky_log_determinant(const cp_matrix *factor)
{
	double sum = 0;

	for (size_t row = 0; row < factor->rows; row++) {
		sum += log(cp_matrix_row(factor, row)[row]);
	}
	return 2 * sum;
}

void cp_cholesky_invert(cp_matrix *factor)
{
	LAPACKE_dpotri_work(LAPACK_COL_MAJOR, 'U', factor->rows, factor->cells, stride_of(factor));
	cp_matrix_mirror(factor);
}
