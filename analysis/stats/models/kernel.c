/* SPDX-License-Identifier: MIT */
#include "analysis/stats/models/kernel.h"

#include <gsl/gsl_cblas.h>
#include <math.h>

#include "analysis/stats/vectors.h"

/* No measurement is taken for exact, which also keeps every covariance well conditioned. */
#define LEAST_NOISE_VARIANCE 1e-6
#define ROWS_PER_BATCH 128

cp_kernel *cp_kernel_new(size_t column_count)
{
	cp_kernel *kernel = g_new0(cp_kernel, 1);

	kernel->column_count = column_count;
	kernel->noise_floor = LEAST_NOISE_VARIANCE;
	kernel->relevance = g_new0(double, column_count);
	kernel->additive = g_new0(double, column_count);
	kernel->noise_slope = g_new0(double, column_count);
	return kernel;
}

cp_kernel *cp_kernel_copy(const cp_kernel *kernel)
{
	const size_t size = kernel->column_count * sizeof(double);
	cp_kernel *copy = g_memdup2(kernel, sizeof(*kernel));

	copy->relevance = g_memdup2(kernel->relevance, size);
	copy->additive = g_memdup2(kernel->additive, size);
	copy->noise_slope = g_memdup2(kernel->noise_slope, size);
	return copy;
}

void cp_kernel_free(cp_kernel *kernel)
{
	if (kernel) {
		g_free(kernel->relevance);
		g_free(kernel->additive);
		g_free(kernel->noise_slope);
		g_free(kernel);
	}
}

cp_matrix *cp_kernel_interactions(const cp_kernel *kernel, const cp_encoded *left,
				  const cp_encoded *right)
{
	const cp_decay_curve curve = {.scale = kernel->amplitude, .rate = 1};
	cp_matrix *result = cp_encoded_distances(left, right, kernel->relevance);

	for (size_t row = 0; row < left->rows; row++) {
		double *cells = cp_matrix_row(result, row);

		cp_decay(&curve, cells, left == right ? row + 1 : right->rows, cells);
	}
	return result;
}

void cp_kernel_add_main_effects(const cp_kernel *kernel, const cp_encoded *left,
				const cp_encoded *right, cp_matrix *covariance)
{
	cp_encoded_add_products(left, right, kernel->additive, 1, covariance);
}

cp_matrix *cp_kernel_signal(const cp_kernel *kernel, const cp_encoded *left,
			    const cp_encoded *right)
{
	cp_matrix *covariance = cp_kernel_interactions(kernel, left, right);

	cp_kernel_add_main_effects(kernel, left, right, covariance);
	return covariance;
}

static double sum_of(const double *values, size_t count)
{
	double sum = 0;

	for (size_t index = 0; index < count; index++) {
		sum += values[index];
	}
	return sum;
}

void cp_kernel_apply(const cp_kernel *kernel, const cp_encoded *left, const cp_encoded *right,
		     const double *weights, double *result)
{
	const double intercept = sum_of(weights, right->rows);
	g_autofree double *slopes = cp_encoded_sums(right, weights);
	g_autofree double *main_effects = NULL;

	for (size_t first = 0; first < left->rows; first += ROWS_PER_BATCH) {
		const cp_encoded batch =
			cp_encoded_slice(left, first, MIN(ROWS_PER_BATCH, left->rows - first));
		g_autoptr(cp_matrix) covariance = cp_kernel_interactions(kernel, &batch, right);

		cp_matrix_apply(covariance, weights, result + first);
	}
	cp_multiply(slopes, kernel->additive, kernel->column_count, slopes);
	main_effects = cp_encoded_times(left, slopes);
	for (size_t row = 0; row < left->rows; row++) {
		result[row] += intercept + main_effects[row];
	}
}

double cp_kernel_sum_variance(const cp_kernel *kernel, const cp_encoded *points,
			      const double *weights)
{
	g_autofree double *sums = cp_encoded_sums(points, weights);
	g_autoptr(cp_matrix) lower = cp_kernel_interactions(kernel, points, points);
	double variance = pow(sum_of(weights, points->rows), 2);

	for (size_t column = 0; column < kernel->column_count; column++) {
		variance += kernel->additive[column] * sums[column] * sums[column];
	}
	for (size_t row = 0; row < points->rows; row++) {
		const double *cells = cp_matrix_row(lower, row);

		variance += weights[row] *
			    (2 * cp_dot(cells, weights, row) + cells[row] * weights[row]);
	}
	return variance;
}

double *cp_kernel_own_signals(const cp_kernel *kernel, const cp_encoded *points)
{
	double *signals = cp_encoded_squares_times(points, kernel->additive);

	for (size_t row = 0; row < points->rows; row++) {
		signals[row] += 1 + kernel->amplitude;
	}
	return signals;
}

double *cp_kernel_noises(const cp_kernel *kernel, const cp_encoded *points)
{
	double *noises = cp_encoded_times(points, kernel->noise_slope);

	for (size_t row = 0; row < points->rows; row++) {
		noises[row] = kernel->noise_floor + kernel->noise_variance * exp(noises[row]);
	}
	return noises;
}

void cp_kernel_drift(const cp_kernel *kernel, double time, const double *times, size_t count,
		     double *covariances)
{
	cp_decay(&(cp_decay_curve){kernel->drift_variance, 1 / kernel->drift_length, time}, times,
		 count, covariances);
}

cp_row_ties cp_row_ties_of(const cp_design *design)
{
	const size_t count = cp_design_row_count(design);
	const size_t *times = cp_design_times(design);
	const size_t *groups = cp_design_groups(design);
	g_autoptr(GHashTable) latest = g_hash_table_new(NULL, NULL);
	const cp_row_ties ties = {
		.times = times ? g_new(double, count) : NULL,
		.earlier_in_group = groups ? g_new(size_t, count) : NULL,
	};

	for (size_t row = 0; times && row < count; row++) {
		ties.times[row] = (double)times[row];
	}
	for (size_t row = 0; groups && row < count; row++) {
		const void *earlier = g_hash_table_lookup(latest, GSIZE_TO_POINTER(groups[row]));

		ties.earlier_in_group[row] = earlier ? GPOINTER_TO_SIZE(earlier) - 1 : row;
		g_hash_table_insert(latest, GSIZE_TO_POINTER(groups[row]),
				    GSIZE_TO_POINTER(row + 1));
	}
	return ties;
}

void cp_row_ties_clear(cp_row_ties *ties)
{
	g_free(ties->times);
	g_free(ties->earlier_in_group);
}

void cp_kernel_add_noise(const cp_kernel *kernel, const cp_row_ties *ties, const double *noises,
			 cp_matrix *covariance)
{
	const size_t *earlier = ties->earlier_in_group;
	g_autofree double *drift = g_new(double, covariance->rows);

	for (size_t row = 0; row < covariance->rows; row++) {
		double *cells = cp_matrix_row(covariance, row);

		cells[row] += noises[row] + (earlier ? kernel->group_variance : 0);
		for (size_t other = row; earlier && earlier[other] != other;
		     other = earlier[other]) {
			cells[earlier[other]] += kernel->group_variance;
		}
		if (ties->times) {
			cp_kernel_drift(kernel, ties->times[row], ties->times, row + 1, drift);
			cblas_daxpy(row + 1, 1, drift, 1, cells, 1);
		}
	}
}

double cp_row_ties_sum_in_groups(const cp_row_ties *ties, const cp_matrix *lower)
{
	const size_t *earlier = ties->earlier_in_group;
	double sum = 0;

	for (size_t row = 0; earlier && row < lower->rows; row++) {
		const double *cells = cp_matrix_row(lower, row);

		sum += cells[row];
		for (size_t other = row; earlier[other] != other; other = earlier[other]) {
			sum += cells[earlier[other]];
		}
	}
	return sum;
}
