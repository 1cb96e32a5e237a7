/* SPDX-License-Identifier: MIT */
#include "analysis/stats/models/tuning.h"

#include <gsl/gsl_cblas.h>
#include <math.h>
#include <string.h>

#include "analysis/stats/inverse.h"
#include "analysis/stats/minimize.h"
#include "analysis/stats/vectors.h"

#define MAX_BLOCK_ROWS 320
#define MAX_BLOCKS 4
/* Blocks are dealt short stretches of rows, so each sees neighbours as well as the whole span. */
#define STRETCH_ROWS 8
#define MAX_EVALUATIONS 60
/* Parameters stay within this many standard deviations of their prior. */
#define REACH 6
/* Noise slopes get that reach again for so many rows: in a short table, large ones hide misfit. */
#define ROWS_PER_REACH 250.0

/* Each is a logarithm with a normal prior, but for the noise slopes, which are not logarithms. */
typedef enum {
	AMPLITUDE,
	FEATURE_RELEVANCE,
	COLUMN_RELEVANCE,
	ADDITIVE,
	NOISE,
	NOISE_SLOPE,
	DRIFT_VARIANCE,
	DRIFT_LENGTH,
	GROUP_VARIANCE,
	PARAMETER_KINDS,
} parameter_kind;

typedef struct {
	size_t count;
	double mean;
	double spread;
	size_t offset;
} parameter_family;

typedef struct {
	cp_encoded *points;
	cp_row_ties ties;
	/* The time between each pair of rows; NULL without times. */
	cp_matrix *lags;
	double *target;
} row_block;

/* The minimiser moves standard scores: a parameter is mean + spread * score. */
typedef struct {
	const cp_encoding *encoding;
	parameter_family families[PARAMETER_KINDS];
	size_t parameter_count;
	row_block blocks[MAX_BLOCKS];
	size_t block_count;
} tuner;

static void declare_parameters(tuner *tune, size_t row_count)
{
	const size_t features = cp_encoding_feature_count(tune->encoding);
	const size_t columns = cp_encoding_column_count(tune->encoding);
	/* The more features there are, the fewer of them are expected to interact. */
	const double crowding = log(fmax(features / 10.0, 1));
	const parameter_family families[PARAMETER_KINDS] = {
		[AMPLITUDE] = {.count = 1, .mean = 0, .spread = 2},
		[FEATURE_RELEVANCE] = {.count = features, .mean = -3 - crowding, .spread = 2.5},
		[COLUMN_RELEVANCE] = {.count = columns, .mean = 0, .spread = 1},
		[ADDITIVE] = {.count = features, .mean = -4, .spread = 2},
		[NOISE] = {.count = 1, .mean = -3, .spread = 2.5},
		[NOISE_SLOPE] = {.count = columns, .mean = 0, .spread = CP_NOISE_SLOPE_SPREAD},
		[DRIFT_VARIANCE] = {.count = 1, .mean = -4, .spread = 2.5},
		[DRIFT_LENGTH] = {.count = 1, .mean = log(1 + row_count / 8.0), .spread = 1},
		[GROUP_VARIANCE] = {.count = 1, .mean = -4, .spread = 2.5},
	};

	for (size_t kind = 0; kind < PARAMETER_KINDS; kind++) {
		tune->families[kind] = families[kind];
		tune->families[kind].offset = tune->parameter_count;
		tune->parameter_count += families[kind].count;
	}
}

static cp_matrix *measure_lags(const double *times, size_t count)
{
	cp_matrix *lags = cp_matrix_new(count, count);

	for (size_t i = 0; i < count; i++) {
		for (size_t j = 0; j < i; j++) {
			cp_matrix_row(lags, i)[j] = fabs(times[i] - times[j]);
		}
	}
	return lags;
}

static void deal_blocks(tuner *tune, const cp_design *design, const double *target)
{
	const size_t row_count = cp_design_row_count(design);
	const size_t hands = (row_count + MAX_BLOCK_ROWS - 1) / MAX_BLOCK_ROWS;
	g_autofree size_t *rows = g_new(size_t, row_count);

	tune->block_count = MIN(hands, MAX_BLOCKS);
	for (size_t index = 0; index < tune->block_count; index++) {
		row_block *block = &tune->blocks[index];
		const size_t hand = index * hands / tune->block_count;
		g_autoptr(cp_design) dealt = NULL;
		size_t count = 0;

		block->target = g_new(double, row_count / hands + STRETCH_ROWS + 1);
		for (size_t first = hand * STRETCH_ROWS; first < row_count;
		     first += hands * STRETCH_ROWS) {
			for (size_t row = first; row < MIN(first + STRETCH_ROWS, row_count);
			     row++) {
				block->target[count] = target[row];
				rows[count++] = row;
			}
		}
		dealt = cp_design_select_rows(design, rows, count);
		block->points = cp_encoded_new(tune->encoding, dealt);
		block->ties = cp_row_ties_of(dealt);
		block->lags = block->ties.times ? measure_lags(block->ties.times, count) : NULL;
	}
}

static double parameter(const tuner *tune, const double *scores, parameter_kind kind, size_t index)
{
	const parameter_family *family = &tune->families[kind];

	return family->mean + family->spread * scores[family->offset + index];
}

static cp_kernel *kernel_at(const tuner *tune, const double *scores)
{
	const cp_row_ties *ties = &tune->blocks[0].ties;
	cp_kernel *kernel = cp_kernel_new(cp_encoding_column_count(tune->encoding));

	kernel->amplitude = exp(parameter(tune, scores, AMPLITUDE, 0));
	kernel->noise_variance = exp(parameter(tune, scores, NOISE, 0));
	kernel->drift_length = exp(parameter(tune, scores, DRIFT_LENGTH, 0));
	if (ties->times) {
		kernel->drift_variance = exp(parameter(tune, scores, DRIFT_VARIANCE, 0));
	}
	if (ties->earlier_in_group) {
		kernel->group_variance = exp(parameter(tune, scores, GROUP_VARIANCE, 0));
	}
	for (size_t column = 0; column < kernel->column_count; column++) {
		const size_t feature = cp_encoding_feature(tune->encoding, column);

		kernel->relevance[column] =
			exp(parameter(tune, scores, FEATURE_RELEVANCE, feature) +
			    parameter(tune, scores, COLUMN_RELEVANCE, column));
		kernel->additive[column] = exp(parameter(tune, scores, ADDITIVE, feature));
		kernel->noise_slope[column] = parameter(tune, scores, NOISE_SLOPE, column);
	}
	return kernel;
}

/*
 * One block's share of the gradient. With a = K^-1 y, the derivative of the negative log likelihood
 * is the sum of (K^-1 - a a') / 2 times the derivative of K, cell by cell. Both are symmetric, so
 * the sensitivity has K^-1 - a a' below its diagonal, half of that on it, and zeros above.
 */
typedef struct {
	const tuner *tune;
	const cp_kernel *kernel;
	const row_block *block;
	cp_matrix *sensitivity;
	double *gradient;
} gradient_pass;

static void add_slope(const gradient_pass *pass, parameter_kind kind, size_t index, double slope)
{
	const parameter_family *family = &pass->tune->families[kind];

	pass->gradient[family->offset + index] += family->spread * slope;
}

/* Overwrites the sensitivity. */
static void differentiate_signal(const gradient_pass *pass, const cp_matrix *interactions)
{
	const cp_encoded *points = pass->block->points;
	g_autofree double *main_forms = cp_encoded_quadratic_forms(points, pass->sensitivity);
	g_autofree double *product_forms = NULL;
	g_autofree double *margins = NULL;
	g_autofree double *squares = NULL;

	for (size_t row = 0; row < points->rows; row++) {
		double *cells = cp_matrix_row(pass->sensitivity, row);

		cp_multiply(cells, cp_matrix_row(interactions, row), row + 1, cells);
	}
	product_forms = cp_encoded_quadratic_forms(points, pass->sensitivity);
	margins = cp_matrix_margins(pass->sensitivity);
	squares = cp_encoded_sums_of_squares(points, margins);
	for (size_t row = 0; row < points->rows; row++) {
		add_slope(pass, AMPLITUDE, 0, margins[row] / 2);
	}
	for (size_t column = 0; column < pass->kernel->column_count; column++) {
		const size_t feature = cp_encoding_feature(pass->tune->encoding, column);
		const double slope = pass->kernel->relevance[column] *
				     (2 * product_forms[column] - squares[column]);

		add_slope(pass, FEATURE_RELEVANCE, feature, slope);
		add_slope(pass, COLUMN_RELEVANCE, column, slope);
		add_slope(pass, ADDITIVE, feature,
			  pass->kernel->additive[column] * main_forms[column]);
	}
}

/* Overwrites `noises`. */
static void differentiate_noise(const gradient_pass *pass, double *noises)
{
	const cp_kernel *kernel = pass->kernel;
	g_autofree double *slopes = NULL;

	for (size_t row = 0; row < pass->sensitivity->rows; row++) {
		noises[row] = (noises[row] - kernel->noise_floor) *
			      cp_matrix_row(pass->sensitivity, row)[row];
		add_slope(pass, NOISE, 0, noises[row]);
	}
	slopes = cp_encoded_sums(pass->block->points, noises);
	for (size_t column = 0; column < kernel->column_count; column++) {
		add_slope(pass, NOISE_SLOPE, column, slopes[column]);
	}
	add_slope(pass, GROUP_VARIANCE, 0,
		  kernel->group_variance *
			  cp_row_ties_sum_in_groups(&pass->block->ties, pass->sensitivity));
}

static void differentiate_drift(const gradient_pass *pass)
{
	const double *times = pass->block->ties.times;
	g_autofree double *drift = g_new(double, pass->sensitivity->rows);
	double by_variance = 0;
	double by_lag = 0;

	for (size_t row = 0; row < pass->sensitivity->rows; row++) {
		const double *cells = cp_matrix_row(pass->sensitivity, row);

		cp_kernel_drift(pass->kernel, times[row], times, row + 1, drift);
		by_variance += cp_dot(drift, cells, row + 1);
		cp_multiply(drift, cp_matrix_row(pass->block->lags, row), row, drift);
		by_lag += cp_dot(drift, cells, row);
	}
	add_slope(pass, DRIFT_VARIANCE, 0, by_variance);
	add_slope(pass, DRIFT_LENGTH, 0, by_lag / pass->kernel->drift_length);
}

/* Returns the negative log likelihood, and turns the covariance into the sensitivity. */
static double solve_block(cp_matrix *covariance, const double *target)
{
	const size_t count = covariance->rows;
	g_autofree double *weights = g_memdup2(target, count * sizeof(double));
	const double log_determinant = cp_invert_lower(covariance, weights);

	for (size_t row = 0; row < count; row++) {
		double *cells = cp_matrix_row(covariance, row);

		cblas_daxpy(row + 1, -weights[row], weights, 1, cells, 1);
		cells[row] /= 2;
		memset(cells + row + 1, 0, (count - row - 1) * sizeof(double));
	}
	return (cp_dot(weights, target, count) + log_determinant) / 2;
}

static double block_loss(const tuner *tune, const cp_kernel *kernel, const row_block *block,
			 double *gradient)
{
	const cp_encoded *points = block->points;
	g_autoptr(cp_matrix) interactions = cp_kernel_interactions(kernel, points, points);
	g_autoptr(cp_matrix) covariance = cp_matrix_copy(interactions);
	g_autofree double *noises = cp_kernel_noises(kernel, points);
	const gradient_pass pass = {tune, kernel, block, covariance, gradient};
	double loss;

	cp_kernel_add_main_effects(kernel, points, points, covariance);
	cp_kernel_add_noise(kernel, &block->ties, noises, covariance);
	loss = solve_block(covariance, block->target);
	if (!isfinite(loss)) {
		/* A finite wall, which the line search can back away from. */
		return 1e12;
	}
	differentiate_noise(&pass, noises);
	if (block->lags) {
		differentiate_drift(&pass);
	}
	differentiate_signal(&pass, interactions);
	return loss;
}

static double negative_log_posterior(const double *scores, double *gradient, void *data)
{
	const tuner *tune = data;
	g_autoptr(cp_kernel) kernel = kernel_at(tune, scores);
	double loss = cp_dot(scores, scores, tune->parameter_count) / 2;

	for (size_t index = 0; index < tune->parameter_count; index++) {
		gradient[index] = scores[index];
	}
	for (size_t index = 0; index < tune->block_count; index++) {
		loss += block_loss(tune, kernel, &tune->blocks[index], gradient);
	}
	return loss;
}

static double *find_best_scores(tuner *tune, size_t row_count)
{
	double *scores = g_new0(double, tune->parameter_count);
	g_autofree double *lower = g_new(double, tune->parameter_count);
	g_autofree double *upper = g_new(double, tune->parameter_count);
	const cp_minimization problem = {
		.objective = negative_log_posterior,
		.data = tune,
		.dimension = tune->parameter_count,
		.lower = lower,
		.upper = upper,
		.max_evaluations = MAX_EVALUATIONS,
		.tolerance = 1e-4,
	};

	for (size_t index = 0; index < tune->parameter_count; index++) {
		const parameter_family *slopes = &tune->families[NOISE_SLOPE];
		const gboolean is_slope =
			index >= slopes->offset && index < slopes->offset + slopes->count;

		upper[index] = REACH * (is_slope ? fmax(row_count / ROWS_PER_REACH, 1) : 1);
		lower[index] = -upper[index];
	}
	/* With every coordinate boxed, L-BFGS-B would take a whole first step into a corner. */
	lower[tune->families[AMPLITUDE].offset] = -INFINITY;
	cp_minimize(&problem, scores);
	return scores;
}

cp_kernel *cp_kernel_tune(const cp_encoding *encoding, const cp_design *design,
			  const double *target)
{
	tuner tune = {.encoding = encoding};
	g_autofree double *scores = NULL;
	cp_kernel *kernel;

	declare_parameters(&tune, cp_design_row_count(design));
	deal_blocks(&tune, design, target);
	scores = find_best_scores(&tune, cp_design_row_count(design));
	kernel = kernel_at(&tune, scores);
	for (size_t index = 0; index < tune.block_count; index++) {
		cp_encoded_free(tune.blocks[index].points);
		cp_row_ties_clear(&tune.blocks[index].ties);
		cp_matrix_free(tune.blocks[index].lags);
		g_free(tune.blocks[index].target);
	}
	return kernel;
}
