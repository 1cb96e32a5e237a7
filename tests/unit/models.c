/* SPDX-License-Identifier: MIT */
#include <gsl/gsl_randist.h>
#include <gsl/gsl_sort_double.h>
#include <gsl/gsl_statistics_double.h>
#include <math.h>

#include "analysis/stats/fit.h"
#include "analysis/stats/inverse.h"
#include "analysis/stats/models/encoded.h"
#include "analysis/stats/models/folds.h"
#include "analysis/stats/models/process.h"
#include "analysis/stats/models/regressor.h"
#include "analysis/stats/models/response.h"
#include "analysis/stats/models/screening.h"
#include "analysis/stats/summary.h"
#include "analysis/stats/vectors.h"
#include "base/numerics.h"

#define NOISE 0.2

/* A cliff, an interaction with it, and a curve. */
static double true_mean(const cp_design *design, size_t row)
{
	const gboolean is_past_cliff = cp_design_values(design, 0)[row] >= 3;
	const gboolean is_second_mode = cp_design_values(design, 1)[row] == 1;

	return 2 * is_past_cliff + (is_past_cliff && is_second_mode) +
	       sin(cp_design_values(design, 2)[row] / 1000);
}

static cp_design *draw_design(gsl_rng *random, size_t count)
{
	cp_design *design = cp_design_new(count);
	g_autofree int *sizes = g_new(int, count);
	g_autofree int *modes = g_new(int, count);
	g_autofree double *loads = g_new(double, count);

	for (size_t row = 0; row < count; row++) {
		sizes[row] = gsl_rng_uniform_int(random, 5);
		modes[row] = gsl_rng_uniform_int(random, 3);
		loads[row] = gsl_ran_flat(random, 0, 3000);
	}
	cp_design_add_levels(design, sizes, 5, TRUE);
	cp_design_add_levels(design, modes, 3, FALSE);
	cp_design_add_numbers(design, loads);
	return design;
}

static double *draw_target(gsl_rng *random, const cp_design *design)
{
	double *target = g_new(double, cp_design_row_count(design));

	for (size_t row = 0; row < cp_design_row_count(design); row++) {
		target[row] = true_mean(design, row) + gsl_ran_gaussian(random, NOISE);
	}
	return target;
}

static double *predict_by(cp_model_kind kind, const cp_design *design, const double *target,
			  const cp_design *points)
{
	g_autoptr(cp_regressor) line = NULL;
	g_autoptr(cp_response) response = NULL;
	g_autoptr(cp_forecast) forecast = NULL;

	if (kind == CP_MODEL_LINEAR) {
		line = cp_regressor_fit(CP_REGRESSOR_LINEAR, design, target, 1);
		return cp_regressor_predict(line, points);
	}
	response = cp_response_fit(kind, design, target, 1, 1);
	forecast = cp_forecast_new(response, points);
	return g_memdup2(cp_forecast_means(forecast), cp_design_row_count(points) * sizeof(double));
}

static double error_on_new_rows(cp_model_kind kind, size_t count)
{
	const size_t new_count = 300;
	g_autoptr(gsl_rng) random = cp_random_new(1, 0);
	g_autoptr(cp_design) design = draw_design(random, count);
	g_autoptr(cp_design) new_rows = draw_design(random, new_count);
	g_autofree double *target = draw_target(random, design);
	g_autofree double *predictions = predict_by(kind, design, target, new_rows);
	double squares = 0;

	for (size_t row = 0; row < new_count; row++) {
		squares += pow(predictions[row] - true_mean(new_rows, row), 2);
	}
	return sqrt(squares / new_count);
}

static void test_flexible_models_beat_the_noise(void)
{
	g_assert_cmpfloat(error_on_new_rows(CP_MODEL_LINEAR, 200), >, 1.5 * NOISE);
	g_assert_cmpfloat(error_on_new_rows(CP_MODEL_FOREST, 200), <, NOISE);
	g_assert_cmpfloat(error_on_new_rows(CP_MODEL_TREES, 200), <, NOISE);
	g_assert_cmpfloat(error_on_new_rows(CP_MODEL_PROCESS, 200), <, NOISE / 2);
	g_assert_cmpfloat(error_on_new_rows(CP_MODEL_STACK, 200), <, NOISE / 2);
}

static void test_sparse_process_gains_from_every_row(void)
{
	g_assert_cmpfloat(error_on_new_rows(CP_MODEL_PROCESS, 6000), <, NOISE / 10);
}

static void test_least_squares_is_exact_on_a_plane(void)
{
	const double sizes[] = {1e9, 2e9, 3e9, 5e9};
	const int modes[] = {0, 1, 1, 0};
	const double target[] = {3, 15, 17, 11};
	g_autoptr(cp_design) design = cp_design_new(4);
	g_autoptr(cp_regressor) model = NULL;
	g_autofree double *predictions = NULL;

	cp_design_add_numbers(design, sizes);
	cp_design_add_levels(design, modes, 2, FALSE);
	model = cp_regressor_fit(CP_REGRESSOR_LINEAR, design, target, 1);
	cp_design_force(design, 0, 10e9);
	predictions = cp_regressor_predict(model, design);
	g_assert_cmpfloat_with_epsilon(predictions[0], 21, 1e-5);
	g_assert_cmpfloat_with_epsilon(predictions[1], 31, 1e-5);
}

/* Draper and Smith's textbook example, Hald's cement, with a fifth column that is a sum of two. */
static const double cement[][13] = {
	{7, 1, 11, 11, 7, 11, 3, 1, 2, 21, 1, 11, 10},
	{26, 29, 56, 31, 52, 55, 71, 31, 54, 47, 40, 66, 68},
	{6, 15, 8, 8, 6, 9, 17, 22, 18, 4, 23, 9, 8},
	{60, 52, 20, 47, 33, 22, 6, 44, 22, 26, 34, 12, 12},
	{33, 30, 67, 42, 59, 66, 74, 32, 56, 68, 41, 77, 78},
};
static const double heat[] = {78.5, 74.3, 104.3, 87.6, 95.9,  109.2, 102.7,
			      72.5, 93.1, 115.9, 83.8, 113.3, 109.4};

static cp_fit *fit_cement(const double *weights)
{
	cp_fit *fit = cp_fit_new(heat, weights, G_N_ELEMENTS(heat));

	for (size_t variable = 0; variable < G_N_ELEMENTS(cement); variable++) {
		g_assert_cmpint(cp_fit_take(fit, cp_fit_offer(fit, cement[variable])), ==,
				variable < 4);
	}
	return fit;
}

static void test_fit_gives_the_published_figures(void)
{
	g_autoptr(cp_fit) fit = fit_cement(NULL);
	g_autofree double *weights = NULL;

	g_assert_cmpfloat_with_epsilon(cp_fit_slope(fit, 0), 1.5511, 1e-4);
	g_assert_cmpfloat_with_epsilon(cp_fit_sum_of_squares(fit), 47.864, 1e-3);
	g_assert_cmpfloat_with_epsilon(cp_fit_slope_of(fit, 4, 1), 1, 1e-9);
	cp_fit_drop(fit, 2);
	cp_fit_drop(fit, 3);
	g_assert_cmpuint(cp_fit_freedom(fit), ==, 10);
	g_assert_cmpfloat_with_epsilon(cp_fit_sum_of_squares(fit), 57.904, 1e-3);
	g_assert_cmpfloat_with_epsilon(cp_fit_predict(fit, (double[5]){0}), 52.577, 1e-3);
	g_assert_cmpfloat_with_epsilon(cp_fit_f_statistic(fit, 1), 208.58, 0.01);
	g_assert_cmpfloat_with_epsilon(cp_fit_f_statistic(fit, 3), 1.863, 1e-3);
	g_assert_cmpfloat(cp_fit_f_statistic(fit, 4), ==, 0);
	g_assert_cmpfloat_with_epsilon(sqrt(5.7904 * cp_fit_covariance(fit, 0, 0)), 0.1213, 1e-4);
	weights = cp_fit_contrast_weights(fit, (double[5]){1, -1});
	g_assert_cmpfloat_with_epsilon(cp_dot(weights, heat, 13), 1.4683 - 0.6623, 1e-4);
}

static void test_held_out_residual_is_that_of_a_fit_without_the_row(void)
{
	double weights[] = {2, 1, 3, 1, 1, 0.5, 1, 1, 4, 1, 1, 2, 1};
	g_autoptr(cp_fit) with = fit_cement(weights);
	g_autofree double *held_out = cp_fit_held_out_residuals(with);
	g_autofree double *residuals = cp_fit_residuals(with, NULL);
	g_autoptr(cp_fit) without = NULL;
	g_autofree double *errors = NULL;

	weights[0] = 0;
	without = fit_cement(weights);
	errors = cp_fit_residuals(without, heat);
	g_assert_cmpfloat_with_epsilon(held_out[0], errors[0], 1e-8);
	g_assert_cmpfloat_with_epsilon(2 * cp_fit_prediction_variance(with, (double[13]){1}),
				       1 - residuals[0] / errors[0], 1e-8);
}

static double share_covered(uint64_t stream)
{
	const size_t count = 200;
	g_autoptr(gsl_rng) random = cp_random_new(2, stream);
	g_autoptr(cp_design) design = draw_design(random, count);
	g_autofree double *target = draw_target(random, design);
	g_autoptr(cp_process) process = cp_process_fit(design, target);
	g_autofree double *means = g_new(double, count);
	g_autofree double *variances = g_new(double, count);
	g_autofree double *weights = g_new0(double, count);
	size_t covered = 0;

	cp_process_predict(process, design, means, variances);
	for (size_t row = 0; row < count; row++) {
		covered += fabs(means[row] - true_mean(design, row)) < 1.96 * sqrt(variances[row]);
	}
	g_assert_cmpfloat_with_epsilon(sqrt(cp_process_noise_variance(process)), NOISE, 0.04);

	weights[1] = -2;
	g_assert_cmpfloat_with_epsilon(cp_process_sum_variance(process, design, weights),
				       4 * variances[1], 1e-9);
	return (double)covered / count;
}

/* The errors of one fit move together, so it takes several to measure coverage. */
static void test_process_knows_its_error(void)
{
	double shares[10];

	for (size_t stream = 0; stream < G_N_ELEMENTS(shares); stream++) {
		shares[stream] = share_covered(stream);
	}
	g_assert_cmpfloat(cp_mean(shares, G_N_ELEMENTS(shares)), >=, 0.9);
}

static void test_process_finds_drift(const void *data)
{
	const size_t count = GPOINTER_TO_SIZE(data);
	g_autoptr(gsl_rng) random = cp_random_new(3, 0);
	g_autoptr(cp_design) design = draw_design(random, count);
	g_autofree double *target = draw_target(random, design);
	g_autofree double *drift = g_new(double, count);
	g_autofree size_t *times = g_new(size_t, count);
	g_autoptr(cp_process) process = NULL;

	for (size_t row = 0; row < count; row++) {
		times[row] = row;
		drift[row] = sin(10.0 * row / count);
		target[row] += drift[row];
	}
	cp_design_set_times(design, times);
	process = cp_process_fit(design, target);
	g_assert_cmpfloat(cp_correlation(cp_process_drift(process), drift, count), >, 0.98);
}

static void test_stacking_cancels_opposite_errors(void)
{
	double target[1000] = {0};
	double too_high[1000];
	double too_low[1000];
	double *const predictions[] = {too_high, too_low};
	double weights[2];

	for (size_t row = 0; row < G_N_ELEMENTS(target); row++) {
		too_high[row] = 1;
		too_low[row] = -3;
	}
	cp_stack_weights(predictions, 2, target, G_N_ELEMENTS(target), weights);
	g_assert_cmpfloat_with_epsilon(weights[0], 0.75, 0.01);
	g_assert_cmpfloat_with_epsilon(weights[1], 0.25, 0.01);
}

static void test_decay_agrees_with_exp(void)
{
	double values[1001];

	for (size_t index = 0; index < G_N_ELEMENTS(values); index++) {
		values[index] = index * 0.07 - 0.5;
	}
	cp_decay(&(cp_decay_curve){.scale = 3, .rate = 2, .origin = 1}, values,
		 G_N_ELEMENTS(values), values);
	for (size_t index = 0; index < G_N_ELEMENTS(values); index++) {
		const double expected = 3 * exp(-fmin(2 * fabs(index * 0.07 - 0.5 - 1), 50));

		g_assert_cmpfloat_with_epsilon(values[index] / expected, 1, 2e-14);
	}
}

static void test_one_row_without_features(void)
{
	const double target = 7;
	g_autoptr(cp_design) design = cp_design_new(1);

	for (cp_model_kind kind = 0; kind <= CP_MODEL_FOREST; kind++) {
		g_autofree double *predictions = predict_by(kind, design, &target, design);

		g_assert_cmpfloat_with_epsilon(predictions[0], target, 1e-9);
	}
}

/* Flags at random, but that the last is a copy of the first in nine rows out of ten. */
static cp_design *draw_flags(gsl_rng *random, size_t flag_count, size_t count)
{
	cp_design *design = cp_design_new(count);
	g_autofree int *levels = g_new(int, count);

	for (size_t flag = 0; flag < flag_count; flag++) {
		for (size_t row = 0; row < count; row++) {
			levels[row] = flag + 1 == flag_count && row % 10 != 0
					      ? (int)cp_design_values(design, 0)[row]
					      : (int)gsl_rng_uniform_int(random, 2);
		}
		cp_design_add_levels(design, levels, 2, FALSE);
	}
	return design;
}

/* None of so many equal effects stands out until most of the others are in. */
static void test_screening_finds_many_equal_effects(void)
{
	enum {
		FLAGS = 150,
		EFFECTS = 15,
		ROWS = 120
	};
	g_autoptr(gsl_rng) random = cp_random_new(1, 0);
	g_autoptr(cp_design) design = draw_flags(random, FLAGS, ROWS);
	g_autofree gboolean *is_kept = NULL;
	g_autofree gboolean *partners = cp_screen_partners(design);
	double target[ROWS];
	size_t partner_count = 0;

	for (size_t row = 0; row < ROWS; row++) {
		target[row] = gsl_ran_gaussian(random, NOISE);
		for (size_t flag = 0; flag < EFFECTS; flag++) {
			target[row] += cp_design_values(design, flag)[row];
		}
	}
	is_kept = cp_screen_features(design, target);
	for (size_t flag = 0; flag < FLAGS; flag++) {
		g_assert_cmpint(is_kept[flag], ==, flag < EFFECTS);
	}
	for (size_t pair = 0; pair < (size_t)FLAGS * FLAGS; pair++) {
		partner_count += partners[pair];
	}
	g_assert_true(partners[FLAGS - 1] && partners[(size_t)(FLAGS - 1) * FLAGS]);
	g_assert_cmpuint(partner_count, <, FLAGS / 5);
}

static cp_matrix *draw_matrix(gsl_rng *random, size_t rows, size_t columns)
{
	cp_matrix *matrix = cp_matrix_new(rows, columns);

	for (size_t cell = 0; cell < rows * columns; cell++) {
		matrix->cells[cell] = gsl_rng_uniform(random);
	}
	return matrix;
}

static void test_inverse_agrees_with_lapack(void)
{
	g_autoptr(gsl_rng) random = cp_random_new(1, 0);

	for (size_t size = 1; size < 200; size += 1 + size / 2) {
		g_autoptr(cp_matrix) root = draw_matrix(random, size, 2 * size);
		g_autoptr(cp_matrix) ours = cp_matrix_times_transposed(root, root);
		g_autoptr(cp_matrix) theirs = cp_matrix_copy(ours);
		g_autoptr(cp_matrix) solved = cp_matrix_slice(ours, 0, 1);

		g_assert_true(cp_cholesky(theirs));
		g_assert_cmpfloat_with_epsilon(cp_invert_lower(ours, solved->cells),
					       cp_cholesky_log_determinant(theirs), 1e-8);
		cp_cholesky_invert(theirs);
		for (size_t i = 0; i < size; i++) {
			g_assert_cmpfloat_with_epsilon(solved->cells[i], (i == 0), 1e-8);
			for (size_t j = 0; j <= i; j++) {
				g_assert_cmpfloat_with_epsilon(cp_matrix_row(ours, i)[j],
							       cp_matrix_row(theirs, i)[j], 1e-8);
			}
		}
		cp_matrix_row(theirs, size - 1)[size - 1] = -1;
		g_assert_true(isnan(cp_invert_lower(theirs, solved->cells)));
	}
}

static void add_names(gsl_rng *random, cp_design *design, size_t level_count)
{
	g_autofree int *levels = g_new(int, cp_design_row_count(design));

	for (size_t row = 0; row < cp_design_row_count(design); row++) {
		levels[row] = gsl_rng_uniform_int(random, level_count);
	}
	cp_design_add_levels(design, levels, level_count, FALSE);
}

static void check_pairs(const cp_encoded *points, const cp_matrix *cells, const double *weights)
{
	const cp_encoded all = *points;
	g_autoptr(cp_matrix) distances = cp_encoded_distances(points, points, weights);
	g_autoptr(cp_matrix) products = cp_matrix_new(all.rows, all.rows);

	cp_encoded_add_products(points, &all, weights, 7, products);
	for (size_t i = 0; i < all.rows; i++) {
		for (size_t j = 0; j <= i; j++) {
			double distance = 0;
			double product = 7;

			for (size_t column = 0; column < cells->columns; column++) {
				const double left = cp_matrix_row(cells, i)[column];
				const double right = cp_matrix_row(cells, j)[column];

				distance += weights[column] * pow(left - right, 2);
				product += weights[column] * left * right;
			}
			g_assert_cmpfloat_with_epsilon(cp_matrix_row(distances, i)[j], distance,
						       1e-12);
			g_assert_cmpfloat_with_epsilon(cp_matrix_row(products, j)[i], product,
						       1e-12);
		}
	}
}

static void check_columns(const cp_encoded *points, const cp_matrix *cells, cp_matrix *lower)
{
	const double *weights = cp_matrix_row(lower, points->rows - 1);
	g_autofree double *sums = cp_encoded_sums(points, weights);
	g_autofree double *squares = cp_encoded_sums_of_squares(points, weights);
	g_autofree double *forms = cp_encoded_quadratic_forms(points, lower);
	g_autoptr(cp_matrix) product = cp_matrix_times(lower, cells);

	for (size_t column = 0; column < cells->columns; column++) {
		for (size_t row = 0; row < cells->rows; row++) {
			const double cell = cp_matrix_row(cells, row)[column];

			sums[column] -= weights[row] * cell;
			squares[column] -= weights[row] * cell * cell;
			forms[column] -= cell * cp_matrix_row(product, row)[column];
		}
		g_assert_cmpfloat(fabs(sums[column]) + fabs(squares[column]) + fabs(forms[column]),
				  <, 1e-10);
	}
}

static void test_names_multiply_as_if_written_out(void)
{
	const size_t count = 90;
	g_autoptr(gsl_rng) random = cp_random_new(1, 0);
	g_autoptr(cp_design) design = draw_design(random, count);
	g_autoptr(cp_matrix) lower = draw_matrix(random, count, count);
	g_autoptr(cp_encoding) encoding = NULL;
	g_autoptr(cp_encoded) points = NULL;
	g_autoptr(cp_matrix) cells = NULL;

	add_names(random, design, 20);
	add_names(random, design, 40);
	encoding = cp_encoding_new(design, CP_ENCODING_STEPS);
	points = cp_encoded_new(encoding, design);
	cells = cp_encoding_apply(encoding, design);
	g_assert_cmpuint(cp_encoding_layout(encoding)->sparse_count, ==, 2);
	check_pairs(points, cells, lower->cells);
	for (size_t i = 0; i < count; i++) {
		for (size_t j = i + 1; j < count; j++) {
			cp_matrix_row(lower, i)[j] = 0;
		}
	}
	check_columns(points, cells, lower);
}

/* Of 30 columns, one is a sum of two others, and one is within a ten-thousandth of another. */
static void test_taking_all_agrees_with_taking_each(void)
{
	enum {
		ROWS = 600,
		COLUMNS = 30
	};
	g_autoptr(gsl_rng) random = cp_random_new(1, 0);
	g_autoptr(cp_matrix) columns = draw_matrix(random, COLUMNS + 2, ROWS);
	const double *target = cp_matrix_row(columns, COLUMNS);
	g_autoptr(cp_fit) all = cp_fit_new(target, target + ROWS, ROWS);
	g_autoptr(cp_fit) each = cp_fit_new(target, target + ROWS, ROWS);

	for (size_t row = 0; row < ROWS; row++) {
		cp_matrix_row(columns, 9)[row] = columns->cells[row] + columns->cells[ROWS + row];
		cp_matrix_row(columns, 20)[row] =
			cp_matrix_row(columns, 20)[row] * 1e-4 + cp_matrix_row(columns, 2)[row];
	}
	for (size_t column = 0; column < COLUMNS; column++) {
		cp_fit_offer(all, cp_matrix_row(columns, column));
		cp_fit_take(each, cp_fit_offer(each, cp_matrix_row(columns, column)));
	}
	cp_fit_take_all(all, FALSE);
	for (size_t column = 0; column < COLUMNS; column++) {
		const double slope = cp_fit_slope(each, column);

		g_assert_cmpint(cp_fit_has(all, column), ==, column != 9);
		g_assert_cmpfloat_with_epsilon(cp_fit_slope(all, column), slope,
					       1e-6 * (1 + fabs(slope)));
	}
}

static void test_order_statistics_agree_with_gsl(void)
{
	g_autoptr(gsl_rng) random = cp_random_new(1, 0);

	for (size_t count = 1; count < 60; count++) {
		g_autofree double *values = g_new(double, count);
		g_autofree double *sorted = g_new(double, count);
		g_autofree size_t *order = NULL;

		for (size_t index = 0; index < count; index++) {
			sorted[index] = values[index] = (double)gsl_rng_uniform_int(random, 20);
		}
		gsl_sort(sorted, 1, count);
		order = cp_sort_order(values, count);
		for (size_t rank = 0; rank < count; rank++) {
			g_assert_cmpfloat(values[order[rank]], ==, sorted[rank]);
			g_assert_true(rank == 0 || sorted[rank - 1] < sorted[rank] ||
				      order[rank - 1] < order[rank]);
		}
		for (size_t tenths = 0; tenths <= 10; tenths++) {
			g_assert_cmpfloat_with_epsilon(cp_quantile(values, count, tenths / 10.0),
						       gsl_stats_quantile_from_sorted_data(
							       sorted, 1, count, tenths / 10.0),
						       1e-12);
		}
	}
}

static void test_trees_predict_many_rows_as_they_do_one(void)
{
	g_autoptr(gsl_rng) random = cp_random_new(1, 0);
	g_autoptr(cp_design) design = draw_design(random, 531);
	g_autofree double *target = draw_target(random, design);
	g_autoptr(cp_regressor) trees =
		cp_regressor_fit(CP_REGRESSOR_BOOSTED_TREES, design, target, 1);
	g_autofree double *all = cp_regressor_predict(trees, design);

	for (size_t row = 0; row < cp_design_row_count(design); row++) {
		g_autoptr(cp_design) point = cp_design_select_rows(design, &row, 1);
		g_autofree double *own = cp_regressor_predict(trees, point);

		g_assert_cmpfloat(all[row], ==, *own);
	}
}

/* Only a sample of so many distinct rows is learnt from, but a level in 12 of them loses none. */
static void test_sampled_process_knows_its_error(void)
{
	const size_t count = 120000;
	const size_t rare_count = 12;
	g_autoptr(gsl_rng) random = cp_random_new(4, 0);
	g_autoptr(cp_design) design = cp_design_new(count);
	g_autofree double *target = g_new(double, count);
	g_autofree double *sizes = g_new(double, count);
	g_autofree int *is_rare = g_new(int, count);
	g_autoptr(cp_process) tuned = NULL;
	g_autoptr(cp_process) open = NULL;
	g_autoptr(cp_design) points = NULL;
	double means[2];
	double variances[2];

	for (size_t row = 0; row < count; row++) {
		sizes[row] = gsl_rng_uniform(random);
		is_rare[row] = row % (count / rare_count) == 777;
		target[row] = sizes[row] + is_rare[row] + gsl_ran_gaussian(random, NOISE);
	}
	cp_design_add_numbers(design, sizes);
	cp_design_add_levels(design, is_rare, 2, FALSE);
	tuned = cp_process_fit(design, target);
	open = cp_process_refit_openly(tuned, design, target, 0);
	points = cp_design_select_rows(design, (size_t[]){0, 777}, 2);
	cp_design_force(points, 0, 0.5);
	cp_process_predict(open, points, means, variances);
	g_assert_cmpfloat_with_epsilon(means[0], 0.5, 3 * sqrt(variances[0]));
	g_assert_cmpfloat(sqrt(variances[0]), >, 0.9 * NOISE / sqrt(21000));
	g_assert_cmpfloat(sqrt(variances[0]), <, NOISE / 40);
	g_assert_cmpfloat_with_epsilon(means[1], 1.5, 3 * sqrt(variances[1]));
	/* A plain sample would hold two of them. */
	g_assert_cmpfloat(sqrt(variances[1]), <, NOISE / sqrt(3));
}

int main(int argc, char **argv)
{
	g_test_init(&argc, &argv, NULL);
	cp_numerics_init();
	g_test_add_func("/models/flexible", test_flexible_models_beat_the_noise);
	g_test_add_func("/models/sparse", test_sparse_process_gains_from_every_row);
	g_test_add_func("/models/least-squares", test_least_squares_is_exact_on_a_plane);
	g_test_add_func("/models/fit/published", test_fit_gives_the_published_figures);
	g_test_add_func("/models/fit/held-out",
			test_held_out_residual_is_that_of_a_fit_without_the_row);
	g_test_add_func("/models/variance", test_process_knows_its_error);
	g_test_add_data_func("/models/drift/exact", GSIZE_TO_POINTER(200),
			     test_process_finds_drift);
	g_test_add_data_func("/models/drift/sparse", GSIZE_TO_POINTER(900),
			     test_process_finds_drift);
	g_test_add_func("/models/stacking", test_stacking_cancels_opposite_errors);
	g_test_add_func("/models/screening", test_screening_finds_many_equal_effects);
	g_test_add_func("/models/decay", test_decay_agrees_with_exp);
	g_test_add_func("/models/one-row", test_one_row_without_features);
	g_test_add_func("/models/inverse", test_inverse_agrees_with_lapack);
	g_test_add_func("/models/names", test_names_multiply_as_if_written_out);
	g_test_add_func("/models/fit/all", test_taking_all_agrees_with_taking_each);
	g_test_add_func("/models/order", test_order_statistics_agree_with_gsl);
	g_test_add_func("/models/trees", test_trees_predict_many_rows_as_they_do_one);
	g_test_add_func("/models/sampled", test_sampled_process_knows_its_error);
	return g_test_run();
}
