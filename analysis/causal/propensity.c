/* SPDX-License-Identifier: MIT */
#include "analysis/causal/propensity.h"

#include <math.h>
#include <string.h>

#include "analysis/stats/minimize.h"
#include "analysis/stats/models/encoding.h"
#include "analysis/stats/models/regressor.h"
#include "analysis/stats/sampling.h"
#include "analysis/stats/summary.h"
#include "base/numerics.h"

/* Both are relative to a level's share of the rows. */
#define LEAST_PROBABILITY 0.05
#define OUT_OF_REACH 0.1

#define LEAST_FOREST_ROWS 100
#define MAX_FOREST_LEVELS 4
/* A forest's probabilities are rough, so it must win by this much log loss a row. */
#define FOREST_MARGIN 0.03

/* From strong to weak, so that each fit starts near its end. */
static const double ridges[] = {1000, 30, 3, 0.3};

typedef struct {
	/* The last column is ones. */
	const cp_matrix *points;
	const int *levels;
	double ridge;
	/* A row for each level. */
	cp_matrix *coefficients;
} logistic;

static cp_matrix *encode_with_intercept(const cp_design *design)
{
	g_autoptr(cp_encoding) encoding = cp_encoding_new(design, CP_ENCODING_PLAIN);
	g_autoptr(cp_matrix) features = cp_encoding_apply(encoding, design);
	cp_matrix *points = cp_matrix_new(features->rows, features->columns + 1);

	for (size_t row = 0; row < points->rows; row++) {
		memcpy(cp_matrix_row(points, row), cp_matrix_row(features, row),
		       features->columns * sizeof(double));
		cp_matrix_row(points, row)[features->columns] = 1;
	}
	return points;
}

static void normalize_rows(cp_matrix *matrix)
{
	for (size_t row = 0; row < matrix->rows; row++) {
		double *cells = cp_matrix_row(matrix, row);
		const double total = cp_mean(cells, matrix->columns) * matrix->columns;

		for (size_t column = 0; column < matrix->columns; column++) {
			cells[column] /= total;
		}
	}
}

static cp_matrix *predict(const cp_matrix *points, const cp_matrix *coefficients)
{
	cp_matrix *odds = cp_matrix_times_transposed(points, coefficients);

	for (size_t cell = 0; cell < odds->rows * odds->columns; cell++) {
		odds->cells[cell] = exp(CLAMP(odds->cells[cell], -300, 300));
	}
	normalize_rows(odds);
	return odds;
}

static double log_loss(const cp_matrix *probabilities, const int *levels, double least)
{
	double loss = 0;

	for (size_t row = 0; row < probabilities->rows; row++) {
		loss -= log(fmax(cp_matrix_row(probabilities, row)[levels[row]], least));
	}
	return loss;
}

static double penalized_loss(const double *point, double *gradient, void *data)
{
	const logistic *model = data;
	const size_t width = model->points->columns;
	const size_t count = model->coefficients->rows * width;
	g_autoptr(cp_matrix) errors = NULL;
	g_autoptr(cp_matrix) slopes = NULL;
	double loss;

	memmove(model->coefficients->cells, point, count * sizeof(double));
	errors = predict(model->points, model->coefficients);
	loss = log_loss(errors, model->levels, 0);
	for (size_t row = 0; row < errors->rows; row++) {
		cp_matrix_row(errors, row)[model->levels[row]] -= 1;
	}
	slopes = cp_matrix_transposed_times(errors, model->points);
	for (size_t index = 0; index < count; index++) {
		const double ridge = index % width + 1 < width ? model->ridge : 0;

		gradient[index] = slopes->cells[index] + ridge * point[index];
		loss += ridge * point[index] * point[index] / 2;
	}
	return loss;
}

static void fit(logistic *model, double tolerance)
{
	const cp_minimization problem = {
		.objective = penalized_loss,
		.data = model,
		.dimension = model->coefficients->rows * model->coefficients->columns,
		.max_evaluations = 500,
		.tolerance = tolerance,
	};

	cp_minimize(&problem, model->coefficients->cells);
}

cp_matrix *cp_plain_propensities(const cp_design *design, const int *levels, size_t level_count)
{
	g_autoptr(cp_matrix) points = encode_with_intercept(design);
	g_autoptr(cp_matrix) coefficients = cp_matrix_new(level_count, points->columns);

	fit(&(logistic){points, levels, 0, coefficients}, 1e-14);
	return predict(points, coefficients);
}

/* A fold for each row. Groups (NULL: none) stay whole, and each level is spread over the folds. */
static size_t *stratified_folds(const int *levels, const size_t *groups, size_t row_count,
				uint64_t seed)
{
	const size_t group_count = groups ? cp_largest_index(groups, row_count) + 1 : row_count;
	g_autoptr(gsl_rng) random = cp_random_new(seed, 2);
	g_autofree double *keys = g_new0(double, group_count);
	g_autofree size_t *fold_of_group = g_new(size_t, group_count);
	g_autofree size_t *order = NULL;
	size_t *folds = g_new(size_t, row_count);

	for (size_t row = 0; row < row_count; row++) {
		keys[groups ? groups[row] : row] = 1 + levels[row] + gsl_rng_uniform(random);
	}
	order = cp_sort_order(keys, group_count);
	for (size_t rank = 0; rank < group_count; rank++) {
		fold_of_group[order[rank]] = rank % CP_FOLD_COUNT;
	}
	for (size_t row = 0; row < row_count; row++) {
		folds[row] = fold_of_group[groups ? groups[row] : row];
	}
	return folds;
}

/* The rows in a fold, or those outside it. If there are none outside, all rows stand in. */
static size_t *fold_rows(const size_t *folds, size_t row_count, size_t fold, gboolean are_inside,
			 size_t *count)
{
	size_t *rows = g_new(size_t, row_count);

	*count = 0;
	for (size_t row = 0; row < row_count; row++) {
		rows[row] = row;
		if ((folds[row] == fold) == are_inside) {
			rows[(*count)++] = row;
		}
	}
	*count = *count == 0 && !are_inside ? row_count : *count;
	return rows;
}

/* Fills a fold's rows in the candidate of each ridge. */
static void predict_fold(const cp_matrix *points, const int *levels, const size_t *folds,
			 size_t fold, cp_matrix *const *candidates)
{
	const size_t level_count = candidates[0]->columns;
	size_t kept_count;
	size_t left_count;
	g_autofree size_t *kept = fold_rows(folds, points->rows, fold, FALSE, &kept_count);
	g_autofree size_t *left = fold_rows(folds, points->rows, fold, TRUE, &left_count);
	g_autoptr(cp_matrix) training = cp_matrix_select_rows(points, kept, kept_count);
	g_autoptr(cp_matrix) held_out = cp_matrix_select_rows(points, left, left_count);
	g_autoptr(cp_matrix) coefficients = cp_matrix_new(level_count, points->columns);
	g_autofree int *kept_levels = g_new(int, kept_count);

	for (size_t index = 0; index < kept_count; index++) {
		kept_levels[index] = levels[kept[index]];
	}
	for (size_t choice = 0; choice < G_N_ELEMENTS(ridges) && left_count > 0; choice++) {
		g_autoptr(cp_matrix) probabilities = NULL;

		fit(&(logistic){training, kept_levels, ridges[choice], coefficients}, 1e-6);
		probabilities = predict(held_out, coefficients);
		for (size_t index = 0; index < left_count; index++) {
			memcpy(cp_matrix_row(candidates[choice], left[index]),
			       cp_matrix_row(probabilities, index), level_count * sizeof(double));
		}
	}
}

/* It sees what the regression cannot: a level that only some combinations of the others allow. */
static cp_matrix *predict_by_forest(const cp_design *design, const int *levels, size_t level_count,
				    uint64_t seed)
{
	const size_t row_count = cp_design_row_count(design);
	g_autofree double *indicator = g_new(double, row_count);
	cp_matrix *probabilities = cp_matrix_new(row_count, level_count);

	/* Of two levels, the second has what the first leaves. */
	for (size_t level = 0; level < (level_count == 2 ? 1 : level_count); level++) {
		g_autofree double *shares = NULL;

		for (size_t row = 0; row < row_count; row++) {
			indicator[row] = levels[row] == (int)level;
		}
		shares = cp_regressor_cross_predict(CP_REGRESSOR_FOREST, design, indicator,
						    CP_FOLD_COUNT, seed);
		for (size_t row = 0; row < row_count; row++) {
			cp_matrix_row(probabilities, row)[level] = fmax(shares[row], 1e-6);
			if (level_count == 2) {
				cp_matrix_row(probabilities, row)[1] = fmax(1 - shares[row], 1e-6);
			}
		}
	}
	normalize_rows(probabilities);
	return probabilities;
}

cp_matrix *cp_propensities(const cp_design *design, const int *levels, size_t level_count,
			   uint64_t seed)
{
	const size_t row_count = cp_design_row_count(design);
	g_autoptr(cp_matrix) points = encode_with_intercept(design);
	g_autofree size_t *folds =
		stratified_folds(levels, cp_design_groups(design), row_count, seed);
	g_autoptr(GPtrArray) candidates =
		g_ptr_array_new_with_free_func((GDestroyNotify)cp_matrix_free);
	double least_loss = INFINITY;
	size_t best = 0;

	while (candidates->len < G_N_ELEMENTS(ridges)) {
		g_ptr_array_add(candidates, cp_matrix_new(row_count, level_count));
	}
	for (size_t fold = 0; fold < CP_FOLD_COUNT; fold++) {
		predict_fold(points, levels, folds, fold, (cp_matrix *const *)candidates->pdata);
	}
	if (row_count >= LEAST_FOREST_ROWS && level_count <= MAX_FOREST_LEVELS &&
	    cp_design_feature_count(design) > 0) {
		g_ptr_array_add(candidates, predict_by_forest(design, levels, level_count, seed));
	}
	for (size_t choice = 0; choice < candidates->len; choice++) {
		const double loss = log_loss(candidates->pdata[choice], levels, 1e-6) / row_count +
				    (choice < G_N_ELEMENTS(ridges) ? 0 : FOREST_MARGIN);

		if (loss < least_loss) {
			least_loss = loss;
			best = choice;
		}
	}
	return g_ptr_array_steal_index(candidates, best);
}

static double share_of_level(const cp_matrix *propensities, int level)
{
	double total = 0;

	for (size_t row = 0; row < propensities->rows; row++) {
		total += cp_matrix_row(propensities, row)[level];
	}
	return total / propensities->rows;
}

double *cp_inverse_weights(const cp_matrix *propensities, const int *levels, int level)
{
	const double least = LEAST_PROBABILITY * share_of_level(propensities, level);
	double *weights = g_new(double, propensities->rows);
	double mean;

	for (size_t row = 0; row < propensities->rows; row++) {
		weights[row] = levels[row] == level
				       ? 1 / fmax(cp_matrix_row(propensities, row)[level], least)
				       : 0;
	}
	mean = cp_mean(weights, propensities->rows);
	for (size_t row = 0; row < propensities->rows && mean > 0; row++) {
		weights[row] /= mean;
	}
	return weights;
}

void cp_weighted_terms(const double *weights, const double *values, size_t count, double *terms)
{
	const double mean_weight = cp_mean(weights, count);
	const double mean = cp_dot(weights, values, count) / count / mean_weight;

	for (size_t row = 0; row < count; row++) {
		terms[row] = mean + weights[row] / mean_weight * (values[row] - mean);
	}
}

double cp_share_out_of_reach(const cp_matrix *propensities, int level)
{
	const double least = OUT_OF_REACH * share_of_level(propensities, level);
	size_t count = 0;

	for (size_t row = 0; row < propensities->rows; row++) {
		count += cp_matrix_row(propensities, row)[level] < least;
	}
	return (double)count / propensities->rows;
}
