/* SPDX-License-Identifier: MIT */
#include "analysis/stats/models/surrogate.h"

#include <math.h>

#include "analysis/stats/minimize.h"
#include "analysis/stats/models/surrogate-sampler.h"
#include "analysis/stats/summary.h"

/* For recorded windows, the logarithms of the weights and of the noise have normal priors. */
#define PRIOR_SPREAD 0.7
#define USUAL_NOISE 0.02
#define MAX_EVALUATIONS 15
/* For trials alone. Most responses to a setting are curves, with diminishing returns or a valley.
 */
#define SMOOTHNESS 0.85
#define CONVEXITY 1
#define HOPE 0.1
/* So many gaps fit in the processor's cache. */
#define GAPS_PER_BATCH 30000
#define LEAST_POINTS_PER_BATCH 16

/* Puts a feature's values between 0 and 1, or for levels in no order, at least 1 apart. */
typedef struct {
	double start;
	double width;
	gboolean is_logarithmic;
} axis;

struct cp_surrogate {
	axis *axes;
	cp_surrogate_data data;
	double prior_mean;
	/* Of cp_surrogate_kernel. Predictions are averaged over them. */
	GPtrArray *kernels;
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
	cp_matrix *points =
		cp_matrix_new(cp_design_row_count(design), cp_design_feature_count(design));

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

/* It expects of what it has not seen the quantile `hope` of the scores. */
static cp_surrogate *surrogate_new(const cp_design *design, const double *scores, double hope)
{
	const size_t count = cp_design_row_count(design);
	const size_t feature_count = cp_design_feature_count(design);
	cp_surrogate *surrogate = g_new0(cp_surrogate, 1);

	surrogate->axes = g_new(axis, feature_count);
	surrogate->data.has_middle = g_new(gboolean, feature_count);
	for (size_t feature = 0; feature < feature_count; feature++) {
		surrogate->axes[feature] = axis_for(design, feature);
		surrogate->data.has_middle[feature] =
			cp_design_kind(design, feature) != CP_FEATURE_NOMINAL;
	}
	surrogate->data.rows = place(surrogate, design);
	surrogate->prior_mean = cp_quantile(scores, count, hope);
	surrogate->data.residuals = g_new(double, count);
	for (size_t row = 0; row < count; row++) {
		surrogate->data.residuals[row] = scores[row] - surrogate->prior_mean;
	}
	return surrogate;
}

/* The parameters are standard scores: one for each weight, then one for the noise. */
static cp_matrix *set_kernel(const cp_surrogate *surrogate, const double *parameters,
			     double *misfit)
{
	const size_t feature_count = surrogate->data.rows->columns;
	cp_surrogate_kernel *kernel = surrogate->kernels->pdata[0];
	cp_matrix *distances;

	for (size_t feature = 0; feature < feature_count; feature++) {
		kernel->weights[feature] =
			exp(PRIOR_SPREAD * CLAMP(parameters[feature], -10, 10)) / feature_count;
	}
	kernel->noise = USUAL_NOISE * exp(PRIOR_SPREAD * CLAMP(parameters[feature_count], -10, 10));
	distances = cp_surrogate_distances(&surrogate->data, kernel->weights);
	*misfit = cp_surrogate_condition(&surrogate->data, distances, kernel);
	return distances;
}

/* Rasmussen and Williams, equation 5.9, and the priors. */
static double negative_log_posterior(const double *parameters, double *gradient, void *data)
{
	const cp_surrogate *surrogate = data;
	const cp_matrix *rows = surrogate->data.rows;
	const size_t last = rows->columns;
	const cp_surrogate_kernel *kernel = surrogate->kernels->pdata[0];
	double misfit;
	g_autoptr(cp_matrix) distances = set_kernel(surrogate, parameters, &misfit);

	cp_cholesky_invert(kernel->factor);
	for (size_t index = 0; index <= last; index++) {
		gradient[index] = parameters[index];
	}
	for (size_t i = 0; i < rows->rows; i++) {
		for (size_t j = 0; j <= i; j++) {
			const double sensitivity =
				PRIOR_SPREAD *
				(cp_matrix_row(kernel->factor, i)[j] -
				 kernel->coefficients[i] * kernel->coefficients[j]) /
				(i == j ? 2 : 1);
			const double steepness =
				1 + CP_SURROGATE_ROUGHNESS * exp(-CP_SURROGATE_ROUGHNESS *
								 cp_matrix_row(distances, i)[j]);

			for (size_t feature = 0; feature < last; feature++) {
				const double gap = cp_surrogate_gap(
					&surrogate->data, cp_matrix_row(rows, i)[feature],
					cp_matrix_row(rows, j)[feature]);

				gradient[feature] += sensitivity * kernel->weights[feature] *
						     (1 - steepness * gap);
			}
			gradient[last] += i == j ? sensitivity * kernel->noise : 0;
		}
	}
	return misfit + cp_dot(parameters, parameters, last + 1) / 2;
}

cp_surrogate *cp_surrogate_fit(const cp_design *design, const double *scores)
{
	cp_surrogate *surrogate = surrogate_new(design, scores, 0);
	const cp_minimization tuning = {
		.objective = negative_log_posterior,
		.data = surrogate,
		.dimension = cp_design_feature_count(design) + 1,
		.max_evaluations = MAX_EVALUATIONS,
		.tolerance = 1e-4,
	};
	g_autofree double *parameters = g_new0(double, tuning.dimension);

	surrogate->kernels = g_ptr_array_new_with_free_func(cp_surrogate_kernel_free);
	g_ptr_array_add(surrogate->kernels, cp_surrogate_kernel_new(&surrogate->data));
	cp_minimize(&tuning, parameters);
	cp_matrix_free(set_kernel(surrogate, parameters, &(double){0}));
	return surrogate;
}

cp_surrogate *cp_surrogate_sample(const cp_design *design, const double *scores, gsl_rng *random)
{
	cp_surrogate *surrogate = surrogate_new(design, scores, HOPE);

	surrogate->data.smoothness = SMOOTHNESS;
	surrogate->data.convexity = CONVEXITY;
	surrogate->kernels = cp_surrogate_draw_kernels(&surrogate->data, random);
	return surrogate;
}

void cp_surrogate_free(cp_surrogate *surrogate)
{
	if (surrogate) {
		g_ptr_array_unref(surrogate->kernels);
		cp_matrix_free(surrogate->data.rows);
		g_free(surrogate->data.residuals);
		g_free(surrogate->data.has_middle);
		g_free(surrogate->axes);
		g_free(surrogate);
	}
}

void cp_surrogate_predict(const cp_surrogate *surrogate, const cp_design *points, double *means,
			  double *variances)
{
	const cp_matrix *rows = surrogate->data.rows;
	const size_t batch_size =
		MAX(GAPS_PER_BATCH / (rows->rows * rows->columns), LEAST_POINTS_PER_BATCH);
	g_autoptr(cp_matrix) placed = place(surrogate, points);
	g_autofree double *sums = g_new0(double, placed->rows);
	g_autofree double *squares = g_new0(double, placed->rows);

	for (size_t first = 0; first < placed->rows; first += batch_size) {
		g_autoptr(cp_matrix) batch =
			cp_matrix_slice(placed, first, MIN(batch_size, placed->rows - first));

		cp_surrogate_accumulate(&surrogate->data, surrogate->kernels, batch, sums + first,
					variances ? squares + first : NULL);
	}
	for (size_t row = 0; row < placed->rows; row++) {
		const double mean = sums[row] / surrogate->kernels->len;

		means[row] = surrogate->prior_mean + mean;
		if (variances) {
			variances[row] =
				fmax(squares[row] / surrogate->kernels->len - mean * mean, 0);
		}
	}
}
