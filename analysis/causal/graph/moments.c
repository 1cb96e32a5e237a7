/* SPDX-License-Identifier: MIT */
#include "analysis/causal/graph/moments.h"

#include <gsl/gsl_cblas.h>
#include <math.h>

#include "analysis/stats/summary.h"

#define RELATIVE_RIDGE 1e-9
#define LEAST_PIVOT 1e-13

cp_moments *cp_moments_new(const double *values, size_t row_count, const size_t *first,
			   size_t node_count)
{
	const size_t side = first[node_count];
	cp_moments *moments = g_malloc0(sizeof(cp_moments) + side * side * sizeof(double));
	double *covariance = moments->covariance;
	g_autofree double *means = g_new(double, side);

	*moments = (cp_moments){row_count, node_count, side, first};
	for (size_t column = 0; column < side; column++) {
		means[column] = cp_mean(values + column * row_count, row_count);
	}
	cblas_dsyrk(CblasRowMajor, CblasLower, CblasNoTrans, side, row_count, 1.0 / row_count,
		    values, row_count, 0, covariance, side);
	for (size_t row = 0; row < side; row++) {
		double *variance = &covariance[row * side + row];

		for (size_t column = 0; column <= row; column++) {
			covariance[row * side + column] -= means[row] * means[column];
			covariance[column * side + row] = covariance[row * side + column];
		}
		/* A resample can leave a column constant. It then passes for independent noise. */
		*variance = *variance > LEAST_PIVOT * means[row] * means[row]
				    ? *variance * (1 + RELATIVE_RIDGE)
				    : 1;
	}
	return moments;
}

size_t cp_moments_span(const cp_moments *moments, const size_t *nodes, size_t count)
{
	size_t span = 0;

	for (size_t index = 0; index < count; index++) {
		span += cp_moments_width(moments, nodes[index]);
	}
	return span;
}

size_t cp_moments_gather(const cp_moments *moments, const size_t *nodes, size_t count,
			 double *block)
{
	const size_t *first = moments->first;

	for (size_t down = 0; down < count; down++) {
		for (size_t row = first[nodes[down]]; row < first[nodes[down] + 1]; row++) {
			const double *source = moments->covariance + row * moments->column_count;

			for (size_t across = 0; across < count; across++) {
				for (size_t column = first[nodes[across]];
				     column < first[nodes[across] + 1]; column++) {
					*block++ = source[column];
				}
			}
		}
	}
	return cp_moments_span(moments, nodes, count);
}

double cp_moments_log_residual(const cp_moments *moments, const size_t *nodes, size_t count,
			       double *scratch)
{
	const size_t side = cp_moments_gather(moments, nodes, count, scratch);

	return cp_small_log_determinant(scratch, side,
					side - cp_moments_width(moments, nodes[count - 1]));
}

void cp_small_cholesky(double *matrix, size_t side)
{
	for (size_t row = 0; row < side; row++) {
		double *lower = matrix + row * side;

		for (size_t column = 0; column <= row; column++) {
			const double *upper = matrix + column * side;
			double rest = lower[column];

			for (size_t earlier = 0; earlier < column; earlier++) {
				rest -= lower[earlier] * upper[earlier];
			}
			lower[column] = column < row
						? rest / upper[column]
						: sqrt(MAX(rest, LEAST_PIVOT * fabs(lower[row])));
		}
	}
}

double cp_small_log_determinant(double *matrix, size_t side, size_t begin)
{
	double sum = 0;

	cp_small_cholesky(matrix, side);
	for (size_t row = begin; row < side; row++) {
		sum += 2 * log(matrix[row * side + row]);
	}
	return sum;
}
