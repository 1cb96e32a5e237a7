/* SPDX-License-Identifier: MIT */
#include "analysis/stats/models/response.h"

#include <math.h>

#include "analysis/stats/matrix.h"
#include "analysis/stats/models/folds.h"
#include "analysis/stats/models/member.h"
#include "analysis/stats/models/screening.h"
#include "analysis/stats/sampling.h"
#include "analysis/stats/summary.h"
#include "base/parallel.h"

#define MAX_MEMBERS 4
#define MAX_VALIDATION_ROWS 800
/* The variance of a contrast costs the square of its points, so it is taken on this many. */
#define MAX_VARIANCE_ROWS 300
/* A model with less weight is not worth its cost. */
#define LEAST_WEIGHT 0.03

struct cp_response {
	/* The members see the target over this, so that its units change nothing. */
	double unit;
	cp_member *members[MAX_MEMBERS];
	double weights[MAX_MEMBERS];
	/* The processes come first. */
	size_t process_count;
	size_t member_count;
	/* The process whose scale suits the noise best, which gives the variances. */
	size_t doubter;
	/* NULL unless the features were screened. */
	gboolean *is_kept;
	/* NULL and 0 unless stalls were set aside: the second is their variance over a mean's
	 * square. */
	double *evened_target;
	double stall_variance;
	double *fitted_means;
	double *held_out_means;
	/* NULL if those have to do. */
	double *unseen_means;
	double *drift;
	gboolean has_drift;
};

struct cp_forecast {
	const cp_response *response;
	cp_design *points;
	/* NULL for a member without weight. */
	double *member_means[MAX_MEMBERS];
	double *means;
};

typedef struct {
	cp_response *response;
	const cp_design *unscreened;
	gboolean is_screened;
	/* What the members are fitted to. */
	cp_design *design;
	double *target;
	uint64_t seed;
	cp_transform first_scale;
	size_t *validation_rows;
	size_t validation_count;
	double *held_out[MAX_MEMBERS];
} fitting;

static void clear_fitting(fitting *fit)
{
	cp_design_free(fit->design);
	g_free(fit->target);
	g_free(fit->validation_rows);
	for (size_t member = 0; member < MAX_MEMBERS; member++) {
		g_free(fit->held_out[member]);
	}
}

G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(fitting, clear_fitting)

/* The last bits are dropped, since they depend on the units that the values came in. */
static double *divide_by_unit(cp_response *response, const double *target, size_t count)
{
	double *scaled = g_new(double, count);

	for (size_t row = 0; row < count; row++) {
		response->unit = fmax(response->unit, fabs(target[row]));
	}
	response->unit = response->unit > 0 ? response->unit : 1;
	for (size_t row = 0; row < count; row++) {
		int exponent = 0;
		const double fraction = frexp(target[row] / response->unit, &exponent);

		scaled[row] = ldexp(round(ldexp(fraction, 36)), exponent - 36);
	}
	return scaled;
}

static cp_transform first_possible_scale(const double *target, size_t count)
{
	double least = INFINITY;

	for (size_t row = 0; row < count; row++) {
		least = fmin(least, target[row]);
	}
	if (least < 0) {
		return CP_TRANSFORM_PLAIN;
	}
	return least > 0 ? CP_TRANSFORM_LOGARITHM : CP_TRANSFORM_ROOT;
}

static void fit_process(size_t index, void *data)
{
	fitting *fit = data;

	if (!fit->response->members[index]) {
		fit->response->members[index] =
			cp_member_fit_process(fit->first_scale + index, fit->design, fit->target);
	}
}

static void validate_member(size_t index, void *data)
{
	fitting *fit = data;

	fit->held_out[index] =
		cp_member_cross_predict(fit->response->members[index], fit->design,
					fit->validation_rows, fit->validation_count, fit->seed);
}

static size_t heaviest_process(const cp_response *response)
{
	size_t best = 0;

	for (size_t member = 1; member < response->process_count; member++) {
		best = response->weights[member] > response->weights[best] ? member : best;
	}
	return best;
}

static void weigh_members(const fitting *fit, cp_model_kind kind)
{
	cp_response *response = fit->response;
	g_autofree double *target =
		cp_select_values(fit->target, fit->validation_rows, fit->validation_count);
	double total = 0;
	size_t anchor;

	if (kind == CP_MODEL_STACK) {
		cp_stack_weights(fit->held_out, response->member_count, target,
				 fit->validation_count, response->weights);
	} else {
		response->weights[response->member_count - 1] = 1;
	}
	/* Only a process has variances, so one always stays. */
	anchor = heaviest_process(response);
	response->weights[anchor] = fmax(response->weights[anchor], LEAST_WEIGHT);
	for (size_t member = 0; member < response->member_count; member++) {
		if (response->weights[member] < LEAST_WEIGHT) {
			response->weights[member] = 0;
		}
		total += response->weights[member];
	}
	for (size_t member = 0; member < response->member_count; member++) {
		response->weights[member] /= total;
	}
}

static void choose_doubter(const fitting *fit)
{
	cp_response *response = fit->response;
	g_autofree double *target =
		cp_select_values(fit->target, fit->validation_rows, fit->validation_count);
	double best = -INFINITY;

	response->doubter = heaviest_process(response);
	for (size_t member = 0; member < response->process_count; member++) {
		const double fitness =
			cp_member_scale_fitness(response->members[member], target,
						fit->held_out[member], fit->validation_count);

		if (response->weights[member] > 0 && fitness > best) {
			response->doubter = member;
			best = fitness;
		}
	}
}

/* The stack's means, in the members' units. */
static double *mix(const cp_response *response, double *const *member_means, size_t count)
{
	double *means = g_new0(double, count);

	for (size_t member = 0; member < response->member_count; member++) {
		for (size_t row = 0; response->weights[member] > 0 && row < count; row++) {
			means[row] += response->weights[member] * member_means[member][row];
		}
	}
	return means;
}

static void multiply_by_unit(const cp_response *response, double *values, size_t count)
{
	for (size_t row = 0; row < count; row++) {
		values[row] *= response->unit;
	}
}

/*
 * Without drift, a few fits in a hundred pass this. Few rows understate the noise; in many, drift
 * must also reach a thirtieth of the noise's variance to be worth a word.
 */
static double least_drift_evidence(size_t row_count)
{
	return fmax(12 * (1 + 20.0 / row_count), row_count / 30.0);
}

static void describe_fitted_rows(const fitting *fit)
{
	cp_response *response = fit->response;
	const size_t count = cp_design_row_count(fit->design);
	const cp_member *anchor = response->members[heaviest_process(response)];
	g_autoptr(cp_forecast) forecast = cp_forecast_new(response, fit->unscreened);

	response->fitted_means = g_memdup2(forecast->means, count * sizeof(double));
	response->held_out_means =
		mix(response,
		    count == fit->validation_count ? fit->held_out : forecast->member_means, count);
	response->drift = cp_member_drift(anchor, response->held_out_means, count);
	response->has_drift = cp_member_drift_evidence(anchor, count) > least_drift_evidence(count);
	multiply_by_unit(response, response->held_out_means, count);
	multiply_by_unit(response, response->drift, count);
}

static void choose_features(fitting *fit)
{
	const size_t count = cp_design_row_count(fit->unscreened);

	if (fit->is_screened) {
		g_autofree double *latent = g_new(double, count);

		for (size_t row = 0; row < count; row++) {
			latent[row] = cp_transform_value(fit->first_scale, fit->target[row]);
		}
		g_free(fit->response->is_kept);
		fit->response->is_kept = cp_screen_features(fit->unscreened, latent);
	}
	cp_design_free(fit->design);
	fit->design = cp_screened_design(fit->unscreened, fit->response->is_kept);
}

static fitting start_fitting(const cp_design *design, const double *target, gboolean is_screened,
			     uint64_t seed)
{
	const size_t count = cp_design_row_count(design);
	fitting fit = {
		.response = g_new0(cp_response, 1),
		.unscreened = design,
		.is_screened = is_screened,
		.seed = seed,
		.validation_rows = cp_spread_rows(count, MIN(count, MAX_VALIDATION_ROWS)),
		.validation_count = MIN(count, MAX_VALIDATION_ROWS),
	};

	fit.target = divide_by_unit(fit.response, target, count);
	fit.first_scale = first_possible_scale(fit.target, count);
	choose_features(&fit);
	return fit;
}

/* The unit takes up what they add to the mean (Duan's smearing). */
static void set_stalls_aside(fitting *fit)
{
	cp_response *response = fit->response;
	const size_t count = cp_design_row_count(fit->design);
	g_autofree double *ratios = g_new(double, count);
	double *bulk;
	double smear;

	fit_process(0, fit);
	bulk = cp_member_bulk(response->members[0], fit->design, fit->unscreened, fit->seed);
	if (!bulk) {
		return;
	}
	smear = cp_mean(fit->target, count) / cp_mean(bulk, count);
	for (size_t row = 0; row < count; row++) {
		ratios[row] = fit->target[row] / bulk[row] / smear;
	}
	response->stall_variance = cp_variance(ratios, count);
	response->unit *= smear;
	response->evened_target = g_memdup2(bulk, count * sizeof(double));
	multiply_by_unit(response, response->evened_target, count);
	g_free(fit->target);
	fit->target = bulk;
	g_clear_pointer(&response->members[0], cp_member_free);
	choose_features(fit);
}

static void fit_members(fitting *fit, cp_model_kind kind, unsigned threads)
{
	cp_response *response = fit->response;

	g_assert(kind != CP_MODEL_LINEAR);
	response->process_count =
		kind == CP_MODEL_STACK ? CP_TRANSFORM_PLAIN - fit->first_scale + 1 : 1;
	response->member_count = response->process_count;
	cp_parallel_for(threads, response->process_count, fit_process, fit);
	if (kind != CP_MODEL_PROCESS) {
		response->members[response->member_count++] = cp_member_fit_trees(
			response->members[0],
			kind == CP_MODEL_FOREST ? cp_trees_grow_forest : cp_trees_boost,
			fit->design, fit->target, fit->seed);
	}
	cp_parallel_for(threads, response->member_count, validate_member, fit);
	weigh_members(fit, kind);
	describe_fitted_rows(fit);
}

static void calibrate(const fitting *fit)
{
	cp_response *response = fit->response;
	const size_t count = cp_design_row_count(fit->design);
	cp_member *doubter;

	choose_doubter(fit);
	doubter = response->members[response->doubter];
	cp_member_calibrate(doubter, fit->design, fit->is_screened ? fit->unscreened : NULL,
			    fit->seed);
	response->unseen_means = cp_member_unseen_means(doubter, fit->design);
	if (response->unseen_means) {
		multiply_by_unit(response, response->unseen_means, count);
	}
	/* Beside the noise that tuning hid, the drift may be nothing. */
	response->has_drift &=
		cp_member_drift_evidence(doubter, count) > least_drift_evidence(count);
}

cp_response *cp_response_fit(cp_model_kind kind, const cp_design *design, const double *target,
			     uint64_t seed, unsigned threads)
{
	g_auto(fitting) fit = start_fitting(design, target, FALSE, seed);

	fit_members(&fit, kind, threads);
	return fit.response;
}

cp_response *cp_response_fit_calibrated(cp_model_kind kind, const cp_design *design,
					const double *target, gboolean is_screened, uint64_t seed,
					unsigned threads)
{
	g_auto(fitting) fit = start_fitting(design, target, is_screened, seed);

	if (fit.first_scale == CP_TRANSFORM_LOGARITHM) {
		set_stalls_aside(&fit);
	}
	fit_members(&fit, kind, threads);
	calibrate(&fit);
	return fit.response;
}

void cp_response_free(cp_response *response)
{
	if (response) {
		for (size_t member = 0; member < response->member_count; member++) {
			cp_member_free(response->members[member]);
		}
		g_free(response->fitted_means);
		g_free(response->held_out_means);
		g_free(response->unseen_means);
		g_free(response->drift);
		g_free(response->is_kept);
		g_free(response->evened_target);
		g_free(response);
	}
}

const gboolean *cp_response_kept_features(const cp_response *response)
{
	return response->is_kept;
}

const double *cp_response_evened_target(const cp_response *response)
{
	return response->evened_target;
}

size_t cp_response_member_count(const cp_response *response)
{
	return response->member_count;
}

const char *cp_response_member_name(const cp_response *response, size_t member)
{
	return cp_member_name(response->members[member]);
}

double cp_response_member_weight(const cp_response *response, size_t member)
{
	return response->weights[member];
}

const double *cp_response_fitted_means(const cp_response *response)
{
	return response->fitted_means;
}

const double *cp_response_held_out_means(const cp_response *response)
{
	return response->held_out_means;
}

const double *cp_response_unseen_means(const cp_response *response)
{
	return response->unseen_means ? response->unseen_means : response->held_out_means;
}

const double *cp_response_drift(const cp_response *response)
{
	return response->drift;
}

gboolean cp_response_has_drift(const cp_response *response)
{
	return response->has_drift;
}

cp_forecast *cp_forecast_new(const cp_response *response, const cp_design *points)
{
	cp_forecast *forecast = g_new0(cp_forecast, 1);
	g_autoptr(cp_design) distinct = NULL;
	g_autofree size_t *strata = NULL;

	forecast->response = response;
	forecast->points = cp_screened_design(points, response->is_kept);
	distinct = cp_design_distinct(forecast->points, &strata);
	for (size_t member = 0; member < response->member_count; member++) {
		if (response->weights[member] > 0) {
			g_autofree double *means =
				cp_member_predict(response->members[member], distinct);

			forecast->member_means[member] =
				cp_select_values(means, strata, cp_design_row_count(points));
		}
	}
	forecast->means = mix(response, forecast->member_means, cp_design_row_count(points));
	multiply_by_unit(response, forecast->means, cp_design_row_count(points));
	return forecast;
}

void cp_forecast_free(cp_forecast *forecast)
{
	if (forecast) {
		for (size_t member = 0; member < MAX_MEMBERS; member++) {
			g_free(forecast->member_means[member]);
		}
		cp_design_free(forecast->points);
		g_free(forecast->means);
		g_free(forecast);
	}
}

const double *cp_forecast_means(const cp_forecast *forecast)
{
	return forecast->means;
}

double cp_forecast_scatter(const cp_forecast *forecast, size_t point)
{
	const cp_response *response = forecast->response;
	g_autoptr(cp_design) design = cp_design_select_rows(forecast->points, &point, 1);
	const double mean = forecast->means[point] / response->unit;

	return response->unit *
	       hypot(cp_member_scatter(response->members[heaviest_process(response)], design, mean),
		     mean * sqrt(response->stall_variance));
}

typedef struct {
	const cp_forecast *changed;
	const cp_forecast *reference;
	double factor;
	const double *weights;
} contrast;

static double member_contrast(const contrast *sum, size_t member)
{
	const size_t count = cp_design_row_count(sum->changed->points);

	return cp_dot(sum->weights, sum->changed->member_means[member], count) -
	       sum->factor * cp_dot(sum->weights, sum->reference->member_means[member], count);
}

/* The doubter's variance is that of its own estimate, so the others are measured from there. */
static double variance_between_members(const contrast *sum)
{
	const cp_response *response = sum->changed->response;
	const double centre = member_contrast(sum, response->doubter);
	double variance = 0;

	for (size_t member = 0; member < response->member_count; member++) {
		if (response->weights[member] > 0) {
			variance += response->weights[member] *
				    pow(member_contrast(sum, member) - centre, 2);
		}
	}
	return variance;
}

/* Some rows of both sides as one design, with the weight of each in the contrast. */
static cp_design *join_sides(const contrast *sum, const size_t *rows, size_t count,
			     double *signed_weights)
{
	const cp_design *reference = sum->reference->points;
	g_autofree size_t *twice = g_new(size_t, 2 * count);
	double all_weight = 0;
	double taken_weight = 0;
	cp_design *points;

	for (size_t row = 0; row < cp_design_row_count(reference); row++) {
		all_weight += sum->weights[row];
	}
	for (size_t index = 0; index < count; index++) {
		taken_weight += sum->weights[rows[index]];
	}
	for (size_t index = 0; index < count; index++) {
		twice[index] = twice[count + index] = rows[index];
		signed_weights[index] = sum->weights[rows[index]] * all_weight / taken_weight;
		signed_weights[count + index] = -sum->factor * signed_weights[index];
	}
	points = cp_design_select_rows(sum->changed->points, twice, 2 * count);
	for (size_t feature = 0; feature < cp_design_feature_count(points); feature++) {
		for (size_t index = 0; index < count; index++) {
			cp_design_set(points, count + index, feature,
				      cp_design_values(reference, feature)[rows[index]]);
		}
	}
	return points;
}

static double variance_within_process(const contrast *sum)
{
	const cp_response *response = sum->changed->response;
	const size_t all_count = cp_design_row_count(sum->changed->points);
	const size_t count = MIN(all_count, MAX_VARIANCE_ROWS);
	g_autofree size_t *rows = cp_spread_rows(all_count, count);
	g_autofree double *weights = g_new(double, 2 * count);
	g_autoptr(cp_design) points = join_sides(sum, rows, count, weights);
	g_autofree size_t *strata = NULL;
	g_autoptr(cp_design) distinct = cp_design_distinct(points, &strata);
	g_autofree double *totals = g_new0(double, cp_design_row_count(distinct));
	g_autofree double *means = g_new(double, cp_design_row_count(distinct));

	for (size_t index = 0; index < 2 * count; index++) {
		const cp_forecast *side = index < count ? sum->changed : sum->reference;

		totals[strata[index]] += weights[index];
		means[strata[index]] = side->member_means[response->doubter][rows[index % count]];
	}
	return cp_member_sum_variance(response->members[response->doubter], distinct, means,
				      totals);
}

double cp_forecast_contrast_variance(const cp_forecast *changed, const cp_forecast *reference,
				     double factor, const double *weights)
{
	const contrast sum = {changed, reference, factor, weights};

	return pow(changed->response->unit, 2) *
	       (variance_within_process(&sum) + variance_between_members(&sum));
}
