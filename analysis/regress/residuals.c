/* SPDX-License-Identifier: MIT */
#include "analysis/regress/residuals.h"

#include <math.h>

#include "analysis/stats/stepwise.h"
#include "analysis/stats/summary.h"

#define REWEIGHTING_ROUNDS 4
/* In median absolute residuals: 1.345 standard deviations. */
#define HUBER_LIMIT 2.0
#define MAX_OPTIONAL_TERMS 40
#define WINDOWS_PER_OPTIONAL_TERM 5
/* A sum of costs can predict nothing or less; such a miss counts as this large. */
#define WORST_RATIO 100.0

typedef struct {
	const cp_terms *terms;
	gboolean is_additive;
	const double *values;
	size_t row_count;
	size_t good_count;
	double *target;
	double *weights;
} problem;

static void select_optional_terms(cp_stepwise *fit, const cp_terms *terms)
{
	const size_t first = terms->required->len;
	const size_t limit =
		MIN(MAX_OPTIONAL_TERMS, cp_stepwise_freedom(fit) / WINDOWS_PER_OPTIONAL_TERM);

	for (size_t index = 0; limit > 0 && index < terms->optional->len; index++) {
		cp_stepwise_offer(fit, terms->optional->pdata[index]);
	}
	for (size_t taken = 0; taken < limit; taken++) {
		double best_statistic = cp_stepwise_f_to_enter(terms->optional->len);
		size_t best = SIZE_MAX;

		for (size_t index = first; index < first + terms->optional->len; index++) {
			const double statistic = cp_stepwise_f_statistic(fit, index);

			if (statistic > best_statistic) {
				best_statistic = statistic;
				best = index;
			}
		}
		if (best == SIZE_MAX) {
			return;
		}
		cp_stepwise_take(fit, best);
	}
}

static double log_ratio(const problem *task, const cp_stepwise *fit, size_t row)
{
	const double residual = cp_stepwise_held_out_residual(fit, row);
	const double value = task->values[row];

	if (isnan(value) || isnan(residual)) {
		return NAN;
	}
	return task->is_additive ? log(value / fmax(value - residual, value / WORST_RATIO))
				 : residual;
}

static cp_stepwise *fit_once(const problem *task, double *log_ratios)
{
	cp_stepwise *fit = cp_stepwise_new(task->target, task->weights, task->row_count);
	g_autofree gboolean *is_foreign = g_new0(gboolean, task->row_count);

	for (size_t index = 0; index < task->terms->required->len; index++) {
		cp_stepwise_offer(fit, task->terms->required->pdata[index]);
		if (cp_stepwise_take(fit, index)) {
			continue;
		}
		/* The good windows tie this term to the others; a bad one may break that tie. */
		for (size_t row = task->good_count; row < task->row_count; row++) {
			is_foreign[row] |= cp_stepwise_departs(fit, index, row);
		}
	}
	select_optional_terms(fit, task->terms);
	for (size_t row = 0; row < task->row_count; row++) {
		log_ratios[row] = is_foreign[row] ? NAN : log_ratio(task, fit, row);
	}
	return fit;
}

static double median_size(const double *values, size_t count)
{
	g_autofree double *sizes = g_new(double, count);
	size_t known_count = 0;

	for (size_t row = 0; row < count; row++) {
		if (!isnan(values[row])) {
			sizes[known_count++] = fabs(values[row]);
		}
	}
	return known_count > 0 ? cp_quantile(sizes, known_count, 0.5) : 0;
}

static void set_weights(problem *task, const double *log_ratios)
{
	const double limit = HUBER_LIMIT * fmax(median_size(log_ratios, task->good_count), 1e-4);

	for (size_t row = 0; row < task->good_count; row++) {
		const double size = fabs(log_ratios[row]);

		if (isnan(task->values[row])) {
			continue;
		}
		task->weights[row] = size > limit ? limit / size : 1;
		if (task->is_additive) {
			task->weights[row] /= pow(task->values[row], 2);
		}
	}
}

static double model_variance(const problem *task, const cp_stepwise *fit, const double *log_ratios)
{
	g_autofree double *shares = g_new0(double, task->row_count);
	size_t count = 0;

	for (size_t row = task->good_count; row < task->row_count; row++) {
		if (!isnan(log_ratios[row])) {
			shares[row] =
				task->is_additive ? exp(log_ratios[row]) / task->values[row] : 1;
			count++;
		}
	}
	return count > 0 ? cp_stepwise_prediction_variance(fit, shares) / pow(count, 2) : 0;
}

cp_residuals cp_residuals_fit(const cp_sides *sides, const cp_terms *terms, gboolean is_additive,
			      const double *values)
{
	const size_t row_count = cp_study_row_count(cp_sides_study(sides));
	const size_t good_count = cp_sides_count(sides, CP_SIDE_GOOD);
	g_autofree double *target = g_new0(double, row_count);
	g_autofree double *weights = g_new0(double, row_count);
	problem task = {terms, is_additive, values, row_count, good_count, target, weights};
	cp_residuals residuals = {.log_ratios = g_new0(double, row_count)};
	g_autoptr(cp_stepwise) fit = NULL;

	for (size_t row = 0; row < row_count; row++) {
		if (!isnan(values[row])) {
			target[row] = is_additive ? values[row] : log(values[row]);
			residuals.term_count += row < good_count;
		}
	}
	for (size_t round = 0; round < REWEIGHTING_ROUNDS; round++) {
		set_weights(&task, residuals.log_ratios);
		cp_stepwise_free(fit);
		fit = fit_once(&task, residuals.log_ratios);
	}
	residuals.term_count -= cp_stepwise_freedom(fit);
	residuals.model_variance = model_variance(&task, fit, residuals.log_ratios);
	return residuals;
}

void cp_residuals_clear(cp_residuals *residuals)
{
	g_clear_pointer(&residuals->log_ratios, g_free);
}
