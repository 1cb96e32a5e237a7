/* SPDX-License-Identifier: MIT */
#include "analysis/stats/inverse.h"

#include <gsl/gsl_cblas.h>
#include <math.h>

/* A call of BLAS costs more than a block of this size. */
#define SCALAR_ROWS 8
/* Products go by strips of this width, which leave out most of a triangle's zeros. */
#define STRIP 40

/* The same square on the diagonals of A and of M = L^-1, where A = L L'. */
typedef struct {
	double *a;
	double *m;
	size_t size;
	size_t stride;
} diagonal_block;

static gboolean invert_small_factor(diagonal_block block)
{
	const size_t stride = block.stride;
	double factor[SCALAR_ROWS];

	for (size_t i = 0; i < block.size; i++) {
		const double *row = block.a + i * stride;
		double pivot = row[i];

		for (size_t j = 0; j < i; j++) {
			double sum = 0;

			for (size_t k = 0; k <= j; k++) {
				sum += row[k] * block.m[j * stride + k];
			}
			factor[j] = sum;
			pivot -= sum * sum;
		}
		if (!(pivot > 0)) {
			return FALSE;
		}
		pivot = 1 / sqrt(pivot);
		for (size_t j = 0; j < i; j++) {
			double sum = 0;

			for (size_t k = j; k < i; k++) {
				sum += factor[k] * block.m[k * stride + j];
			}
			block.m[i * stride + j] = -sum * pivot;
		}
		block.m[i * stride + i] = pivot;
	}
	return TRUE;
}

/*
 * By halves: L21 = A21 M11', then A22 - L21 L21' gives M22, and M21 = -M22 L21 M11. Halving the
 * inverse itself would be shorter, but would lose twice the digits. Overwrites A.
 */
static gboolean invert_factor(diagonal_block block)
{
	const size_t s = block.stride;
	const size_t top = (block.size / 2 + SCALAR_ROWS - 1) / SCALAR_ROWS * SCALAR_ROWS;
	size_t rest;
	double *a21;
	double *m21;

	if (block.size <= SCALAR_ROWS) {
		return invert_small_factor(block);
	}
	if (!invert_factor((diagonal_block){block.a, block.m, top, s})) {
		return FALSE;
	}
	rest = block.size - top;
	a21 = block.a + top * s;
	m21 = block.m + top * s;
	for (size_t first = 0; first < top; first += STRIP) {
		const size_t end = MIN(first + STRIP, top);

		cblas_dgemm(CblasRowMajor, CblasNoTrans, CblasTrans, rest, end - first, end, 1, a21,
			    s, block.m + first * s, s, 0, m21 + first, s);
	}
	for (size_t first = 0; first < rest; first += STRIP) {
		const size_t end = MIN(first + STRIP, rest);

		cblas_dgemm(CblasRowMajor, CblasNoTrans, CblasTrans, end - first, end, top, -1,
			    m21 + first * s, s, m21, s, 1, a21 + first * s + top, s);
	}
	if (!invert_factor((diagonal_block){a21 + top, m21 + top, rest, s})) {
		return FALSE;
	}
	for (size_t first = 0; first < top; first += STRIP) {
		cblas_dgemm(CblasRowMajor, CblasNoTrans, CblasNoTrans, rest,
			    MIN(STRIP, top - first), top - first, 1, m21 + first, s,
			    block.m + first * s + first, s, 0, a21 + first, s);
	}
	for (size_t first = 0; first < rest; first += STRIP) {
		const size_t end = MIN(first + STRIP, rest);

		cblas_dgemm(CblasRowMajor, CblasNoTrans, CblasNoTrans, end - first, top, end, -1,
			    m21 + first * s + top, s, a21, s, 0, m21 + first * s, s);
	}
	return TRUE;
}

double cp_invert_lower(cp_matrix *matrix, double *vector)
{
	const size_t size = matrix->rows;
	g_autoptr(cp_matrix) inverse_factor = cp_matrix_new(size, size);
	g_autofree double *whitened = g_new(double, size);

	if (!invert_factor((diagonal_block){matrix->cells, inverse_factor->cells, size, size})) {
		return NAN;
	}
	cp_matrix_apply(inverse_factor, vector, whitened);
	cp_matrix_apply_transposed(inverse_factor, whitened, vector);
	for (size_t first = 0; first < size; first += STRIP) {
		const size_t end = MIN(first + STRIP, size);
		const double *below = cp_matrix_row(inverse_factor, first);

		cblas_dgemm(CblasRowMajor, CblasTrans, CblasNoTrans, end - first, end, size - first,
			    1, below + first, size, below, size, 0, cp_matrix_row(matrix, first),
			    size);
	}
	return -cp_cholesky_log_determinant(inverse_factor);
}
