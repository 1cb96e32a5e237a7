/* SPDX-License-Identifier: MIT */
#pragma once

#include <glib.h>

/* A dense matrix, row after row. It is open because formulas index it. */
typedef struct {
	size_t rows;
	size_t columns;
	double cells[];
} cp_matrix;

/* All zeros. */
cp_matrix *cp_matrix_new(size_t rows, size_t columns);
/* For a caller that writes each cell before it reads it. */
cp_matrix *cp_matrix_new_unset(size_t rows, size_t columns);
void cp_matrix_free(cp_matrix *matrix);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(cp_matrix, cp_matrix_free)

cp_matrix *cp_matrix_copy(const cp_matrix *matrix);
cp_matrix *cp_matrix_select_rows(const cp_matrix *matrix, const size_t *rows, size_t count);
cp_matrix *cp_matrix_slice(const cp_matrix *matrix, size_t first_row, size_t count);

static inline double *cp_matrix_row(const cp_matrix *matrix, size_t row)
{
	return (double *)matrix->cells + row * matrix->columns;
}

/* A B, A B' and A' B. */
cp_matrix *cp_matrix_times(const cp_matrix *left, const cp_matrix *right);
cp_matrix *cp_matrix_times_transposed(const cp_matrix *left, const cp_matrix *right);
cp_matrix *cp_matrix_transposed_times(const cp_matrix *left, const cp_matrix *right);

/* result = A x, and result = A' x. */
void cp_matrix_apply(const cp_matrix *matrix, const double *vector, double *result);
void cp_matrix_apply_transposed(const cp_matrix *matrix, const double *vector, double *result);

/* For each index, the sum of its row plus that of its column. The caller frees it. */
double *cp_matrix_margins(const cp_matrix *square);

/* Copies the lower triangle over the upper one. */
void cp_matrix_mirror(cp_matrix *matrix);
void cp_matrix_add(cp_matrix *matrix, const cp_matrix *other);
void cp_matrix_add_to_diagonal(cp_matrix *matrix, double amount);
double cp_dot(const double *left, const double *right, size_t count);

/*
 * Replaces the lower triangle of a symmetric A by L, where A = L L'. Only that triangle is read.
 * FALSE if A is not positive definite.
 */
gboolean cp_cholesky(cp_matrix *matrix);
/* The same for a semi-definite A, with as little added to its diagonal as it takes. */
void cp_cholesky_with_jitter(cp_matrix *matrix);

/* These take the result of cp_cholesky(). x becomes A^-1 x; x becomes L^-1 x; each row does. */
void cp_cholesky_solve(const cp_matrix *factor, double *vector);
void cp_cholesky_whiten(const cp_matrix *factor, double *vector);
void cp_cholesky_whiten_rows(const cp_matrix *factor, cp_matrix *vectors);
double cp_cholesky_log_determinant(const cp_matrix *factor);
/* Replaces the factor by all of A^-1. */
void cp_cholesky_invert(cp_matrix *factor);
