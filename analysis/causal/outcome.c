/* SPDX-License-Identifier: MIT */
#include "analysis/causal/outcome.h"

#include <math.h>

#include "analysis/causal/balance.h"
#include "analysis/causal/leftovers.h"
#include "analysis/stats/matrix.h"
#include "analysis/stats/sampling.h"
#include "analysis/stats/summary.h"
#include "base/progress.h"

/* Settings times rows to predict: the more settings there are, the fewer rows each gets. */
#define PREDICTION_BUDGET 80000
#define LEAST_POPULATION 500
#define ROUGH_POPULATION 60
#define LEAST_DEGREES_OF_FREEDOM 2
/* More factors than this are screened whatever the rows, since a model of all is slow and vague. */
#define MOST_MODELLED_FACTORS 32

/* The windows that a mean is taken over: distinct configurations, each with its share. */
typedef struct {
	cp_design *points;
	double *weights;
	/* The share of the rows that were left out to save time. */
	double unsampled_share;
} population;

struct cp_outcome {
	const cp_frame *frame;
	double *target;
	double *baseline;
	cp_response *response;
	cp_leftovers *leftovers;
	double freedom;
	population everyone;
	population few;
	/* Where every factor is forced, all windows are alike. */
	population one;
	cp_forecast *reference;
	double base;
	/* Whether changes can be ratios, which models estimate better than differences. */
	gboolean is_positive;
	gboolean is_constant;
};

static population gather_population(const cp_frame *frame, size_t limit)
{
	const size_t row_count = cp_frame_row_count(frame);
	const size_t *configurations = cp_frame_configurations(frame);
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
	result.points = cp_design_select_rows(cp_frame_design(frame), rows, count);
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

static cp_forecast *forecast_choice(const cp_outcome *outcome, const population *group,
				    const double *choice)
{
	g_autoptr(cp_design) points = cp_design_copy(group->points);

	for (size_t factor = 0; factor < cp_design_feature_count(points); factor++) {
		const double value =
			isnan(choice[factor]) ? outcome->baseline[factor] : choice[factor];

		if (!isnan(value)) {
			cp_design_force(points, factor, value);
		}
	}
	return cp_forecast_new(outcome->response, points);
}

static double mean_of(const population *group, const cp_forecast *forecast)
{
	return cp_dot(group->weights, cp_forecast_means(forecast),
		      cp_design_row_count(group->points));
}

/* Factors that no change is adjusted for cost nothing. */
static double degrees_of_freedom(const cp_outcome *outcome)
{
	const cp_frame *frame = outcome->frame;
	const gboolean *is_kept = cp_response_kept_features(outcome->response);
	double freedom = cp_frame_degrees_of_freedom(frame);

	for (size_t index = 0; cp_needs_screening(frame) && index < cp_frame_factor_count(frame);
	     index++) {
		const cp_factor *factor = cp_frame_factor(frame, index);

		if (!is_kept[index]) {
			freedom += factor->is_continuous ? 1 : (double)factor->level_count - 1;
		}
	}
	return fmax(freedom, LEAST_DEGREES_OF_FREEDOM);
}

cp_outcome *cp_outcome_new(const cp_frame *frame, const cp_column *objective,
			   const double *baseline, cp_model_kind model, uint64_t seed,
			   unsigned threads)
{
	const size_t row_count = cp_frame_row_count(frame);
	const size_t setting_count = cp_frame_parameter_count(frame) + cp_frame_option_count(frame);
	const gboolean is_screened =
		cp_needs_screening(frame) || cp_frame_factor_count(frame) > MOST_MODELLED_FACTORS;
	cp_outcome *outcome = g_new0(cp_outcome, 1);
	double least;

	outcome->frame = frame;
	outcome->target = cp_frame_values(frame, objective);
	outcome->baseline = cp_choice_copy(frame, baseline);
	least = cp_quantile(outcome->target, row_count, 0);
	outcome->is_constant = least == cp_quantile(outcome->target, row_count, 1);
	outcome->is_positive = least >= 0 && !outcome->is_constant;
	cp_progress_stage("Fitting the models", 0);
	outcome->response = cp_response_fit_calibrated(model, cp_frame_design(frame),
						       outcome->target, is_screened, seed, threads);
	outcome->leftovers = cp_leftovers_new(frame, outcome->response, outcome->target);
	outcome->freedom = degrees_of_freedom(outcome);
	outcome->everyone =
		gather_population(frame, MAX(PREDICTION_BUDGET / setting_count, LEAST_POPULATION));
	outcome->few = gather_population(frame, ROUGH_POPULATION);
	outcome->one = gather_population(frame, 1);
	outcome->reference = forecast_choice(outcome, &outcome->everyone, baseline);
	outcome->base = cp_choice_forced_count(frame, baseline) == 0
				? cp_mean(outcome->target, row_count)
				: mean_of(&outcome->everyone, outcome->reference);
	cp_progress_stage(NULL, 0);
	return outcome;
}

void cp_outcome_free(cp_outcome *outcome)
{
	if (outcome) {
		cp_forecast_free(outcome->reference);
		cp_leftovers_free(outcome->leftovers);
		cp_response_free(outcome->response);
		clear_population(&outcome->everyone);
		clear_population(&outcome->few);
		clear_population(&outcome->one);
		g_free(outcome->target);
		g_free(outcome->baseline);
		g_free(outcome);
	}
}

const cp_frame *cp_outcome_frame(const cp_outcome *outcome)
{
	return outcome->frame;
}

const cp_response *cp_outcome_response(const cp_outcome *outcome)
{
	return outcome->response;
}

const double *cp_outcome_baseline(const cp_outcome *outcome)
{
	return outcome->baseline;
}

const double *cp_outcome_target(const cp_outcome *outcome)
{
	return outcome->target;
}

double cp_outcome_base(const cp_outcome *outcome)
{
	return outcome->base;
}

gboolean cp_outcome_is_screened(const cp_outcome *outcome)
{
	return cp_response_kept_features(outcome->response) != NULL;
}

static void warn_of_screening(const cp_outcome *outcome, const char *name, cp_warnings *warnings)
{
	const cp_frame *frame = outcome->frame;
	size_t kept = 0;

	for (size_t factor = 0; factor < cp_frame_factor_count(frame); factor++) {
		kept += cp_response_kept_features(outcome->response)[factor] != FALSE;
	}
	cp_warn(warnings, "screening",
		"%zu independent windows are too few for %zu options and variables, so these were "
		"screened: %zu stood out for %s, and each effect is adjusted for %s. This assumes that "
		"few matter, and can miss small effects. Vary fewer, or record %zu windows in all.",
		cp_frame_independent_count(frame), cp_frame_factor_count(frame), kept, name,
		kept > 0 ? "those alone" : "no other", 2 * cp_frame_parameter_count(frame));
}

void cp_outcome_warn(const cp_outcome *outcome, const char *name, cp_warnings *warnings)
{
	if (cp_needs_screening(outcome->frame)) {
		warn_of_screening(outcome, name, warnings);
	}
	cp_leftovers_warn(outcome->leftovers, name, warnings);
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

/* The standard error of the one mean less `factor` times the other. */
static double error_of(const population *group, const cp_forecast *changed,
		       const cp_forecast *reference, double factor)
{
	return sqrt(cp_forecast_contrast_variance(changed, reference, factor, group->weights) +
		    sampling_variance(group, changed, reference, factor));
}

void cp_outcome_fill_interval(const cp_outcome *outcome, cp_change *change)
{
	const cp_change plain = cp_change_from_error(change->base, change->amount,
						     change->standard_error, outcome->freedom);

	change->low = fmin(change->low, plain.low);
	change->high = fmax(change->high, plain.high);
	change->p_value = fmax(change->p_value, plain.p_value);
	if (outcome->is_positive) {
		change->low = fmax(change->low, fmin(-change->base, change->amount));
	}
}

static cp_change compare(const cp_outcome *outcome, const population *group,
			 const cp_forecast *changed, const cp_forecast *reference, double base)
{
	const double before = mean_of(group, reference);
	const double after = mean_of(group, changed);
	const gboolean is_ratio = outcome->is_positive && before > 0;
	/* To first order, after / before varies as (after - ratio * before) / before does. */
	const double factor = is_ratio ? after / before : 1;
	const double scale = is_ratio ? base / before : 1;
	cp_change change = cp_change_unknown();

	change.base = base;
	change.amount = 0;
	change.standard_error = 0;
	if (!outcome->is_constant && after != before) {
		change.amount = scale * (after - before);
		change.standard_error = scale * error_of(group, changed, reference, factor);
	}
	cp_outcome_fill_interval(outcome, &change);
	if (factor < 1 && base == before && change.standard_error > 0) {
		const double ratio = error_of(group, changed, reference, 1) / change.standard_error;

		change.base_doubt = fmax(ratio - 1, 0) * (change.high - change.amount);
	}
	return change;
}

double *cp_outcome_choice(const cp_outcome *outcome, size_t factor, size_t level)
{
	double *choice = cp_choice_copy(outcome->frame, outcome->baseline);

	choice[factor] = cp_frame_factor(outcome->frame, factor)->values[level];
	return choice;
}

static gboolean forces_all(const cp_outcome *outcome, const double *choice)
{
	return cp_choice_forced_count(outcome->frame, choice) ==
	       cp_frame_factor_count(outcome->frame);
}

/* Whether the model can tell two choices apart. */
static gboolean is_modelled(const cp_outcome *outcome, const double *choice, const double *origin)
{
	const gboolean *is_kept = cp_response_kept_features(outcome->response);

	for (size_t factor = 0; is_kept && factor < cp_frame_factor_count(outcome->frame);
	     factor++) {
		if (is_kept[factor] && cp_choice_differs(choice, origin, factor)) {
			return TRUE;
		}
	}
	return !is_kept;
}

static cp_change modelled_change(const cp_outcome *outcome, const double *choice,
				 const double *versus)
{
	const double *origin = versus ? versus : outcome->baseline;
	const gboolean is_one = forces_all(outcome, choice) && forces_all(outcome, origin);
	const population *group = is_one ? &outcome->one : &outcome->everyone;
	g_autoptr(cp_forecast) changed = is_modelled(outcome, choice, origin)
						 ? forecast_choice(outcome, group, choice)
						 : NULL;
	g_autoptr(cp_forecast) own =
		versus || is_one ? forecast_choice(outcome, group, origin) : NULL;
	const cp_forecast *reference = own ? own : outcome->reference;

	return compare(outcome, group, changed ? changed : reference, reference,
		       own ? mean_of(group, own) : outcome->base);
}

/* A choice as it is forecast: what it leaves open is the baseline's. */
static double *complete(const cp_outcome *outcome, const double *choice)
{
	double *whole = cp_choice_copy(outcome->frame, outcome->baseline);

	for (size_t factor = 0; choice && factor < cp_frame_factor_count(outcome->frame);
	     factor++) {
		whole[factor] = isnan(choice[factor]) ? whole[factor] : choice[factor];
	}
	return whole;
}

cp_change cp_outcome_change(const cp_outcome *outcome, const double *choice, const double *versus)
{
	g_autofree double *to = complete(outcome, choice);
	g_autofree double *from = complete(outcome, versus);
	cp_change change = modelled_change(outcome, choice, versus);

	if (!outcome->is_constant) {
		cp_leftovers_amend(outcome->leftovers, to, from, outcome->freedom, &change);
	}
	if (outcome->is_positive) {
		change.low = fmax(change.low, fmin(-change.base, change.amount));
	}
	return change;
}

double *cp_outcome_means(const cp_outcome *outcome, const cp_design *points)
{
	g_autoptr(cp_forecast) forecast = cp_forecast_new(outcome->response, points);

	return g_memdup2(cp_forecast_means(forecast), cp_design_row_count(points) * sizeof(double));
}

double cp_outcome_scatter(const cp_outcome *outcome, const double *choice)
{
	g_autoptr(cp_forecast) forecast = forecast_choice(outcome, &outcome->one, choice);

	return cp_forecast_scatter(forecast, 0);
}

double cp_outcome_rough_mean(const cp_outcome *outcome, const double *choice)
{
	g_autoptr(cp_forecast) forecast = forecast_choice(outcome, &outcome->few, choice);

	return mean_of(&outcome->few, forecast);
}
