/* SPDX-License-Identifier: MIT */
#include "analysis/rank/whatif.h"

#include <gsl/gsl_cdf.h>
#include <math.h>

#include "analysis/rank/results.h"
#include "analysis/stats/matrix.h"
#include "analysis/stats/sampling.h"
#include "analysis/stats/summary.h"

/* Settings times rows to predict: the more settings there are, the fewer rows each gets. */
#define PREDICTION_BUDGET 80000
#define LEAST_POPULATION 500
#define ROUGH_POPULATION 60
#define LEAST_DEGREES_OF_FREEDOM 2

/* The windows that a mean is taken over: distinct configurations, each with its share. */
typedef struct {
	cp_design *points;
	double *weights;
	/* The share of the rows that were left out to save time. */
	double unsampled_share;
} population;

struct cp_whatif {
	const cp_sample *sample;
	double *target;
	double *baseline;
	cp_response *response;
	population everyone;
	population few;
	cp_forecast *reference;
	double base;
	/* Whether changes can be ratios, which models estimate better than differences. */
	gboolean is_positive;
	gboolean is_constant;
};

static population gather_population(const cp_sample *sample, size_t limit)
{
	const size_t row_count = cp_sample_row_count(sample);
	const size_t *configurations = cp_sample_configurations(sample);
	const size_t distinct = cp_largest_index(configurations, row_count) + 1;
	const size_t taken = distinct <= limit ? row_count : limit;
	g_autofree size_t *rows = cp_spread_rows(row_count, taken);
	g_autofree size_t *repeats = g_new0(size_t, distinct);
	population result = {.unsampled_share = 1 - (double)taken / row_count};
	size_t count = 0;

	for (size_t index = 0; index < taken; index++) {
		if (repeats[configurations[rows[index]]]++ == 0) {
			rows[count++] = rows[index];
		}
	}
	result.points = cp_design_select_rows(cp_sample_design(sample), rows, count);
	result.weights = g_new(double, count);
	for (size_t index = 0; index < count; index++) {
		result.weights[index] = (double)repeats[configurations[rows[index]]] / taken;
	}
	return result;
}

static void clear_population(population *group)
{
	cp_design_free(group->points);
	g_free(group->weights);
}

static cp_forecast *forecast_choice(const cp_whatif *whatif, const population *group,
				    const double *choice)
{
	g_autoptr(cp_design) points = cp_design_copy(group->points);

	for (size_t factor = 0; factor < cp_design_feature_count(points); factor++) {
		const double value =
			isnan(choice[factor]) ? whatif->baseline[factor] : choice[factor];

		if (!isnan(value)) {
			cp_design_force(points, factor, value);
		}
	}
	return cp_forecast_new(whatif->response, points);
}

static double mean_of(const population *group, const cp_forecast *forecast)
{
	return cp_dot(group->weights, cp_forecast_means(forecast),
		      cp_design_row_count(group->points));
}

static gboolean forces_nothing(const cp_sample *sample, const double *choice)
{
	for (size_t factor = 0; factor < cp_sample_factor_count(sample); factor++) {
		if (!isnan(choice[factor])) {
			return FALSE;
		}
	}
	return TRUE;
}

cp_whatif *cp_whatif_new(const cp_sample *sample, const cp_column *objective,
			 const double *baseline, uint64_t seed, unsigned threads)
{
	const size_t row_count = cp_sample_row_count(sample);
	const size_t setting_count =
		cp_sample_parameter_count(sample) + cp_sample_option_count(sample);
	cp_whatif *whatif = g_new0(cp_whatif, 1);
	double least;

	whatif->sample = sample;
	whatif->target = cp_sample_values(sample, objective);
	whatif->baseline = cp_choice_copy(sample, baseline);
	least = cp_quantile(whatif->target, row_count, 0);
	whatif->is_constant = least == cp_quantile(whatif->target, row_count, 1);
	whatif->is_positive = least >= 0 && !whatif->is_constant;
	whatif->response = cp_response_fit(cp_sample_design(sample), whatif->target, seed, threads);
	whatif->everyone =
		gather_population(sample, MAX(PREDICTION_BUDGET / setting_count, LEAST_POPULATION));
	whatif->few = gather_population(sample, ROUGH_POPULATION);
	whatif->reference = forecast_choice(whatif, &whatif->everyone, baseline);
	whatif->base = forces_nothing(sample, baseline)
			       ? cp_mean(whatif->target, row_count)
			       : mean_of(&whatif->everyone, whatif->reference);
	return whatif;
}

void cp_whatif_free(cp_whatif *whatif)
{
	if (!whatif) {
		return;
	}
	cp_forecast_free(whatif->reference);
	cp_response_free(whatif->response);
	clear_population(&whatif->everyone);
	clear_population(&whatif->few);
	g_free(whatif->target);
	g_free(whatif->baseline);
	g_free(whatif);
}

const cp_sample *cp_whatif_sample(const cp_whatif *whatif)
{
	return whatif->sample;
}

const cp_response *cp_whatif_response(const cp_whatif *whatif)
{
	return whatif->response;
}

const double *cp_whatif_baseline(const cp_whatif *whatif)
{
	return whatif->baseline;
}

const double *cp_whatif_target(const cp_whatif *whatif)
{
	return whatif->target;
}

double cp_whatif_base(const cp_whatif *whatif)
{
	return whatif->base;
}

/* What it adds to the variance that the mean is of some of the windows, and not of all. */
static double sampling_variance(const population *group, const cp_forecast *changed,
				const cp_forecast *reference, double factor)
{
	const double mean = mean_of(group, changed) - factor * mean_of(group, reference);
	double variance = 0;

	for (size_t row = 0; row < cp_design_row_count(group->points); row++) {
		const double own = cp_forecast_means(changed)[row] -
				   factor * cp_forecast_means(reference)[row];

		variance += pow(group->weights[row] * (own - mean), 2);
	}
	return variance * group->unsampled_share;
}

void cp_whatif_fill_interval(const cp_whatif *whatif, cp_change *change)
{
	const double freedom =
		fmax(cp_sample_degrees_of_freedom(whatif->sample), LEAST_DEGREES_OF_FREEDOM);
	const double reach = gsl_cdf_tdist_Pinv(0.975, freedom) * change->standard_error;
	const double score = fabs(change->amount) / change->standard_error;

	change->low = change->amount - reach;
	change->high = change->amount + reach;
	if (whatif->is_positive) {
		change->low = fmax(change->low, fmin(-change->base, change->amount));
	}
	change->p_value = isnan(score) ? 1 : 2 * gsl_cdf_tdist_Q(fmin(score, 1e6), freedom);
}

static cp_change compare(const cp_whatif *whatif, const cp_forecast *changed,
			 const cp_forecast *reference, double base)
{
	const population *group = &whatif->everyone;
	const double before = mean_of(group, reference);
	const double after = mean_of(group, changed);
	const gboolean is_ratio = whatif->is_positive && before > 0;
	/* To first order, after / before varies as (after - ratio * before) / before does. */
	const double factor = is_ratio ? after / before : 1;
	const double scale = is_ratio ? base / before : 1;
	cp_change change = cp_change_unknown();

	change.base = base;
	change.amount = 0;
	change.standard_error = 0;
	if (!whatif->is_constant && after != before) {
		change.amount = scale * (after - before);
		change.standard_error =
			scale * sqrt(cp_forecast_contrast_variance(changed, reference, factor,
								   group->weights) +
				     sampling_variance(group, changed, reference, factor));
	}
	cp_whatif_fill_interval(whatif, &change);
	return change;
}

cp_change cp_whatif_change(const cp_whatif *whatif, const double *choice, const double *versus)
{
	g_autoptr(cp_forecast) changed = forecast_choice(whatif, &whatif->everyone, choice);
	g_autoptr(cp_forecast) origin = NULL;

	if (!versus) {
		return compare(whatif, changed, whatif->reference, whatif->base);
	}
	origin = forecast_choice(whatif, &whatif->everyone, versus);
	return compare(whatif, changed, origin, mean_of(&whatif->everyone, origin));
}

double cp_whatif_rough_mean(const cp_whatif *whatif, const double *choice)
{
	g_autoptr(cp_forecast) forecast = forecast_choice(whatif, &whatif->few, choice);

	return mean_of(&whatif->few, forecast);
}
