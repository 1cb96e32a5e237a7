/* SPDX-License-Identifier: MIT */
#include "analysis/prune/published.h"

#include <gsl/gsl_cdf.h>
#include <math.h>

#include "analysis/prune/clusters.h"
#include "analysis/prune/knee.h"
#include "analysis/stats/stepwise.h"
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

/* Least squares has no answer for counts that others determine, or for more than half the rows. */
static GArray *list_independent(const cp_probes *probes, cp_stepwise *fit)
{
	g_autoptr(GArray) ranked = cp_choose_by_correlation(probes);
	GArray *listed = g_array_new(FALSE, FALSE, sizeof(guint));

	for (size_t index = 0;
	     index < ranked->len && listed->len < MIN(probes->window_count / 2, MAX_TERMS);
	     index++) {
		const guint probe = g_array_index(ranked, guint, index);

		if (cp_stepwise_take(fit, cp_stepwise_offer(fit, probes->all[probe].counts))) {
			g_array_append_val(listed, probe);
		}
	}
	return listed;
}

/* A least-squares fit from which terms can be taken away. */
typedef struct {
	/* The inverse of X'X. A term that is gone has 0 on the diagonal. */
	cp_matrix *inverse;
	double *coefficients;
	double sum_of_squares;
	double freedom;
} shrinking_fit;

static void remove_term(shrinking_fit *fit, size_t term)
{
	const size_t count = fit->inverse->rows;
	g_autofree double *pivots =
		g_memdup2(cp_matrix_row(fit->inverse, term), count * sizeof(double));
	const double step = fit->coefficients[term] / pivots[term];

	fit->sum_of_squares += step * fit->coefficients[term];
	fit->freedom++;
	for (size_t row = 0; row < count; row++) {
		fit->coefficients[row] -= step * pivots[row];
		for (size_t column = 0; column < count; column++) {
			cp_matrix_row(fit->inverse, row)[column] -=
				pivots[row] * pivots[column] / pivots[term];
		}
	}
	for (size_t other = 0; other < count; other++) {
		cp_matrix_row(fit->inverse, term)[other] = 0;
		cp_matrix_row(fit->inverse, other)[term] = 0;
	}
}

/* Fills in each term's |t|, or 0 if it is gone. Returns the weakest term, or SIZE_MAX if none is
 * left. */
static size_t test_terms(const shrinking_fit *fit, double *statistics)
{
	size_t weakest = SIZE_MAX;

	for (size_t term = 0; term < fit->inverse->rows; term++) {
		const double variance = cp_matrix_row(fit->inverse, term)[term] *
					fit->sum_of_squares / fit->freedom;

		statistics[term] =
			variance > 0 ? fabs(fit->coefficients[term]) / sqrt(variance) : 0;
		if (variance > 0 &&
		    (weakest == SIZE_MAX || statistics[term] < statistics[weakest])) {
			weakest = term;
		}
	}
	return weakest;
}

/* Counts that move together hide each other's significance, so they go one at a time. */
GArray *cp_choose_by_significance(const cp_probes *probes)
{
	g_autoptr(cp_stepwise) whole =
		cp_stepwise_new(probes->objective, NULL, probes->window_count);
	const double rounding = 1e-12 * cp_stepwise_sum_of_squares(whole);
	g_autoptr(GArray) listed = list_independent(probes, whole);
	g_autoptr(cp_matrix) terms = cp_probes_standardize(probes, listed, FALSE);
	g_autoptr(cp_matrix) inverse = NULL;
	g_autofree double *coefficients = g_new(double, listed->len);
	g_autofree double *statistics = g_new(double, listed->len);
	shrinking_fit fit;
	size_t weakest;

	if (listed->len == 0) {
		return g_steal_pointer(&listed);
	}
	inverse = cp_matrix_times_transposed(terms, terms);
	cp_cholesky_with_jitter(inverse);
	cp_matrix_apply(terms, probes->objective, coefficients);
	cp_cholesky_solve(inverse, coefficients);
	cp_cholesky_invert(inverse);
	fit = (shrinking_fit){inverse, coefficients,
			      fmax(cp_stepwise_sum_of_squares(whole), rounding),
			      cp_stepwise_freedom(whole)};
	while ((weakest = test_terms(&fit, statistics)) != SIZE_MAX &&
	       statistics[weakest] < gsl_cdf_tdist_Qinv(SIGNIFICANCE / 2, fit.freedom)) {
		remove_term(&fit, weakest);
	}
	return rank_by(listed, statistics, 0);
}
