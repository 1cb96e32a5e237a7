/* SPDX-License-Identifier: MIT */
#include "analysis/prune/knee.h"

#include <math.h>

#include "analysis/stats/summary.h"

#define ROBUST_PASSES 10
/* In median absolute residuals. */
#define OUTLIER_LIMIT 6
#define MIN_SCORES 4

static double fit_locally(const double *values, const double *trust, size_t count, size_t at)
{
	const size_t span = MIN(count, MAX(count / 2, 3));
	const size_t first = MIN(at - MIN(at, span / 2), count - span);
	const double reach = MAX(at - first, first + span - 1 - at) * 1.001;
	double sum_w = 0;
	double sum_x = 0;
	double sum_y = 0;
	double sum_xx = 0;
	double sum_xy = 0;
	double determinant;

	for (size_t index = first; index < first + span; index++) {
		const double x = (double)index - (double)at;
		const double nearness = 1 - fabs(x * x * x) / (reach * reach * reach);
		const double w = trust[index] * nearness * nearness * nearness;

		sum_w += w;
		sum_x += w * x;
		sum_y += w * values[index];
		sum_xx += w * x * x;
		sum_xy += w * x * values[index];
	}
	determinant = sum_w * sum_xx - sum_x * sum_x;
	if (determinant > 1e-9 * sum_w * sum_xx) {
		return (sum_y * sum_xx - sum_x * sum_xy) / determinant;
	}
	return sum_w > 0 ? sum_y / sum_w : values[at];
}

double *cp_loess(const double *values, size_t count)
{
	double *smooth = g_new(double, count);
	g_autofree double *trust = g_new(double, count);
	g_autofree double *misses = g_new0(double, count);
	double limit = 1;

	for (size_t pass = 0; pass <= ROBUST_PASSES && limit > 0; pass++) {
		for (size_t index = 0; index < count; index++) {
			trust[index] = pow(1 - pow(fmin(misses[index] / limit, 1), 2), 2);
		}
		for (size_t index = 0; index < count; index++) {
			smooth[index] = fit_locally(values, trust, count, index);
			misses[index] = fabs(values[index] - smooth[index]);
		}
		limit = OUTLIER_LIMIT * cp_quantile(misses, count, 0.5);
	}
	return smooth;
}

/* The largest value of the lower cluster, by exact k-means for two clusters on a line. */
static double split_in_two(const double *values, size_t count)
{
	g_autofree size_t *order = cp_sort_order(values, count);
	const double mean = cp_mean(values, count);
	double best_separation = -1;
	double best = values[order[0]];
	double sum = 0;

	for (size_t size = 1; size < count; size++) {
		double separation;

		sum += values[order[size - 1]] - mean;
		separation = sum * sum / ((double)size * (count - size));
		if (separation > best_separation) {
			best_separation = separation;
			best = values[order[size - 1]];
		}
	}
	return best;
}

double cp_knee_threshold(const double *scores, size_t count)
{
	g_autofree double *smooth = NULL;
	g_autofree double *slopes = NULL;
	double split;
	size_t knee = 0;

	if (count < MIN_SCORES) {
		return count > 0 ? scores[count - 1] : 0;
	}
	smooth = cp_loess(scores, count);
	slopes = g_new(double, count);
	for (size_t index = 0; index < count; index++) {
		const size_t before = index - (index > 0);
		const size_t after = index + (index + 1 < count);

		slopes[index] = (smooth[after] - smooth[before]) / (after - before);
	}
	split = split_in_two(slopes, count);
	while (knee + 1 < count && (slopes[knee] <= split) == (slopes[0] <= split)) {
		knee++;
	}
	return scores[knee];
}
