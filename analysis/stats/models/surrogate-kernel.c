/* SPDX-License-Identifier: MIT */
#include "analysis/stats/models/surrogate-kernel.h"

#include <math.h>

cp_surrogate_kernel *cp_surrogate_kernel_new(const cp_surrogate_data *data)
{
	cp_surrogate_kernel *kernel = g_new(cp_surrogate_kernel, 1);

	*kernel = (cp_surrogate_kernel){
		.weights = g_new0(double, data->rows->columns),
		.interaction = 1,
		.factor = cp_matrix_new(data->rows->rows, data->rows->rows),
		.coefficients = g_new0(double, data->rows->rows),
	};
	return kernel;
}

void cp_surrogate_kernel_free(void *kernel)
{
	cp_surrogate_kernel *self = kernel;

	g_free(self->weights);
	cp_matrix_free(self->factor);
	g_free(self->coefficients);
	g_free(self);
}

cp_matrix *cp_surrogate_distances(const cp_surrogate_data *data, const double *weights)
{
	const cp_matrix *rows = data->rows;
	cp_matrix *distances = cp_matrix_new(rows->rows, rows->rows);

	for (size_t feature = 0; feature < rows->columns; feature++) {
		for (size_t i = 0; weights[feature] != 0 && i < rows->rows; i++) {
			for (size_t j = 0; j < i; j++) {
				cp_matrix_row(distances, i)[j] +=
					weights[feature] *
					cp_surrogate_gap(data, cp_matrix_row(rows, i)[feature],
							 cp_matrix_row(rows, j)[feature]);
			}
		}
	}
	return distances;
}

static double covariance_at(const cp_surrogate_kernel *kernel, double distance)
{
	return 1 + kernel->total_weight - distance +
	       kernel->interaction * (exp(-CP_SURROGATE_ROUGHNESS * distance) - 1);
}

/* A parabola with mean 0 over each feature, as deep as the feature matters. */
static double bowl_at(const cp_surrogate_data *data, const cp_surrogate_kernel *kernel,
		      const double *point)
{
	double sum = 0;

	for (size_t feature = 0; data->convexity > 0 && feature < data->rows->columns; feature++) {
		const double offset = 2 * point[feature] - 1;

		if (data->has_middle[feature]) {
			sum += sqrt(kernel->weights[feature]) * (offset * offset - 1.0 / 3);
		}
	}
	return data->convexity * sum;
}

/* Rasmussen and Williams, equation 5.8. */
double cp_surrogate_condition(const cp_surrogate_data *data, const cp_matrix *distances,
			      cp_surrogate_kernel *kernel)
{
	const size_t count = data->rows->rows;
	g_autofree double *residuals = g_new(double, count);

	kernel->total_weight = 0;
	for (size_t feature = 0; feature < data->rows->columns; feature++) {
		kernel->total_weight += kernel->weights[feature];
	}
	for (size_t i = 0; i < count; i++) {
		for (size_t j = 0; j <= i; j++) {
			cp_matrix_row(kernel->factor, i)[j] =
				covariance_at(kernel, cp_matrix_row(distances, i)[j]);
		}
		residuals[i] = kernel->coefficients[i] =
			data->residuals[i] - bowl_at(data, kernel, cp_matrix_row(data->rows, i));
	}
	cp_matrix_add_to_diagonal(kernel->factor, kernel->noise);
	cp_cholesky_with_jitter(kernel->factor);
	cp_cholesky_solve(kernel->factor, kernel->coefficients);
	return (cp_dot(kernel->coefficients, residuals, count) +
		cp_cholesky_log_determinant(kernel->factor)) /
	       2;
}

/* A row for each kernel, with the distance of each point to each of the data's rows. */
static cp_matrix *distances_to_rows(const cp_surrogate_data *data, const GPtrArray *kernels,
				    const cp_matrix *points)
{
	const cp_matrix *rows = data->rows;
	g_autoptr(cp_matrix) weights = cp_matrix_new(kernels->len, rows->columns);
	g_autoptr(cp_matrix) gaps = cp_matrix_new(points->rows * rows->rows, rows->columns);

	for (size_t index = 0; index < kernels->len; index++) {
		const cp_surrogate_kernel *kernel = kernels->pdata[index];

		for (size_t feature = 0; feature < rows->columns; feature++) {
			cp_matrix_row(weights, index)[feature] = kernel->weights[feature];
		}
	}
	for (size_t i = 0; i < points->rows; i++) {
		double *gap = cp_matrix_row(gaps, i * rows->rows);

		for (size_t j = 0; j < rows->rows; j++) {
			for (size_t feature = 0; feature < rows->columns; feature++) {
				*gap++ = cp_surrogate_gap(data, cp_matrix_row(points, i)[feature],
							  cp_matrix_row(rows, j)[feature]);
			}
		}
	}
	return cp_matrix_times_transposed(weights, gaps);
}

void cp_surrogate_accumulate(const cp_surrogate_data *data, const GPtrArray *kernels,
			     const cp_matrix *points, double *sums, double *squares)
{
	const size_t count = data->rows->rows;
	g_autoptr(cp_matrix) distances = distances_to_rows(data, kernels, points);
	g_autoptr(cp_matrix) covariance = cp_matrix_new(points->rows, count);
	g_autofree double *means = g_new(double, points->rows);

	for (size_t index = 0; index < kernels->len; index++) {
		const cp_surrogate_kernel *kernel = kernels->pdata[index];

		for (size_t cell = 0; cell < distances->columns; cell++) {
			covariance->cells[cell] =
				covariance_at(kernel, cp_matrix_row(distances, index)[cell]);
		}
		cp_matrix_apply(covariance, kernel->coefficients, means);
		for (size_t row = 0; row < points->rows; row++) {
			means[row] += bowl_at(data, kernel, cp_matrix_row(points, row));
			sums[row] += means[row];
		}
		if (squares) {
			cp_cholesky_whiten_rows(kernel->factor, covariance);
		}
		for (size_t row = 0; squares && row < points->rows; row++) {
			const double *whitened = cp_matrix_row(covariance, row);

			squares[row] += means[row] * means[row] + 1 + kernel->total_weight -
					cp_dot(whitened, whitened, count);
		}
	}
}
