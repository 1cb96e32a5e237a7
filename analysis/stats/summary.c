/* SPDX-License-Identifier: MIT */
#include "analysis/stats/summary.h"

#include <math.h>
#include <stdint.h>

double cp_mean(const double *values, size_t count)
{
	double sum = 0;

	for (size_t index = 0; index < count; index++) {
		sum += values[index];
	}
	return count ? sum / count : NAN;
}

/* Sums measure from the first value, so that equal values leave exactly 0. */
static double mean_from_first(const double *values, size_t count)
{
	double sum = 0;

	for (size_t index = 1; index < count; index++) {
		sum += values[index] - values[0];
	}
	return sum / (double)count;
}

double cp_variance(const double *values, size_t count)
{
	const double mean = mean_from_first(values, count);
	double squares = 0;

	for (size_t index = 0; index < count; index++) {
		squares += pow(values[index] - values[0] - mean, 2);
	}
	return count > 1 ? squares / (double)(count - 1) : NAN;
}

/* The greatest of the values if `sign` is 1, and the least if it is -1. */
static double extreme(const double *values, size_t count, double sign)
{
	double best = values[0];

	for (size_t index = 1; index < count; index++) {
		best = sign * values[index] > sign * best ? values[index] : best;
	}
	return best;
}

/*
 * Hoare's selection: no value before `place` is then greater than that there, nor any after less.
 * The pivots are drawn, so that no order of a table is slow.
 */
static void select_place(double *values, gssize count, gssize place)
{
	uint64_t state = 1;

	for (gssize low = 0, high = count - 1; low < high;) {
		gssize left = low;
		gssize right = high;
		double pivot;

		/* Knuth's linear congruential generator. */
		state = state * UINT64_C(6364136223846793005) + 1;
		pivot = values[low + (gssize)((state >> 32) % (uint64_t)(high - low + 1))];
		while (left <= right) {
			while (values[left] < pivot) {
				left++;
			}
			while (pivot < values[right]) {
				right--;
			}
			if (left <= right) {
				const double value = values[left];

				values[left++] = values[right];
				values[right--] = value;
			}
		}
		low = right < place ? left : low;
		high = place < left ? right : high;
	}
}

double cp_quantile(const double *values, size_t count, double share)
{
	g_autofree double *parted = NULL;
	size_t below;
	double excess;

	if (count == 0) {
		return NAN;
	}
	if (share <= 0 || share >= 1 || count == 1) {
		return extreme(values, count, share <= 0 ? -1 : 1);
	}
	below = (size_t)(share * (double)(count - 1));
	excess = share * (double)(count - 1) - (double)below;
	parted = g_memdup2(values, count * sizeof(*values));
	select_place(parted, (gssize)count, (gssize)below);
	return excess > 0 ? (1 - excess) * parted[below] +
				    excess * extreme(parted + below + 1, count - below - 1, -1)
			  : parted[below];
}

typedef struct {
	double value;
	size_t index;
} sort_item;

static void merge_runs(const sort_item *from, size_t first, size_t middle, size_t end,
		       sort_item *to)
{
	size_t left = first;
	size_t right = middle;
	size_t place = first;

	while (left < middle && right < end) {
		const gboolean takes_right = from[right].value < from[left].value;

		to[place++] = from[takes_right ? right : left];
		right += takes_right;
		left += !takes_right;
	}
	for (size_t rest = left < middle ? left : right; place < end;) {
		to[place++] = from[rest++];
	}
}

/* The values go with their indexes: a library's sort would miss the cache at each comparison. */
size_t *cp_sort_order(const double *values, size_t count)
{
	g_autofree sort_item *items = g_new(sort_item, count);
	g_autofree sort_item *spare = g_new(sort_item, count);
	size_t *order = g_new(size_t, count);

	for (size_t index = 0; index < count; index++) {
		items[index] = (sort_item){values[index], index};
	}
	for (size_t run = 1; run < count; run *= 2) {
		sort_item *merged = spare;

		for (size_t first = 0; first < count; first += 2 * run) {
			merge_runs(items, first, MIN(first + run, count),
				   MIN(first + 2 * run, count), merged);
		}
		spare = items;
		items = merged;
	}
	for (size_t index = 0; index < count; index++) {
		order[index] = items[index].index;
	}
	return order;
}

double *cp_midranks(const double *values, size_t count)
{
	g_autofree size_t *order = cp_sort_order(values, count);
	double *ranks = g_new(double, count);

	for (size_t first = 0; first < count;) {
		size_t end = first + 1;

		while (end < count && values[order[end]] == values[order[first]]) {
			end++;
		}
		for (size_t tied = first; tied < end; tied++) {
			ranks[order[tied]] = (double)(first + end - 1) / 2;
		}
		first = end;
	}
	return ranks;
}

double cp_correlation(const double *left, const double *right, size_t count)
{
	const double left_mean = mean_from_first(left, count);
	const double right_mean = mean_from_first(right, count);
	double left_squares = 0;
	double right_squares = 0;
	double products = 0;
	double correlation;

	for (size_t index = 0; index < count; index++) {
		const double x = left[index] - left[0] - left_mean;
		const double y = right[index] - right[0] - right_mean;

		left_squares += x * x;
		right_squares += y * y;
		products += x * y;
	}
	correlation = products / (sqrt(left_squares) * sqrt(right_squares));
	return isfinite(correlation) ? CLAMP(correlation, -1, 1) : 0;
}

double cp_spearman(const double *left, const double *right, size_t count)
{
	g_autofree double *left_ranks = cp_midranks(left, count);
	g_autofree double *right_ranks = cp_midranks(right, count);

	return cp_correlation(left_ranks, right_ranks, count);
}

double *cp_false_discovery_rates(const double *p_values, size_t count)
{
	g_autofree size_t *order = cp_sort_order(p_values, count);
	double *rates = g_new(double, count);
	double least = 1;

	for (size_t rank = count; rank > 0; rank--) {
		least = fmin(least, p_values[order[rank - 1]] * count / rank);
		rates[order[rank - 1]] = least;
	}
	return rates;
}

double cp_robust_deviation(const double *values, size_t count)
{
	/* One over the upper quartile of the standard normal distribution. */
	const double deviations_per_mad = 1.4826;
	const double median = cp_quantile(values, count, 0.5);
	g_autofree double *distances = g_new(double, count);

	for (size_t index = 0; index < count; index++) {
		distances[index] = fabs(values[index] - median);
	}
	return deviations_per_mad * cp_quantile(distances, count, 0.5);
}
