/* SPDX-License-Identifier: MIT */
#include "analysis/prune/published.h"

#include <gsl/gsl_cdf.h>
#include <gsl/gsl_sort_double.h>
#include <math.h>

#include "analysis/stats/fit.h"
#include "analysis/stats/matrix.h"
#include "analysis/stats/summary.h"

#define ROBUST_PASSES 10
/* In median absolute residuals. */
#define OUTLIER_LIMIT 6
#define MIN_SCORES 4
#define LEAST_SIMILARITY 0.7
#define LEAST_DISTINCT_SHARE 0.01
#define KEPT_QUANTILE 0.975
#define SIGNIFICANCE 0.05
#define MAX_TERMS 500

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

/* A row per listed probe: its counts' ranks, centred and of length 1, or zeros. */
static cp_matrix *standardize_ranks(const cp_probes *probes, const GArray *listed)
{
	const size_t count = probes->window_count;
	cp_matrix *rows = cp_matrix_new(listed->len, count);

	for (size_t index = 0; index < listed->len; index++) {
		const double *counts = probes->all[g_array_index(listed, guint, index)].counts;
		g_autofree double *values = cp_midranks(counts, count);
		const double mean = cp_mean(values, count);
		const double length = sqrt(cp_variance(values, count) * (count - 1));

		for (size_t row = 0; length > 0 && row < count; row++) {
			cp_matrix_row(rows, index)[row] = (values[row] - mean) / length;
		}
	}
	return rows;
}

/* Clusters go by the position of their first member. Size 0 is one that cannot grow any more. */
typedef struct {
	cp_matrix *similarities;
	double *sizes;
	gboolean *is_absorbed;
} clustering;

/* The most similar cluster, `previous` on a tie, or SIZE_MAX if none is similar enough. */
static size_t find_nearest(const clustering *state, size_t cluster, size_t previous)
{
	const double *row = cp_matrix_row(state->similarities, cluster);
	double best = previous == SIZE_MAX ? LEAST_SIMILARITY : row[previous];
	size_t nearest = previous;

	for (size_t other = 0; other < state->similarities->rows; other++) {
		if (other != cluster && state->sizes[other] > 0 && row[other] > best) {
			best = row[other];
			nearest = other;
		}
	}
	return nearest;
}

static void merge(clustering *state, size_t first, size_t second)
{
	const double share = state->sizes[first] / (state->sizes[first] + state->sizes[second]);
	double *kept = cp_matrix_row(state->similarities, first);
	const double *absorbed = cp_matrix_row(state->similarities, second);

	for (size_t other = 0; other < state->similarities->rows; other++) {
		kept[other] = share * kept[other] + (1 - share) * absorbed[other];
		cp_matrix_row(state->similarities, other)[first] = kept[other];
	}
	state->sizes[first] += state->sizes[second];
	state->sizes[second] = 0;
	state->is_absorbed[second] = TRUE;
}

/* The nearest-neighbour chain, which takes quadratic time. */
static void link_clusters(clustering *state)
{
	const size_t count = state->similarities->rows;
	g_autofree size_t *chain = g_new(size_t, count + 1);
	size_t length = 0;

	for (size_t start = 0; start < count;) {
		size_t last;
		size_t previous;
		size_t nearest;

		if (length == 0 && state->sizes[start] == 0) {
			start++;
			continue;
		}
		if (length == 0) {
			chain[length++] = start;
		}
		last = chain[length - 1];
		previous = length > 1 ? chain[length - 2] : SIZE_MAX;
		nearest = find_nearest(state, last, previous);
		if (nearest == SIZE_MAX) {
			state->sizes[last] = 0;
			length--;
		} else if (nearest == previous) {
			merge(state, MIN(last, previous), MAX(last, previous));
			length -= 2;
		} else {
			chain[length++] = nearest;
		}
	}
}

void cp_probes_remove_correlated(const cp_probes *probes, GArray *listed)
{
	const size_t count = listed->len;
	g_autoptr(cp_matrix) ranks = standardize_ranks(probes, listed);
	g_autoptr(cp_matrix) similarities = NULL;
	g_autofree double *sizes = g_new(double, count);
	g_autofree gboolean *is_absorbed = g_new0(gboolean, count);

	if (count < 2) {
		return;
	}
	similarities = cp_matrix_times_transposed(ranks, ranks);
	for (size_t row = 0; row < count; row++) {
		sizes[row] = 1;
		for (size_t column = 0; column <= row; column++) {
			const double similarity = fabs(cp_matrix_row(similarities, row)[column]);

			cp_matrix_row(similarities, row)[column] = similarity;
			cp_matrix_row(similarities, column)[row] = similarity;
		}
	}
	link_clusters(&(clustering){similarities, sizes, is_absorbed});
	for (size_t index = count; index > 0; index--) {
		if (is_absorbed[index - 1]) {
			g_array_remove_index(listed, index - 1);
		}
	}
}

/* Takes sorted values. */
typedef double (*scorer)(const double *values, size_t count);

static double *sorted_copy(const double *values, size_t count)
{
	double *sorted = g_memdup2(values, count * sizeof(double));

	gsl_sort(sorted, 1, count);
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

/* Those whose self time scores high: by its entropy, or by its coefficient of variation. */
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
 * Those whose count is significant in a least-squares model of the objective.
 * Least squares has no answer for counts that others determine, or for more than half the rows.
 * Counts that move together hide each other's significance, so they go one at a time.
 */
static GArray *choose_by_significance(const cp_probes *probes)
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

GArray *cp_choose_as_published(const cp_probes *probes, cp_prune_method method)
{
	const gboolean is_by_entropy =
		method == CP_PRUNE_ENTROPY || method == CP_PRUNE_ENTROPY_UNCORRELATED;
	GArray *listed;

	if (method == CP_PRUNE_SIGNIFICANCE) {
		return choose_by_significance(probes);
	}
	listed = method == CP_PRUNE_CORRELATION
			 ? cp_choose_by_correlation(probes)
			 : choose_above_knee(probes, is_by_entropy ? entropy : variation);
	if (method != CP_PRUNE_ENTROPY && method != CP_PRUNE_VARIATION) {
		cp_probes_remove_correlated(probes, listed);
	}
	return listed;
}
