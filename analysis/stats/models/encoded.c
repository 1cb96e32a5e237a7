/* SPDX-License-Identifier: MIT */
#include "analysis/stats/models/encoded.h"

#include <gsl/gsl_cblas.h>
#include <math.h>
#include <string.h>

#include "analysis/stats/vectors.h"

/* Products go by strips of so many rows, which leave out most of an upper triangle. */
#define STRIP 40
#define SQUARED_SCALE (CP_LEVEL_SCALE * CP_LEVEL_SCALE)
#define NO_ROW UINT32_MAX

static const cp_column_layout *layout_of(const cp_encoded *points)
{
	return cp_encoding_layout(points->encoding);
}

static size_t width_of(const cp_encoded *points)
{
	return cp_encoding_column_count(points->encoding);
}

static double *dense_column(const cp_encoded *points, size_t column)
{
	return points->dense + column * points->stride;
}

static uint32_t *own_columns(const cp_encoded *points, size_t sparse)
{
	return points->own_columns + sparse * points->stride;
}

cp_encoded *cp_encoded_new_part(const cp_encoding *encoding, const cp_design *design, size_t first,
				size_t count)
{
	const cp_column_layout *layout = cp_encoding_layout(encoding);
	cp_encoded *points = g_new(cp_encoded, 1);

	/* Neither array is NULL even without columns, so that a slice may point into it. */
	*points = (cp_encoded){
		.encoding = encoding,
		.rows = count,
		.stride = MAX(count, 1),
		.dense = g_new(double, MAX(layout->dense_count, 1) * MAX(count, 1)),
		.own_columns = g_new(uint32_t, MAX(layout->sparse_count, 1) * MAX(count, 1)),
	};
	for (size_t column = 0; count > 0 && column < layout->dense_count; column++) {
		cp_encoding_fill(encoding, column,
				 cp_design_values(design, cp_encoding_feature(encoding, column)) +
					 first,
				 count, dense_column(points, column));
	}
	for (size_t sparse = 0; sparse < layout->sparse_count; sparse++) {
		const size_t column = layout->first_columns[sparse];
		const double *levels =
			cp_design_values(design, cp_encoding_feature(encoding, column));

		for (size_t row = 0; row < count; row++) {
			own_columns(points, sparse)[row] = column + (size_t)levels[first + row];
		}
	}
	return points;
}

cp_encoded *cp_encoded_new(const cp_encoding *encoding, const cp_design *design)
{
	return cp_encoded_new_part(encoding, design, 0, cp_design_row_count(design));
}

void cp_encoded_free(cp_encoded *points)
{
	if (points) {
		g_free(points->dense);
		g_free(points->own_columns);
		g_free(points);
	}
}

cp_encoded cp_encoded_slice(const cp_encoded *points, size_t first, size_t count)
{
	return (cp_encoded){points->encoding, count, points->stride, points->dense + first,
			    points->own_columns + first};
}

/* Some function of a sparse cell: what it is in every row, and how much more in a level's own. */
typedef struct {
	double everywhere;
	double at_level;
} sparse_cell;

typedef sparse_cell (*cell_function)(double share);

static sparse_cell plain_cell(double share)
{
	return (sparse_cell){-CP_LEVEL_SCALE * share, CP_LEVEL_SCALE};
}

static sparse_cell squared_cell(double share)
{
	return (sparse_cell){SQUARED_SCALE * share * share, SQUARED_SCALE * (1 - 2 * share)};
}

/* Two rows' halves add up to the product of their cells, unless both have the level. */
static sparse_cell half_product(double share)
{
	return (sparse_cell){SQUARED_SCALE * share * share / 2, -SQUARED_SCALE * share};
}

static void add_sparse_to_rows(const cp_encoded *points, cell_function cell,
			       const double *column_weights, double *sums)
{
	const cp_column_layout *layout = layout_of(points);
	const size_t width = width_of(points);
	double everywhere = 0;

	for (size_t column = layout->dense_count; column < width; column++) {
		everywhere += column_weights[column] * cell(layout->shares[column]).everywhere;
	}
	for (size_t sparse = 0; sparse < layout->sparse_count; sparse++) {
		const uint32_t *own = own_columns(points, sparse);

		for (size_t row = 0; row < points->rows; row++) {
			sums[row] +=
				column_weights[own[row]] * cell(layout->shares[own[row]]).at_level +
				(sparse == 0 ? everywhere : 0);
		}
	}
}

static void add_sparse_to_columns(const cp_encoded *points, cell_function cell,
				  const double *row_weights, double *sums)
{
	const cp_column_layout *layout = layout_of(points);
	const size_t width = width_of(points);
	double total = 0;

	for (size_t sparse = 0; sparse < layout->sparse_count; sparse++) {
		const uint32_t *own = own_columns(points, sparse);

		for (size_t row = 0; row < points->rows; row++) {
			sums[own[row]] +=
				row_weights[row] * cell(layout->shares[own[row]]).at_level;
			total += sparse == 0 ? row_weights[row] : 0;
		}
	}
	for (size_t column = layout->dense_count; column < width; column++) {
		sums[column] += total * cell(layout->shares[column]).everywhere;
	}
}

double *cp_encoded_times(const cp_encoded *points, const double *column_weights)
{
	double *sums = g_new0(double, points->rows);

	cblas_dgemv(CblasColMajor, CblasNoTrans, points->rows, layout_of(points)->dense_count, 1,
		    points->dense, points->stride, column_weights, 1, 1, sums, 1);
	add_sparse_to_rows(points, plain_cell, column_weights, sums);
	return sums;
}

double *cp_encoded_squares_times(const cp_encoded *points, const double *column_weights)
{
	const size_t dense_count = layout_of(points)->dense_count;
	g_autofree double *squares = g_new(double, points->rows);
	double *sums = g_new0(double, points->rows);

	for (size_t column = 0; column < dense_count; column++) {
		const double *cells = dense_column(points, column);

		cp_multiply(cells, cells, points->rows, squares);
		cblas_daxpy(points->rows, column_weights[column], squares, 1, sums, 1);
	}
	add_sparse_to_rows(points, squared_cell, column_weights, sums);
	return sums;
}

double *cp_encoded_sums(const cp_encoded *points, const double *row_weights)
{
	double *sums = g_new0(double, MAX(width_of(points), 1));

	cblas_dgemv(CblasColMajor, CblasTrans, points->rows, layout_of(points)->dense_count, 1,
		    points->dense, points->stride, row_weights, 1, 1, sums, 1);
	add_sparse_to_columns(points, plain_cell, row_weights, sums);
	return sums;
}

double *cp_encoded_sums_of_squares(const cp_encoded *points, const double *row_weights)
{
	const size_t dense_count = layout_of(points)->dense_count;
	g_autofree double *weighted = g_new(double, points->rows);
	double *sums = g_new0(double, MAX(width_of(points), 1));

	for (size_t column = 0; column < dense_count; column++) {
		cp_multiply(dense_column(points, column), row_weights, points->rows, weighted);
		sums[column] = cp_dot(dense_column(points, column), weighted, points->rows);
	}
	add_sparse_to_columns(points, squared_cell, row_weights, sums);
	return sums;
}

/* The rows that have each level of one name, upwards, as linked lists. */
typedef struct {
	uint32_t *first_of_column;
	uint32_t *next_of_row;
} level_lists;

static level_lists list_levels(const cp_encoded *points, size_t sparse)
{
	const uint32_t *own = own_columns(points, sparse);
	const level_lists lists = {g_new(uint32_t, width_of(points)),
				   g_new(uint32_t, points->rows)};

	memset(lists.first_of_column, 0xff, width_of(points) * sizeof(uint32_t));
	for (size_t row = points->rows; row-- > 0;) {
		lists.next_of_row[row] = lists.first_of_column[own[row]];
		lists.first_of_column[own[row]] = row;
	}
	return lists;
}

static void clear_lists(level_lists *lists)
{
	g_free(lists->first_of_column);
	g_free(lists->next_of_row);
}

G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(level_lists, clear_lists)

static void add_sparse_forms(const cp_encoded *points, const cp_matrix *lower, double *forms)
{
	g_autofree double *margins = cp_matrix_margins(lower);

	add_sparse_to_columns(points, half_product, margins, forms);
	for (size_t sparse = 0; sparse < layout_of(points)->sparse_count; sparse++) {
		g_auto(level_lists) lists = list_levels(points, sparse);
		const uint32_t *own = own_columns(points, sparse);

		for (size_t i = 0; i < points->rows; i++) {
			for (size_t j = lists.first_of_column[own[i]]; j <= i;
			     j = lists.next_of_row[j]) {
				forms[own[i]] += SQUARED_SCALE * cp_matrix_row(lower, i)[j];
			}
		}
	}
}

double *cp_encoded_quadratic_forms(const cp_encoded *points, const cp_matrix *lower)
{
	const size_t dense_count = layout_of(points)->dense_count;
	g_autoptr(cp_matrix) product = cp_matrix_new_unset(dense_count, points->rows);
	double *forms = g_new0(double, MAX(width_of(points), 1));

	for (size_t first = 0; dense_count > 0 && first < points->rows; first += STRIP) {
		cblas_dgemm(CblasRowMajor, CblasNoTrans, CblasNoTrans, dense_count,
			    MIN(STRIP, points->rows - first), points->rows - first, 1,
			    points->dense + first, points->stride,
			    cp_matrix_row(lower, first) + first, points->rows, 0,
			    product->cells + first, points->rows);
	}
	for (size_t column = 0; column < dense_count; column++) {
		forms[column] = cp_dot(dense_column(points, column), cp_matrix_row(product, column),
				       points->rows);
	}
	if (layout_of(points)->sparse_count > 0) {
		add_sparse_forms(points, lower, forms);
	}
	return forms;
}

/* left_terms_i + right_terms_j + sum_c weights_c left_ic right_jc. */
typedef struct {
	const cp_encoded *left;
	const cp_encoded *right;
	const double *weights;
	const double *left_terms;
	const double *right_terms;
} bilinear_form;

/* The dense columns, then the terms and a column of ones, so that one product sums them all. */
static cp_matrix *stack_side(const bilinear_form *form, gboolean is_left)
{
	const cp_encoded *points = is_left ? form->left : form->right;
	const size_t dense_count = layout_of(points)->dense_count;
	cp_matrix *side = cp_matrix_new_unset(dense_count + 2, points->rows);
	double *terms = cp_matrix_row(side, dense_count + !is_left);
	double *ones = cp_matrix_row(side, dense_count + is_left);

	for (size_t column = 0; column < dense_count; column++) {
		memcpy(cp_matrix_row(side, column), dense_column(points, column),
		       points->rows * sizeof(double));
		if (is_left) {
			cblas_dscal(points->rows, form->weights[column],
				    cp_matrix_row(side, column), 1);
		}
	}
	memcpy(terms, is_left ? form->left_terms : form->right_terms,
	       points->rows * sizeof(double));
	add_sparse_to_rows(points, half_product, form->weights, terms);
	for (size_t row = 0; row < points->rows; row++) {
		ones[row] = 1;
	}
	return side;
}

static void add_shared_levels(const bilinear_form *form, size_t sparse, cp_matrix *result)
{
	g_auto(level_lists) lists = list_levels(form->right, sparse);
	const uint32_t *own = own_columns(form->left, sparse);

	for (size_t i = 0; i < result->rows; i++) {
		const size_t end = form->left == form->right ? i + 1 : NO_ROW;

		for (size_t j = lists.first_of_column[own[i]]; j < end; j = lists.next_of_row[j]) {
			cp_matrix_row(result, i)[j] += SQUARED_SCALE * form->weights[own[i]];
		}
	}
}

static void evaluate(const bilinear_form *form, gboolean is_added, cp_matrix *result)
{
	g_autoptr(cp_matrix) left = NULL;
	g_autoptr(cp_matrix) right = NULL;

	if (result->rows == 0 || result->columns == 0) {
		return;
	}
	left = stack_side(form, TRUE);
	right = stack_side(form, FALSE);
	for (size_t first = 0; first < result->rows; first += STRIP) {
		const size_t end = MIN(first + STRIP, result->rows);

		cblas_dgemm(CblasRowMajor, CblasTrans, CblasNoTrans, end - first,
			    form->left == form->right ? end : result->columns, left->rows, 1,
			    left->cells + first, left->columns, right->cells, right->columns,
			    is_added, cp_matrix_row(result, first), result->columns);
	}
	for (size_t sparse = 0; sparse < layout_of(form->left)->sparse_count; sparse++) {
		add_shared_levels(form, sparse, result);
	}
}

cp_matrix *cp_encoded_distances(const cp_encoded *left, const cp_encoded *right,
				const double *column_weights)
{
	const size_t width = width_of(left);
	g_autofree double *weights = g_memdup2(column_weights, width * sizeof(double));
	g_autofree double *left_squares = cp_encoded_squares_times(left, column_weights);
	g_autofree double *right_squares =
		left == right ? NULL : cp_encoded_squares_times(right, column_weights);
	cp_matrix *distances = cp_matrix_new_unset(left->rows, right->rows);

	cblas_dscal(width, -2, weights, 1);
	evaluate(&(bilinear_form){left, right, weights, left_squares,
				  right_squares ? right_squares : left_squares},
		 FALSE, distances);
	return distances;
}

void cp_encoded_add_products(const cp_encoded *left, const cp_encoded *right,
			     const double *column_weights, double constant, cp_matrix *sums)
{
	const size_t count = MAX(left->rows, right->rows);
	g_autofree double *halves = g_new(double, count);

	for (size_t row = 0; row < count; row++) {
		halves[row] = constant / 2;
	}
	evaluate(&(bilinear_form){left, right, column_weights, halves, halves}, TRUE, sums);
}
