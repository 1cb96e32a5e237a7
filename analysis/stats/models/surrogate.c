/* SPDX-License-Identifier: MIT */
#include "analysis/stats/models/surrogate.h"

#include <math.h>

#include "analysis/stats/matrix.h"
#include "analysis/stats/minimize.h"
#include "analysis/stats/summary.h"

/*
 * With each feature's distance d from 0 to 1, and weights w that sum to about 1, the covariance is
 *
 *   sum w (1 - d) + exp(-ROUGHNESS sum w d)
 *
 * for the features' own effects and their interactions. The logarithms of the weights and of the
 * noise have normal priors.
 */
#define ROUGHNESS 3
/* Half of a smooth response is forgotten at the square root of this distance (Cauchy's kernel). */
#define SQUARED_REACH 0.25
#define MAX_EVALUATIONS 15
#define ROWS_PER_BATCH 512

/* Puts a feature's values between 0 and 1, or for levels in no order, at least 1 apart. */
typedef struct {
	double start;
	double width;
	gboolean is_logarithmic;
} axis;

struct cp_surrogate {
	cp_surrogate_prior prior;
	size_t feature_count;
	axis *axes;
	cp_matrix *rows;
	double prior_mean;
	double *residuals;
	double *weights;
	double total_weight;
	double noise;
	cp_matrix *factor;
	/* The covariance's inverse times the residuals. */
	double *coefficients;
};

static double position(const axis *line, double value)
{
	return ((line->is_logarithmic ? log(fmax(value, G_MINDOUBLE)) : value) - line->start) /
	       line->width;
}

static axis axis_for(const cp_design *design, size_t feature)
{
	const double least =
		cp_quantile(cp_design_values(design, feature), cp_design_row_count(design), 0);
	const double most =
		cp_quantile(cp_design_values(design, feature), cp_design_row_count(design), 1);
	axis line = {.width = 1};

	if (cp_design_kind(design, feature) == CP_FEATURE_ORDERED) {
		line.width = MAX(cp_design_level_count(design, feature), 2) - 1;
	} else if (cp_design_kind(design, feature) == CP_FEATURE_NUMBER && most > least) {
		line.is_logarithmic = least > 0;
		line.start = position(&line, least);
		line.width = position(&line, most);
	}
	return line;
}

static cp_matrix *place(const cp_surrogate *surrogate, const cp_design *design)
{
	cp_matrix *points = cp_matrix_new(cp_design_row_count(design), surrogate->feature_count);

	for (size_t feature = 0; feature < points->columns; feature++) {
		const gboolean is_nominal = cp_design_kind(design, feature) == CP_FEATURE_NOMINAL;

		for (size_t row = 0; row < points->rows; row++) {
			const double value = position(&surrogate->axes[feature],
						      cp_design_values(design, feature)[row]);

			cp_matrix_row(points, row)[feature] =
				is_nominal ? value : CLAMP(value, 0, 1);
		}
	}
	return points;
}

static double gap(const cp_surrogate *surrogate, double left, double right)
{
	const double size = fabs(left - right);

	if (size >= 1 || size == 0 || surrogate->prior.smoothness == 0) {
		return size < 1 ? size : 1;
	}
	return size +
	       surrogate->prior.smoothness *
		       ((1 + SQUARED_REACH) * size * size / (SQUARED_REACH + size * size) - size);
}

static double distance(const cp_surrogate *surrogate, const double *left, const double *right)
{
	double sum = 0;

	for (size_t feature = 0; feature < surrogate->feature_count; feature++) {
		sum += surrogate->weights[feature] * gap(surrogate, left[feature], right[feature]);
	}
	return sum;
}

static cp_matrix *covariance_with_rows(const cp_surrogate *surrogate, const cp_matrix *points)
{
	cp_matrix *covariance = cp_matrix_new(points->rows, surrogate->rows->rows);

	for (size_t i = 0; i < covariance->rows; i++) {
		for (size_t j = 0; j < covariance->columns; j++) {
			const double apart = distance(surrogate, cp_matrix_row(points, i),
						      cp_matrix_row(surrogate->rows, j));

			cp_matrix_row(covariance, i)[j] =
				surrogate->total_weight - apart + exp(-ROUGHNESS * apart);
		}
	}
	return covariance;
}

/* The parameters are standard scores: one for each weight, then one for the noise. */
static void condition(cp_surrogate *surrogate, const double *parameters)
{
	surrogate->total_weight = 0;
	for (size_t feature = 0; feature < surrogate->feature_count; feature++) {
		surrogate->weights[feature] =
			exp(surrogate->prior.weight_spread * CLAMP(parameters[feature], -10, 10)) /
			surrogate->feature_count;
		surrogate->total_weight += surrogate->weights[feature];
	}
	surrogate->noise = surrogate->prior.usual_noise *
			   exp(surrogate->prior.noise_spread *
			       CLAMP(parameters[surrogate->feature_count], -10, 10));
	cp_matrix_free(surrogate->factor);
	surrogate->factor = covariance_with_rows(surrogate, surrogate->rows);
	cp_matrix_add_to_diagonal(surrogate->factor, surrogate->noise);
	cp_cholesky_with_jitter(surrogate->factor);
	g_free(surrogate->coefficients);
	surrogate->coefficients =
		g_memdup2(surrogate->residuals, surrogate->rows->rows * sizeof(double));
	cp_cholesky_solve(surrogate->factor, surrogate->coefficients);
}

static void add_pair_slopes(const cp_surrogate *surrogate, size_t i, size_t j, double sensitivity,
			    double *gradient)
{
	const double *left = cp_matrix_row(surrogate->rows, i);
	const double *right = cp_matrix_row(surrogate->rows, j);
	const double steepness = 1 + ROUGHNESS * exp(-ROUGHNESS * distance(surrogate, left, right));

	for (size_t feature = 0; feature < surrogate->feature_count; feature++) {
		gradient[feature] +=
			sensitivity * surrogate->weights[feature] *
			(1 - steepness * gap(surrogate, left[feature], right[feature]));
	}
}

/* Rasmussen and Williams, equations 5.8 and 5.9, and the priors. */
static double negative_log_posterior(const double *parameters, double *gradient, void *data)
{
	cp_surrogate *surrogate = data;
	const size_t count = surrogate->rows->rows;
	const size_t last = surrogate->feature_count;
	double loss;

	condition(surrogate, parameters);
	loss = (cp_dot(surrogate->coefficients, surrogate->residuals, count) +
		cp_cholesky_log_determinant(surrogate->factor) +
		cp_dot(parameters, parameters, last + 1)) /
	       2;
	cp_cholesky_invert(surrogate->factor);
	for (size_t index = 0; index <= last; index++) {
		gradient[index] = parameters[index];
	}
	for (size_t i = 0; i < count; i++) {
		for (size_t j = 0; j <= i; j++) {
			const double sensitivity =
				(cp_matrix_row(surrogate->factor, i)[j] -
				 surrogate->coefficients[i] * surrogate->coefficients[j]) /
				(i == j ? 2 : 1);

			add_pair_slopes(surrogate, i, j,
					surrogate->prior.weight_spread * sensitivity, gradient);
			gradient[last] += i == j ? surrogate->prior.noise_spread * sensitivity *
							   surrogate->noise
						 : 0;
		}
	}
	return loss;
}

cp_surrogate *cp_surrogate_fit(const cp_design *design, const double *scores,
			       const cp_surrogate_prior *prior)
{
	const size_t count = cp_design_row_count(design);
	const size_t feature_count = cp_design_feature_count(design);
	g_autofree double *parameters = g_new0(double, feature_count + 1);
	cp_surrogate *surrogate = g_new0(cp_surrogate, 1);
	const cp_minimization tuning = {
		.objective = negative_log_posterior,
		.data = surrogate,
		.dimension = feature_count + 1,
		.max_evaluations = MAX_EVALUATIONS,
		.tolerance = 1e-4,
	};

	surrogate->prior = *prior;
	surrogate->feature_count = feature_count;
	surrogate->axes = g_new(axis, feature_count);
	for (size_t feature = 0; feature < feature_count; feature++) {
		surrogate->axes[feature] = axis_for(design, feature);
	}
	surrogate->rows = place(surrogate, design);
	surrogate->weights = g_new(double, feature_count);
	surrogate->prior_mean = cp_quantile(scores, count, prior->hope);
	surrogate->residuals = g_new(double, count);
	for (size_t row = 0; row < count; row++) {
		surrogate->residuals[row] = scores[row] - surrogate->prior_mean;
	}
	cp_minimize(&tuning, parameters);
	condition(surrogate, parameters);
	return surrogate;
}

void cp_surrogate_free(cp_surrogate *surrogate)
{
	if (surrogate) {
		cp_matrix_free(surrogate->rows);
		cp_matrix_free(surrogate->factor);
		g_free(surrogate->axes);
		g_free(surrogate->residuals);
		g_free(surrogate->weights);
		g_free(surrogate->coefficients);
		g_free(surrogate);
	}
}

static void predict_batch(const cp_surrogate *surrogate, const cp_matrix *points, double *means,
			  double *variances)
{
	g_autoptr(cp_matrix) covariance = covariance_with_rows(surrogate, points);

	cp_matrix_apply(covariance, surrogate->coefficients, means);
	for (size_t row = 0; row < points->rows; row++) {
		means[row] += surrogate->prior_mean;
	}
	if (!variances) {
		return;
	}
	cp_cholesky_whiten_rows(surrogate->factor, covariance);
	for (size_t row = 0; row < points->rows; row++) {
		const double *whitened = cp_matrix_row(covariance, row);

		variances[row] = fmax(surrogate->total_weight + 1 -
					      cp_dot(whitened, whitened, covariance->columns),
				      0);
	}
}

void cp_surrogate_predict(const cp_surrogate *surrogate, const cp_design *points, double *means,
			  double *variances)
{
	g_autoptr(cp_matrix) placed = place(surrogate, points);

	for (size_t first = 0; first < placed->rows; first += ROWS_PER_BATCH) {
		g_autoptr(cp_matrix) batch =
			cp_matrix_slice(placed, first, MIN(ROWS_PER_BATCH, placed->rows - first));

		predict_batch(surrogate, batch, means + first,
			      variances ? variances + first : NULL);
	}
}
