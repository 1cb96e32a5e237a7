/* SPDX-License-Identifier: MIT */
#include "analysis/stats/fit.h"

#include <gsl/gsl_cblas.h>
#include <math.h>

#include "analysis/stats/vectors.h"

/* What rounding can leave of a sum of squares: once it is fitted, and once it is only centred. */
#define SPANNED_SHARE 1e-11
#define CONSTANT_SHARE 1e-24
#define FULL_LEVERAGE 0.999
/* For fewer variables, the matrix of all their products saves nothing. */
#define LEAST_MULTIPLIED_OUT 12
/* A difference of such products is used if it is this share of them, and so keeps 12 digits. */
#define TRUSTED_SHARE 1e-4
/* What rounding can leave of such a difference. */
#define DIFFERENCE_ROUNDING 1e-14
#define ROWS_PER_BATCH 256

/* The target or a variable. All products are weighted. */
typedef struct {
	double mean;
	/* A sum of squares that is no larger than this is rounding error. */
	double rounding;
	/* Unless it is a term: what the terms leave of it, times itself and times the target. */
	double square;
	double with_target;
	/*
	 * NULL unless it is a term. Then it has a cell per column: the covariance with a term, or
	 * its slope in the fit of any other.
	 */
	GArray *swept;
	/* Less the mean. */
	double values[];
} fit_column;

struct cp_fit {
	size_t row_count;
	double *weights;
	/* That of all rows; infinite without an intercept, so that means are 0 and cost nothing. */
	double total_weight;
	gssize freedom;
	/* The target, then the variables. */
	GPtrArray *columns;
	gssize term_count;
};

static fit_column *column_at(const cp_fit *fit, size_t index)
{
	return fit->columns->pdata[index];
}

static double *cells_of(const fit_column *term)
{
	return (double *)term->swept->data;
}

static void free_column(void *data)
{
	fit_column *column = data;

	g_clear_pointer(&column->swept, g_array_unref);
	g_free(column);
}

static double *weigh(const cp_fit *fit, const double *values)
{
	double *weighted = g_new(double, fit->row_count);

	cp_multiply(fit->weights, values, fit->row_count, weighted);
	return weighted;
}

/* Fills `centred`, and returns the mean. */
static double centre(const cp_fit *fit, const double *values, double *centred)
{
	const double mean = cp_dot(fit->weights, values, fit->row_count) / fit->total_weight;

	for (size_t row = 0; row < fit->row_count; row++) {
		centred[row] = values[row] - mean;
	}
	return mean;
}

/* Each of these gives a number per column, which is 0 unless that is a term. */
static double *products_with_terms(const cp_fit *fit, const double *values)
{
	double *products = g_new0(double, fit->columns->len);

	for (size_t index = 1; index < fit->columns->len; index++) {
		if (column_at(fit, index)->swept) {
			products[index] =
				cp_dot(column_at(fit, index)->values, values, fit->row_count);
		}
	}
	return products;
}

static double *solve(const cp_fit *fit, const double *products)
{
	double *slopes = g_new0(double, fit->columns->len);

	for (size_t index = 1; index < fit->columns->len; index++) {
		if (column_at(fit, index)->swept) {
			slopes[index] = cp_dot(cells_of(column_at(fit, index)), products,
					       fit->columns->len);
		}
	}
	return slopes;
}

static double *slopes_for_column(const cp_fit *fit, size_t fitted)
{
	double *slopes = g_new0(double, fit->columns->len);

	for (size_t index = 1; index < fit->columns->len; index++) {
		if (column_at(fit, index)->swept) {
			slopes[index] = cells_of(column_at(fit, index))[fitted];
		}
	}
	return slopes;
}

static void add_terms(const cp_fit *fit, double sign, const double *slopes, double *values)
{
	for (size_t index = 1; index < fit->columns->len; index++) {
		if (slopes[index] != 0) {
			cblas_daxpy(fit->row_count, sign * slopes[index],
				    column_at(fit, index)->values, 1, values, 1);
		}
	}
}

static double *residuals_of_column(const cp_fit *fit, size_t index)
{
	g_autofree double *slopes = slopes_for_column(fit, index);
	double *rest = g_memdup2(column_at(fit, index)->values, fit->row_count * sizeof(double));

	add_terms(fit, -1, slopes, rest);
	return rest;
}

/* Takes the terms out of the last column, which has these weighted values. */
static void sweep_newcomer(cp_fit *fit, const double *weighted)
{
	const size_t count = fit->columns->len;
	fit_column *column = column_at(fit, count - 1);
	g_autofree double *products = products_with_terms(fit, weighted);
	g_autofree double *target_slopes = slopes_for_column(fit, 0);

	column->with_target -= cp_dot(products, target_slopes, count);
	for (size_t index = 1; index < count; index++) {
		const fit_column *term = column_at(fit, index);

		if (term->swept) {
			const double slope = cp_dot(cells_of(term), products, count - 1);

			column->square -= products[index] * slope;
			g_array_append_val(term->swept, slope);
		}
	}
}

size_t cp_fit_offer(cp_fit *fit, const double *values)
{
	fit_column *column = g_malloc(sizeof(*column) + fit->row_count * sizeof(double));
	g_autofree double *weighted = NULL;

	column->swept = NULL;
	column->mean = centre(fit, values, column->values);
	weighted = weigh(fit, column->values);
	g_ptr_array_add(fit->columns, column);
	column->square = cp_dot(weighted, column->values, fit->row_count);
	column->rounding = SPANNED_SHARE * column->square;
	if (column->mean != 0) {
		column->rounding += CONSTANT_SHARE * fit->total_weight * pow(column->mean, 2);
	}
	column->with_target = cp_dot(weighted, column_at(fit, 0)->values, fit->row_count);
	if (fit->term_count > 0) {
		sweep_newcomer(fit, weighted);
	}
	return (size_t)fit->columns->len - 2;
}

static cp_fit *new_fit(const double *target, const double *weights, size_t row_count,
		       gboolean has_intercept)
{
	cp_fit *fit = g_new0(cp_fit, 1);
	g_autofree double *zeros = g_new0(double, row_count);

	fit->row_count = row_count;
	fit->weights = g_new(double, row_count);
	for (size_t row = 0; row < row_count; row++) {
		fit->weights[row] = weights ? weights[row] : 1;
		fit->total_weight += fit->weights[row];
		fit->freedom += fit->weights[row] > 0;
	}
	if (has_intercept && fit->total_weight > 0) {
		fit->freedom--;
	} else {
		fit->total_weight = INFINITY;
	}
	fit->columns = g_ptr_array_new_with_free_func(free_column);
	cp_fit_offer(fit, target ? target : zeros);
	return fit;
}

cp_fit *cp_fit_new(const double *target, const double *weights, size_t row_count)
{
	return new_fit(target, weights, row_count, TRUE);
}

cp_fit *cp_fit_new_without_intercept(const double *target, size_t row_count)
{
	return new_fit(target, NULL, row_count, FALSE);
}

void cp_fit_free(cp_fit *fit)
{
	if (fit) {
		g_free(fit->weights);
		g_ptr_array_unref(fit->columns);
		g_free(fit);
	}
}

/* Sweeps the other columns by one whose own cells are those of a term: 1 takes it, -1 drops it. */
static void sweep(cp_fit *fit, size_t pivot, double direction)
{
	const double *own = cells_of(column_at(fit, pivot));

	for (size_t index = 0; index < fit->columns->len; index++) {
		fit_column *column = column_at(fit, index);

		if (!column->swept) {
			column->square -= direction * own[index] * own[index] / own[pivot];
			column->with_target -= direction * own[index] * own[0] / own[pivot];
		} else if (index != pivot) {
			double *cells = cells_of(column);
			const double slope =
				direction > 0 ? cells[pivot] : -cells[pivot] / own[pivot];

			cblas_daxpy(fit->columns->len, -direction * slope, own, 1, cells, 1);
			cells[pivot] = direction > 0 ? -slope * own[pivot] : slope;
		}
	}
	fit->freedom -= (gssize)direction;
	fit->term_count += (gssize)direction;
}

/* `products` has what the terms leave of the pivot, times each column that is no term. */
static void take_with(cp_fit *fit, size_t pivot, const double *products)
{
	fit_column *column = column_at(fit, pivot);
	GArray *swept = g_array_sized_new(FALSE, FALSE, sizeof(double), fit->columns->len);

	g_array_set_size(swept, fit->columns->len);
	for (size_t index = 0; index < fit->columns->len; index++) {
		const fit_column *other = column_at(fit, index);
		const double product = other->swept ? -cells_of(other)[pivot] : products[index];

		g_array_index(swept, double, index) =
			(index == pivot ? 1 : product) / column->square;
	}
	column->swept = swept;
	sweep(fit, pivot, 1);
}

/* The products come from the residuals, which keeps more digits than the normal equations do. */
gboolean cp_fit_take(cp_fit *fit, size_t variable)
{
	const size_t pivot = variable + 1;
	fit_column *column = column_at(fit, pivot);
	g_autofree double *rest = NULL;
	g_autofree double *weighted = NULL;
	g_autofree double *products = NULL;

	if (column->swept) {
		return FALSE;
	}
	if (fit->freedom > 0) {
		rest = residuals_of_column(fit, pivot);
		weighted = weigh(fit, rest);
		column->square = cp_dot(weighted, rest, fit->row_count);
	}
	if (fit->freedom < 1 || column->square <= column->rounding) {
		column->square = 0;
		return FALSE;
	}
	products = g_new0(double, fit->columns->len);
	for (size_t index = 0; index < fit->columns->len; index++) {
		if (!column_at(fit, index)->swept) {
			products[index] =
				cp_dot(weighted, column_at(fit, index)->values, fit->row_count);
		}
	}
	take_with(fit, pivot, products);
	return TRUE;
}

/* The weighted product of each pair of columns. */
static cp_matrix *multiply_out(const cp_fit *fit)
{
	const size_t width = fit->columns->len;
	g_autoptr(cp_matrix) batch = cp_matrix_new_unset(width, ROWS_PER_BATCH);
	cp_matrix *products = cp_matrix_new(width, width);
	double roots[ROWS_PER_BATCH];

	for (size_t first = 0; first < fit->row_count; first += ROWS_PER_BATCH) {
		const size_t count = MIN(ROWS_PER_BATCH, fit->row_count - first);

		for (size_t row = 0; row < count; row++) {
			roots[row] = sqrt(fit->weights[first + row]);
		}
		for (size_t index = 0; index < width; index++) {
			cp_multiply(column_at(fit, index)->values + first, roots, count,
				    cp_matrix_row(batch, index));
		}
		cblas_dsyrk(CblasRowMajor, CblasLower, CblasNoTrans, width, count, 1, batch->cells,
			    ROWS_PER_BATCH, 1, products->cells, width);
	}
	cp_matrix_mirror(products);
	return products;
}

/* By the normal equations, whose cost does not depend on the rows, where they keep enough digits.
 */
static void take_by_products(cp_fit *fit, const cp_matrix *all_products, size_t pivot)
{
	const size_t width = fit->columns->len;
	fit_column *column = column_at(fit, pivot);
	g_autofree double *slopes = slopes_for_column(fit, pivot);
	g_autofree double *products =
		g_memdup2(cp_matrix_row(all_products, pivot), width * sizeof(double));
	double cancelled = products[pivot];

	for (size_t index = 1; index < width; index++) {
		if (slopes[index] != 0) {
			const double *of_term = cp_matrix_row(all_products, index);

			cblas_daxpy(width, -slopes[index], of_term, 1, products, 1);
			cancelled += slopes[index] * slopes[index] * of_term[index];
		}
	}
	if (fabs(products[pivot]) + DIFFERENCE_ROUNDING * cancelled <= column->rounding) {
		column->square = 0;
	} else if (fit->freedom > 0 &&
		   products[pivot] > fmax(TRUSTED_SHARE * cancelled, column->rounding)) {
		column->square = products[pivot];
		take_with(fit, pivot, products);
	} else {
		cp_fit_take(fit, pivot - 1);
	}
}

void cp_fit_take_all(cp_fit *fit, gboolean is_last_first)
{
	const size_t count = fit->columns->len - 1;
	g_autoptr(cp_matrix) products =
		fit->term_count == 0 && count >= LEAST_MULTIPLIED_OUT && count <= 2 * fit->row_count
			? multiply_out(fit)
			: NULL;

	for (size_t turn = 0; turn < count; turn++) {
		const size_t variable = is_last_first ? count - 1 - turn : turn;

		if (products) {
			take_by_products(fit, products, variable + 1);
		} else {
			cp_fit_take(fit, variable);
		}
	}
}

void cp_fit_take_columns(cp_fit *fit, const cp_matrix *points)
{
	g_autofree double *values = g_new(double, points->rows);

	for (size_t column = 0; column < points->columns; column++) {
		cblas_dcopy(points->rows, points->cells + column, points->columns, values, 1);
		cp_fit_offer(fit, values);
	}
	cp_fit_take_all(fit, FALSE);
}

void cp_fit_drop(cp_fit *fit, size_t variable)
{
	fit_column *column = column_at(fit, variable + 1);

	if (column->swept) {
		sweep(fit, variable + 1, -1);
		column->square = 1 / cells_of(column)[variable + 1];
		column->with_target = cells_of(column)[0] * column->square;
		g_clear_pointer(&column->swept, g_array_unref);
	}
}

gboolean cp_fit_has(const cp_fit *fit, size_t variable)
{
	return column_at(fit, variable + 1)->swept != NULL;
}

double cp_fit_slope(const cp_fit *fit, size_t variable)
{
	const fit_column *column = column_at(fit, variable + 1);

	if (column->swept) {
		return cells_of(column)[0];
	}
	return column->square > column->rounding ? column->with_target / column->square : 0;
}

double cp_fit_gain(const cp_fit *fit, size_t variable)
{
	const fit_column *column = column_at(fit, variable + 1);

	return pow(cp_fit_slope(fit, variable), 2) *
	       (column->swept ? 1 / cells_of(column)[variable + 1] : column->square);
}

double cp_fit_f_statistic(const cp_fit *fit, size_t variable)
{
	const fit_column *target = column_at(fit, 0);
	const gboolean is_term = cp_fit_has(fit, variable);
	const double gain = cp_fit_gain(fit, variable);
	const gssize freedom = fit->freedom - !is_term;

	if (freedom < 1 || gain <= target->rounding) {
		return 0;
	}
	return gain * freedom / fmax(target->square - (is_term ? 0 : gain), target->rounding);
}

double cp_fit_f_to_enter(size_t variable_count)
{
	return 2 * log(MAX(variable_count, 1)) + 3;
}

size_t cp_fit_freedom(const cp_fit *fit)
{
	return fit->freedom;
}

double cp_fit_sum_of_squares(const cp_fit *fit)
{
	return fmax(column_at(fit, 0)->square, 0);
}

double cp_fit_slope_of(const cp_fit *fit, size_t variable, size_t term)
{
	return cells_of(column_at(fit, term + 1))[variable + 1];
}

double cp_fit_covariance(const cp_fit *fit, size_t term, size_t other_term)
{
	return cp_fit_slope_of(fit, other_term, term);
}

double cp_fit_predict(const cp_fit *fit, const double *point)
{
	double prediction = column_at(fit, 0)->mean;

	for (size_t index = 1; index < fit->columns->len; index++) {
		const fit_column *column = column_at(fit, index);

		if (column->swept) {
			prediction += cells_of(column)[0] * (point[index - 1] - column->mean);
		}
	}
	return prediction;
}

double *cp_fit_residuals(const cp_fit *fit, const double *values)
{
	g_autofree double *weighted = NULL;
	g_autofree double *products = NULL;
	g_autofree double *slopes = NULL;
	double *rest;

	if (!values) {
		return residuals_of_column(fit, 0);
	}
	rest = g_new(double, fit->row_count);
	centre(fit, values, rest);
	weighted = weigh(fit, rest);
	products = products_with_terms(fit, weighted);
	slopes = solve(fit, products);
	add_terms(fit, -1, slopes, rest);
	return rest;
}

double *cp_fit_held_out_residuals(const cp_fit *fit)
{
	g_autofree double *spreads = g_new0(double, fit->row_count);
	double *residuals = residuals_of_column(fit, 0);

	for (size_t index = 1; index < fit->columns->len; index++) {
		const fit_column *term = column_at(fit, index);
		g_autofree double *covariances = term->swept ? slopes_for_column(fit, index) : NULL;
		g_autofree double *sums = term->swept ? g_new0(double, fit->row_count) : NULL;

		if (term->swept) {
			add_terms(fit, 1, covariances, sums);
			for (size_t row = 0; row < fit->row_count; row++) {
				spreads[row] += sums[row] * term->values[row];
			}
		}
	}
	for (size_t row = 0; row < fit->row_count; row++) {
		const double leverage = fit->weights[row] * (1 / fit->total_weight + spreads[row]);

		residuals[row] = leverage < FULL_LEVERAGE ? residuals[row] / (1 - leverage) : NAN;
	}
	return residuals;
}

double *cp_fit_contrast_weights(const cp_fit *fit, const double *contrast)
{
	g_autofree double *of_terms = g_new0(double, fit->columns->len);
	g_autofree double *sums = g_new0(double, fit->row_count);
	g_autofree double *slopes = NULL;

	for (size_t index = 1; index < fit->columns->len; index++) {
		of_terms[index] = column_at(fit, index)->swept ? contrast[index - 1] : 0;
	}
	slopes = solve(fit, of_terms);
	add_terms(fit, 1, slopes, sums);
	return weigh(fit, sums);
}

double cp_fit_prediction_variance(const cp_fit *fit, const double *shares)
{
	g_autofree double *products = products_with_terms(fit, shares);
	g_autofree double *slopes = solve(fit, products);
	double total = 0;

	for (size_t row = 0; row < fit->row_count; row++) {
		total += shares[row];
	}
	return total * total / fit->total_weight + cp_dot(products, slopes, fit->columns->len);
}
