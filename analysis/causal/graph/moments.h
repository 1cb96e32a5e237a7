/* SPDX-License-Identifier: MIT */
#pragma once

#include <glib.h>

/* The covariance of some nodes. A node with levels spans several columns; a number spans one. */
typedef struct {
	size_t row_count;
	size_t node_count;
	size_t column_count;
	/* The first column of each node, then `column_count`. Borrowed. */
	const size_t *first;
	/* Square. A slight ridge keeps it positive definite where columns determine each other. */
	double covariance[];
} cp_moments;

/* `values` holds one column after another. */
cp_moments *cp_moments_new(const double *values, size_t row_count, const size_t *first,
			   size_t node_count);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(cp_moments, g_free)

static inline size_t cp_moments_width(const cp_moments *moments, size_t node)
{
	return moments->first[node + 1] - moments->first[node];
}

/* How many columns these nodes span. */
size_t cp_moments_span(const cp_moments *moments, const size_t *nodes, size_t count);

/* Copies the covariance of these nodes, in this order, to `block`, and returns its side. */
size_t cp_moments_gather(const cp_moments *moments, const size_t *nodes, size_t count,
			 double *block);

/*
 * The log determinant of the covariance that is left in the last of `nodes` once it is regressed
 * on the others. `scratch` has room for their covariance, and is left with its Cholesky factor.
 */
double cp_moments_log_residual(const cp_moments *moments, const size_t *nodes, size_t count,
			       double *scratch);

/*
 * Replaces the lower triangle of a small matrix by its Cholesky factor. For a few rows this is
 * several times faster than a call to LAPACK.
 */
void cp_small_cholesky(double *matrix, size_t side);

/* Does the same, and returns the log determinant of the rows from `begin` on given those before. */
double cp_small_log_determinant(double *matrix, size_t side, size_t begin);
