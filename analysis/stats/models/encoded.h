/* SPDX-License-Identifier: MIT */
#pragma once

#include <stdint.h>

#include "analysis/stats/models/encoding.h"

/*
 * The matrix X that cp_encoding_apply() gives, in the form that a kernel multiplies quickest:
 * column after column, and for a name with many levels only the column of each row's own level. So
 * such a name costs no more than a number. It is open so that a slice needs no allocation.
 */
typedef struct {
	const cp_encoding *encoding;
	size_t rows;
	/* From one column to the next, in both arrays. */
	size_t stride;
	double *dense;
	uint32_t *own_columns;
} cp_encoded;

/* Borrows the encoding. The second takes `count` rows from `first` on. */
cp_encoded *cp_encoded_new(const cp_encoding *encoding, const cp_design *design);
cp_encoded *cp_encoded_new_part(const cp_encoding *encoding, const cp_design *design, size_t first,
				size_t count);
void cp_encoded_free(cp_encoded *points);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(cp_encoded, cp_encoded_free)

/* A view of some rows, which is not freed. */
cp_encoded cp_encoded_slice(const cp_encoded *points, size_t first, size_t count);

/* The next five give arrays that the caller frees. */

/* A number per row: X w, and the same with each cell of X squared. */
double *cp_encoded_times(const cp_encoded *points, const double *column_weights);
double *cp_encoded_squares_times(const cp_encoded *points, const double *column_weights);
/* A number per column: X' w, and the same with each cell of X squared. */
double *cp_encoded_sums(const cp_encoded *points, const double *row_weights);
double *cp_encoded_sums_of_squares(const cp_encoded *points, const double *row_weights);
/* For each column x: x' M x, where M has zeros above its diagonal. */
double *cp_encoded_quadratic_forms(const cp_encoded *points, const cp_matrix *lower);

/*
 * Between each row x of `left` and x' of `right`. Where those are one pointer, only the lower
 * triangle holds a result. The first gives sum_c w_c (x_c - x'_c)^2, and the second adds
 * constant + sum_c w_c x_c x'_c.
 */
cp_matrix *cp_encoded_distances(const cp_encoded *left, const cp_encoded *right,
				const double *column_weights);
void cp_encoded_add_products(const cp_encoded *left, const cp_encoded *right,
			     const double *column_weights, double constant, cp_matrix *sums);
