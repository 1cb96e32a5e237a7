/* SPDX-License-Identifier: MIT */
#include "analysis/prune/published.h"

#include <gsl/gsl_cdf.h>
#include <math.h>

#include "analysis/prune/knee.h"
#include "analysis/stats/fit.h"
#include "analysis/stats/summary.h"

#define LEAST_DISTINCT_SHARE 0.01
#define KEPT_QUANTILE 0.975
#define SIGNIFICANCE 0.05
#define MAX_TERMS 500

/* Takes sorted values. */
typedef double (*scorer)(const double *values, size_t count);

static double *sorted_copy(const double *values, size_t count)
{
	g_autofree size_t *order = cp_sort_order(values, count);
	double *sorted = g_new(double, count);

	for (size_t index = 0; index < count; index++) {
		sorted[index] = values[order[index]];
	}
	return sorted;
}

static GArray *list_varied(const cp_probes *probes)
{
	GArray *listed = g_array_new(FALSE, FALSE, sizeof(guint));

	for (guint probe = 0; probe < probes->count; probe++) {
		g_autofree double *counts =
			sorted_copy(probes->all[probe].counts, probes->window_count);
		size_t distinct = 1;

		for (size_t row = 1; row < probes->window_count; row++) {
			distinct += counts[row] != counts[row - 1];
		}
		if (distinct >= fmax(2, LEAST_DISTINCT_SHARE * probes->window_count)) {
			g_array_append_val(listed, probe);
		}
	}
	return listed;
}

/* Sorted, and over their maximum. */
static double *scaled_times(const cp_probes *probes, guint probe)
{
	double *times = sorted_copy(probes->all[probe].times, probes->window_count);
	const double most = times[probes->window_count - 1];

	for (size_t row = 0; most > 0 && row < probes->window_count; row++) {
		times[row] /= most;
	}
	return times;
}

/* The median of Scott's rule over the probes. */
static double common_bin_width(const cp_probes *probes, const GArray *listed)
{
	g_autofree double *widths = g_new(double, listed->len);

	for (size_t index = 0; index < listed->len; index++) {
		g_autofree double *times =
			scaled_times(probes, g_array_index(listed, guint, index));

		widths[index] = 3.5 * sqrt(cp_variance(times, probes->window_count)) /
				cbrt(probes->window_count);
	}
	return cp_quantile(widths, listed->len, 0.5);
}

static double score_binned(const cp_probes *probes, guint probe, double width, scorer score)
{
	g_autofree double *times = scaled_times(probes, probe);
	size_t count = probes->window_count;
	double limit;

	for (size_t row = 0; width > 0 && row < count; row++) {
		times[row] = round(times[row] / width) * width;
	}
	limit = cp_quantile(times, count, KEPT_QUANTILE);
	while (count > 2 && times[count - 1] > limit) {
		count--;
	}
	return times[0] == times[count - 1] ? 0 : score(times, count);
}

static double entropy(const double *values, size_t count)
{
	double sum = 0;
	size_t first = 0;

	for (size_t index = 1; index <= count; index++) {
		if (index == count || values[index] != values[first]) {
			const double share = (double)(index - first) / count;

			sum -= share * log(share);
			first = index;
		}
	}
	return sum;
}

static double variation(const double *values, size_t count)
{
	return sqrt(cp_variance(values, count)) / (cp_mean(values, count) + 1e-5);
}

/* The listed probes whose score is positive and at least `least`, the highest first. */
static GArray *rank_by(const GArray *listed, const double *scores, double least)
{
	g_autofree size_t *order = cp_sort_order(scores, listed->len);
	GArray *ranked = g_array_new(FALSE, FALSE, sizeof(guint));

	for (size_t rank = listed->len; rank > 0; rank--) {
		if (scores[order[rank - 1]] > 0 && scores[order[rank - 1]] >= least) {
			g_array_append_val(ranked, g_array_index(listed, guint, order[rank - 1]));
		}
	}
	return ranked;
}

static GArray *choose_above_knee(const cp_probes *probes, scorer score)
{
	g_autoptr(GArray) listed = list_varied(probes);
	g_autofree double *scores = g_new(double, listed->len);
	g_autofree double *rising = NULL;
	g_autofree double *falling = g_new(double, listed->len);
	const double width = common_bin_width(probes, listed);
	size_t count = 0;

	for (size_t index = 0; index < listed->len; index++) {
		scores[index] =
			score_binned(probes, g_array_index(listed, guint, index), width, score);
	}
	rising = sorted_copy(scores, listed->len);
	for (; count < listed->len && rising[listed->len - 1 - count] > 0; count++) {
		falling[count] = rising[listed->len - 1 - count];
	}
	return rank_by(listed, scores, cp_knee_threshold(falling, count));
}

GArray *cp_choose_by_entropy(const cp_probes *probes)
{
	return choose_above_knee(probes, entropy);
}

GArray *cp_choose_by_variation(const cp_probes *probes)
{
	return choose_above_knee(probes, variation);
}

GArray *cp_choose_by_correlation(const cp_probes *probes)
{
	g_autoptr(GArray) listed = list_varied(probes);
	g_autofree double *scores = g_new(double, listed->len);

	for (size_t index = 0; index < listed->len; index++) {
		scores[index] =
			fabs(cp_spearman(probes->all[g_array_index(listed, guint, index)].counts,
					 probes->objective, probes->window_count));
	}
	return rank_by(listed, scores, 0);
}

/*
 * Least squares has no answer for counts that others determine, or for more than half the rows.
 * Counts that move together hide each other's significance, so they go one at a time.
 */
GArray *cp_choose_by_significance(const cp_probes *probes)
{
	g_autoptr(cp_fit) fit = cp_fit_new(probes->objective, NULL, probes->window_count);
	g_autoptr(GArray) listed = cp_choose_by_correlation(probes);
	g_autofree double *statistics = g_new0(double, listed->len);
	size_t offered = 0;

	for (size_t taken = 0;
	     offered < listed->len && taken < MIN(probes->window_count / 2, MAX_TERMS); offered++) {
		taken += cp_fit_take(
			fit,
			cp_fit_offer(fit,
				     probes->all[g_array_index(listed, guint, offered)].counts));
	}
	for (;;) {
		double least = pow(gsl_cdf_tdist_Qinv(SIGNIFICANCE / 2, cp_fit_freedom(fit)), 2);
		size_t weakest = SIZE_MAX;

		for (size_t term = 0; term < offered; term++) {
			statistics[term] =
				cp_fit_has(fit, term) ? cp_fit_f_statistic(fit, term) : 0;
			if (cp_fit_has(fit, term) && statistics[term] < least) {
				least = statistics[term];
				weakest = term;
			}
		}
		if (weakest == SIZE_MAX) {
			return rank_by(listed, statistics, 0);
		}
		cp_fit_drop(fit, weakest);
	}
}
