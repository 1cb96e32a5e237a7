/* SPDX-License-Identifier: MIT */
#include "analysis/stats/samples.h"

#include <math.h>
#include <string.h>

#include "analysis/stats/summary.h"

#define TRIMMED_SHARE 0.2
#define MAX_AUTOCORRELATION 0.9

cp_rank_sum cp_rank_sum_test(const double *first, size_t first_count, const double *second,
			     size_t second_count)
{
	const size_t count = first_count + second_count;
	const double pairs = (double)first_count * second_count;
	g_autofree double *pooled = g_new(double, count);
	g_autofree double *ranks = NULL;
	double excess;
	double variance;

	memcpy(pooled, first, first_count * sizeof(double));
	memcpy(pooled + first_count, second, second_count * sizeof(double));
	ranks = cp_midranks(pooled, count);

	/* U less its mean. The variance of the midranks holds the correction for ties. */
	excess = second_count * (cp_mean(ranks + first_count, second_count) - (count - 1) / 2.0);
	variance = pairs / count * cp_variance(ranks, count);
	return (cp_rank_sum){
		.p_value =
			variance > 0 ? erfc(fmax(fabs(excess) - 0.5, 0) / sqrt(2 * variance)) : 1,
		.delta = 2 * excess / pairs,
	};
}

const char *cp_delta_magnitude(double delta)
{
	if (fabs(delta) < CP_NEGLIGIBLE_DELTA) {
		return "negligible";
	}
	if (fabs(delta) < 0.33) {
		return "small";
	}
	return fabs(delta) < 0.474 ? "medium" : "large";
}

/* That of a first-order autoregression. */
static double serial_inflation(const double *values, size_t count)
{
	const double correlation = count > 3 ? cp_correlation(values, values + 1, count - 1) : 0;
	/* Independent values reach one standard error by chance; a strong drift is not discounted.
	 */
	const double chance = (1 - correlation) / sqrt(count);
	const double bounded = CLAMP(correlation - chance, 0, MAX_AUTOCORRELATION);

	return (1 + bounded) / (1 - bounded);
}

cp_trimmed cp_trim(const double *values, size_t count)
{
	const size_t cut = (size_t)(TRIMMED_SHARE * count);
	const size_t kept = count - 2 * cut;
	g_autofree size_t *order = cp_sort_order(values, count);
	g_autofree double *winsorized = g_new(double, count);
	double sum = 0;

	for (size_t rank = 0; rank < count; rank++) {
		const size_t nearest = CLAMP(rank, cut, count - cut - 1);

		winsorized[order[rank]] = values[order[nearest]];
		sum += rank == nearest ? values[order[rank]] : 0;
	}
	return (cp_trimmed){
		.mean = sum / kept,
		.variance = cp_variance(winsorized, count) * (count - 1) * count /
			    ((double)kept * (kept - 1)),
		.freedom = kept - 1,
		.inflation = serial_inflation(winsorized, count),
		.low = values[order[cut]],
		.high = values[order[count - cut - 1]],
		.kept_share = (double)kept / count,
	};
}
