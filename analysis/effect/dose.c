/* SPDX-License-Identifier: MIT */
/*
 * The effect of changing quantities, by a partly linear model: g(Y) = theta . b(A) + h(W), where g
 * is the logarithm or nothing, and b holds a few powers of each quantity. Theta comes from what
 * cross-fitted models of W leave of both sides (Robinson, 1988; Chernozhukov and others, 2018).
 */
#include "analysis/effect/plan.h"

#include <math.h>

#include "analysis/causal/graph/encode.h"
#include "analysis/causal/propensity.h"
#include "analysis/stats/fit.h"
#include "analysis/stats/models/regressor.h"
#include "analysis/stats/sampling.h"
#include "analysis/stats/summary.h"
#include "base/parallel.h"

#define LEAST_UNITS 20
#define MAX_DEGREE 3
#define MAX_SHARE_OUTSIDE 0.3
/* The least share of a quantity's variance that the covariates must leave unexplained. */
#define LEAST_FREE_VARIANCE 0.01
/* In standard deviations of that unexplained part. */
#define FAR_CHANGE 3
#define CLEAR_ADVANTAGE 3
#define RESTATING_SHARE 0.95
#define LEAST_NEIGHBOURS 8

/* After CP_ARM_SET and CP_ARM_VERSUS, the world that was recorded. */
#define OBSERVED CP_ARM_SIDES
#define WORLD_COUNT (OBSERVED + 1)

typedef struct {
	const cp_plan *plan;
	const cp_frame *frame;
	size_t row_count;
	size_t independent_count;
	const double *outcome;
	const cp_design *covariates;
} dose_sample;

typedef struct {
	const dose_sample *sample;
	const cp_plan *plan;
	gboolean is_logarithmic;
	size_t degree;
	/* b(A) in each world, with a row for each power of each quantity. */
	cp_matrix *bases[WORLD_COUNT];
	/* What W leaves of the observed b(A), and the fit on it. */
	cp_matrix *free_parts;
	cp_fit *line;
	double *slopes;
	double *errors;
} curve;

static void free_curve(curve *fit)
{
	if (!fit) {
		return;
	}
	for (size_t world = 0; world < WORLD_COUNT; world++) {
		cp_matrix_free(fit->bases[world]);
	}
	cp_matrix_free(fit->free_parts);
	cp_fit_free(fit->line);
	g_free(fit->slopes);
	g_free(fit->errors);
	g_free(fit);
}

G_DEFINE_AUTOPTR_CLEANUP_FUNC(curve, free_curve)

/* A quantity in each world: a row for each. */
static cp_matrix *find_doses(const dose_sample *sample, const cp_treatment *treatment)
{
	cp_matrix *doses = cp_matrix_new(WORLD_COUNT, sample->row_count);
	g_autofree double *values = cp_frame_values(sample->frame, treatment->column);

	for (size_t row = 0; row < sample->row_count; row++) {
		const double observed = values[row];

		cp_matrix_row(doses, OBSERVED)[row] = observed;
		for (int side = 0; side < CP_ARM_SIDES; side++) {
			cp_matrix_row(doses, side)[row] =
				treatment->actions[side].factor * observed +
				treatment->actions[side].value;
		}
	}
	return doses;
}

/* Beyond the range that was seen, only the first power goes on. */
static void add_powers(curve *fit, size_t quantity)
{
	const size_t count = fit->sample->row_count;
	g_autoptr(cp_matrix) doses =
		find_doses(fit->sample, cp_plan_treatment(fit->plan, quantity));
	const double *observed = cp_matrix_row(doses, OBSERVED);
	double least;
	double greatest;

	if (fit->is_logarithmic) {
		cp_take_logarithms(doses->cells, WORLD_COUNT * count);
	}
	least = cp_quantile(observed, count, 0);
	greatest = cp_quantile(observed, count, 1);
	for (size_t world = 0; world < WORLD_COUNT; world++) {
		for (size_t row = 0; row < count; row++) {
			const double x = 2 * (cp_matrix_row(doses, world)[row] - least) /
						 (greatest - least) -
					 1;

			for (size_t power = 1; power <= fit->degree; power++) {
				cp_matrix_row(fit->bases[world],
					      quantity * fit->degree + power - 1)[row] =
					power == 1 ? x : pow(CLAMP(x, -1, 1), power);
			}
		}
	}
}

static double *predict(const cp_design *covariates, const double *values, cp_model_kind model,
		       uint64_t seed)
{
	g_autoptr(cp_regressor) line = NULL;
	g_autoptr(cp_response) response = NULL;

	if (model == CP_MODEL_LINEAR || cp_design_feature_count(covariates) == 0) {
		line = cp_regressor_fit(CP_REGRESSOR_LINEAR, covariates, values, 0);
		return cp_regressor_predict(line, covariates);
	}
	if (model == CP_MODEL_TREES || model == CP_MODEL_FOREST) {
		return cp_regressor_cross_predict(
			model == CP_MODEL_TREES ? CP_REGRESSOR_BOOSTED_TREES : CP_REGRESSOR_FOREST,
			covariates, values, CP_FOLD_COUNT, seed);
	}
	/* It tunes its process once for all the folds, and that is most of the work. */
	response = cp_response_fit(model, covariates, values, seed, 1);
	return g_memdup2(cp_response_held_out_means(response),
			 cp_design_row_count(covariates) * sizeof(double));
}

static void subtract_prediction(const curve *fit, cp_model_kind model, double *values)
{
	const size_t count = fit->sample->row_count;
	const double mean = cp_mean(values, count);
	g_autofree double *predictions = NULL;

	/* Once centred, logarithms keep no trace of their unit. */
	for (size_t row = 0; row < count; row++) {
		values[row] -= mean;
	}
	predictions =
		predict(fit->sample->covariates, values, model, fit->plan->query->learning.seed);
	for (size_t row = 0; row < count; row++) {
		values[row] -= predictions[row];
	}
}

/* Each power, and after them the outcome. */
typedef struct {
	curve *fit;
	cp_model_kind model;
} partialling;

static void partial_out(size_t index, void *data)
{
	const partialling *work = data;
	const cp_matrix *parts = work->fit->free_parts;

	subtract_prediction(work->fit, work->model,
			    index < parts->rows ? cp_matrix_row(parts, index) : work->fit->errors);
}

static curve *fit_curve(const dose_sample *sample, gboolean is_logarithmic, size_t degree,
			cp_model_kind model)
{
	const cp_plan *plan = sample->plan;
	const size_t width = plan->treatments->len * degree;
	curve *fit = g_new(curve, 1);

	*fit = (curve){
		.sample = sample, .plan = plan, .is_logarithmic = is_logarithmic, .degree = degree};
	for (size_t world = 0; world < WORLD_COUNT; world++) {
		fit->bases[world] = cp_matrix_new(width, sample->row_count);
	}
	for (size_t quantity = 0; quantity < plan->treatments->len; quantity++) {
		add_powers(fit, quantity);
	}
	fit->free_parts = cp_matrix_copy(fit->bases[OBSERVED]);
	fit->errors = g_memdup2(sample->outcome, sample->row_count * sizeof(double));
	if (is_logarithmic) {
		cp_take_logarithms(fit->errors, sample->row_count);
	}
	cp_parallel_for(plan->query->learning.threads, width + 1, partial_out,
			&(partialling){fit, model});

	fit->line = cp_fit_new_without_intercept(fit->errors, sample->row_count);
	for (size_t term = 0; term < width; term++) {
		cp_fit_take(fit->line,
			    cp_fit_offer(fit->line, cp_matrix_row(fit->free_parts, term)));
	}
	fit->slopes = g_new(double, width);
	for (size_t term = 0; term < width; term++) {
		fit->slopes[term] = cp_fit_slope(fit->line, term);
	}
	g_free(fit->errors);
	fit->errors = cp_fit_residuals(fit->line, NULL);
	return fit;
}

/* The degree is chosen by the BIC of least squares, which is quick, and then fitted with the model.
 */
static curve *fit_best_degree(const dose_sample *sample, gboolean is_logarithmic)
{
	const cp_plan *plan = sample->plan;
	const size_t max_degree = plan->query->model == CP_MODEL_LINEAR ? 1 : MAX_DEGREE;
	double least = INFINITY;
	size_t best = 1;

	for (size_t degree = 1; degree <= max_degree; degree++) {
		g_autoptr(curve) fit = fit_curve(sample, is_logarithmic, degree, CP_MODEL_LINEAR);
		const double score =
			sample->independent_count *
				log(cp_dot(fit->errors, fit->errors, sample->row_count)) +
			fit->free_parts->rows * log(sample->independent_count);

		if (score < least) {
			least = score;
			best = degree;
		}
	}
	return fit_curve(sample, is_logarithmic, best, plan->query->model);
}

/*
 * By how many standard errors the curve on logarithms predicts better. Likelihood would not do:
 * it prefers logarithms whenever the noise is relative, even if the costs add.
 */
static double advantage_of_logarithms(const curve *plain, const curve *logarithmic)
{
	const dose_sample *sample = plain->sample;
	const size_t count = sample->row_count;
	g_autofree double *gains = g_new(double, count);
	double smearing = 0;

	for (size_t row = 0; row < count; row++) {
		smearing += exp(logarithmic->errors[row]) / count;
	}
	for (size_t row = 0; row < count; row++) {
		const double predicted =
			sample->outcome[row] * exp(-logarithmic->errors[row]) * smearing;

		gains[row] = fabs(plain->errors[row]) - fabs(sample->outcome[row] - predicted);
	}
	return cp_mean(gains, count) / sqrt(cp_variance(gains, count) / sample->independent_count);
}

/* Sets `rival` to the curve on the other scale, unless that is clearly worse. */
static curve *choose_curve(const dose_sample *sample, curve **rival)
{
	g_autoptr(curve) plain = fit_best_degree(sample, FALSE);
	g_autoptr(curve) logarithmic = NULL;
	double advantage;

	if (sample->plan->query->model == CP_MODEL_LINEAR ||
	    cp_quantile(sample->outcome, sample->row_count, 0) <= 0) {
		return g_steal_pointer(&plain);
	}
	logarithmic = fit_best_degree(sample, TRUE);
	advantage = advantage_of_logarithms(plain, logarithmic);
	if (fabs(advantage) < CLEAR_ADVANTAGE) {
		*rival = advantage > 0 ? g_steal_pointer(&plain) : g_steal_pointer(&logarithmic);
	}
	return advantage > 0 ? g_steal_pointer(&logarithmic) : g_steal_pointer(&plain);
}

/* Each window's outcome moved along the curve, plus its influence on the mean by way of theta. */
static void find_terms(const curve *fit, int side, double *terms)
{
	const size_t count = fit->sample->row_count;
	g_autoptr(cp_matrix) moves = cp_matrix_copy(fit->bases[side]);
	g_autofree double *gradient = g_new(double, moves->rows);
	g_autofree double *work = g_new(double, count);
	g_autofree double *weights = NULL;

	for (size_t cell = 0; cell < moves->rows * count; cell++) {
		moves->cells[cell] -= fit->bases[OBSERVED]->cells[cell];
	}
	cp_matrix_apply_transposed(moves, fit->slopes, terms);
	for (size_t row = 0; row < count; row++) {
		const double outcome = fit->sample->outcome[row];

		terms[row] = fit->is_logarithmic ? outcome * exp(terms[row]) : outcome + terms[row];
		work[row] = fit->is_logarithmic ? terms[row] : 1;
	}
	cp_matrix_apply(moves, work, gradient);
	weights = cp_fit_contrast_weights(fit->line, gradient);
	for (size_t row = 0; row < count; row++) {
		terms[row] += weights[row] * fit->errors[row];
	}
}

static gboolean check_range(const dose_sample *sample, size_t quantity, cp_change *refusal)
{
	const cp_plan *plan = sample->plan;
	const cp_treatment *treatment = cp_plan_treatment(plan, quantity);
	const char *name = cp_study_label(plan->study, treatment->column);
	g_autoptr(cp_matrix) doses = find_doses(sample, treatment);
	const double least = cp_quantile(cp_matrix_row(doses, OBSERVED), sample->row_count, 0);
	const double greatest = cp_quantile(cp_matrix_row(doses, OBSERVED), sample->row_count, 1);

	if (least == greatest) {
		return cp_change_refuse(
			refusal, "no-overlap",
			"%s is the same in every window. Record some in which it differs.", name);
	}
	for (int side = 0; side < CP_ARM_SIDES; side++) {
		const double *values = cp_matrix_row(doses, side);
		size_t outside = 0;

		for (size_t row = 0; row < sample->row_count; row++) {
			outside += values[row] < least || values[row] > greatest;
		}
		if (outside > MAX_SHARE_OUTSIDE * sample->row_count) {
			return cp_change_refuse(
				refusal, "no-overlap",
				"That takes %s outside all that was seen (%.4g to %.4g) in %.0f%% "
				"of the windows. Ask about a smaller change.",
				name, least, greatest, 100.0 * outside / sample->row_count);
		}
	}
	return TRUE;
}

static gboolean check_freedom(const curve *fit, size_t quantity, cp_change *refusal,
			      cp_warnings *warnings)
{
	const size_t count = fit->sample->row_count;
	const size_t first = quantity * fit->degree;
	const char *name =
		cp_study_label(fit->plan->study, cp_plan_treatment(fit->plan, quantity)->column);
	const double *free_part = cp_matrix_row(fit->free_parts, first);
	const double free_variance = cp_variance(free_part, count);
	const double change = cp_mean(cp_matrix_row(fit->bases[CP_ARM_SET], first), count) -
			      cp_mean(cp_matrix_row(fit->bases[CP_ARM_VERSUS], first), count);

	if (free_variance <
	    LEAST_FREE_VARIANCE * cp_variance(cp_matrix_row(fit->bases[OBSERVED], first), count)) {
		return cp_change_refuse(
			refusal, "no-overlap",
			"What is adjusted for all but decides %s, so it never varies by itself. "
			"Ask about an option that moves it.",
			name);
	}
	if (fabs(change) > FAR_CHANGE * sqrt(free_variance)) {
		cp_warn(warnings, "extrapolation",
			"%s never moved that far by itself, so the estimate extends the curve that its "
			"smaller movements follow.",
			name);
	}
	return TRUE;
}

static void warn_of_restatement(const curve *fit, cp_warnings *warnings)
{
	const size_t count = fit->sample->row_count;
	const cp_column *column = cp_plan_treatment(fit->plan, 0)->column;
	g_autofree double *fitted = g_new(double, count);
	double explained;

	cp_matrix_apply_transposed(fit->free_parts, fit->slopes, fitted);
	explained = cp_dot(fitted, fitted, count);
	if (fit->plan->treatments->len == 1 && !cp_column_is_setting(column) &&
	    explained > RESTATING_SHARE * (explained + cp_dot(fit->errors, fit->errors, count))) {
		cp_warn(warnings, "restates-objective",
			"%s follows the objective almost exactly. If it only measures it again, as a "
			"timer tick does, then changing it will do nothing.",
			cp_study_label(fit->plan->study, column));
	}
}

/* What a cliff near the value of one side adds to the curve there: the mean error, if it is real.
 */
static double local_misfit(const curve *fit, int side)
{
	const size_t count = fit->sample->row_count;
	const size_t near_count = MAX(LEAST_NEIGHBOURS, (size_t)sqrt(count));
	g_autofree double *distances = g_new0(double, count);
	g_autofree size_t *order = NULL;
	g_autofree double *errors = NULL;
	double mean;

	for (size_t quantity = 0; quantity < fit->plan->treatments->len; quantity++) {
		const double *wanted = cp_matrix_row(fit->bases[side], quantity * fit->degree);
		const double *seen = cp_matrix_row(fit->bases[OBSERVED], quantity * fit->degree);

		/* A relative change moves each window elsewhere, and the misfits average out. */
		if (cp_plan_treatment(fit->plan, quantity)->actions[side].factor != 0) {
			return 0;
		}
		for (size_t row = 0; row < count; row++) {
			distances[row] += pow(wanted[row] - seen[row], 2);
		}
	}
	order = cp_sort_order(distances, count);
	errors = cp_select_values(fit->errors, order, near_count);
	mean = cp_mean(errors, near_count);
	return mean * mean * near_count > 4 * cp_variance(errors, near_count) ? mean : 0;
}

static cp_change find_change(const curve *fit)
{
	const dose_sample *sample = fit->sample;
	const double freedom = (double)sample->independent_count - 1;
	g_autoptr(cp_matrix) terms = cp_matrix_new(CP_ARM_SIDES, sample->row_count);
	double *after = cp_matrix_row(terms, CP_ARM_SET);
	double *before = cp_matrix_row(terms, CP_ARM_VERSUS);
	double means[CP_ARM_SIDES];
	double error = 0;
	cp_change change;

	for (int side = 0; side < CP_ARM_SIDES; side++) {
		const double misfit = local_misfit(fit, side);

		find_terms(fit, side, cp_matrix_row(terms, side));
		means[side] = cp_mean(cp_matrix_row(terms, side), sample->row_count);
		error = hypot(error, fit->is_logarithmic ? means[side] * expm1(misfit) : misfit);
	}
	/* A change that multiplies is as sure as the ratio of the means, to first order. */
	for (size_t row = 0; fit->is_logarithmic && row < sample->row_count; row++) {
		after[row] -= (means[CP_ARM_SET] / means[CP_ARM_VERSUS] - 1) *
			      (before[row] - means[CP_ARM_VERSUS]);
	}
	change = cp_change_from_terms(before, after, cp_design_groups(sample->covariates),
				      sample->row_count, freedom);
	return cp_change_from_error(change.base, change.amount, hypot(change.standard_error, error),
				    freedom);
}

static gboolean check_sample(const dose_sample *sample, cp_change *refusal)
{
	const size_t needed = LEAST_UNITS + 2 * cp_frame_factor_count(sample->frame);

	if (sample->independent_count < needed) {
		return cp_change_refuse(
			refusal, "few-windows",
			"This takes at least %zu independent runs or configurations, and "
			"there are %zu. Record more.",
			needed, sample->independent_count);
	}
	for (size_t quantity = 0; quantity < sample->plan->treatments->len; quantity++) {
		if (!check_range(sample, quantity, refusal)) {
			return FALSE;
		}
	}
	return TRUE;
}

cp_change cp_estimate_dose(cp_plan *plan, const cp_frame *frame, cp_warnings *warnings)
{
	g_autofree double *outcome = cp_frame_values(frame, plan->query->objective);
	g_autoptr(cp_design) covariates = cp_design_slice(
		cp_frame_design(frame), plan->treatments->len, plan->covariates->len);
	const dose_sample sample = {
		plan,    frame,      cp_frame_row_count(frame), cp_frame_independent_count(frame),
		outcome, covariates,
	};
	cp_change change = cp_change_unknown();
	g_autoptr(curve) fit = NULL;
	g_autoptr(curve) rival = NULL;

	if (!check_sample(&sample, &change)) {
		return change;
	}
	fit = choose_curve(&sample, &rival);
	for (size_t quantity = 0; quantity < plan->treatments->len; quantity++) {
		if (!check_freedom(fit, quantity, &change, warnings)) {
			return change;
		}
	}
	change = find_change(fit);
	if (rival) {
		const cp_change other = find_change(rival);

		cp_change_allow_for(&change, &other);
	}
	warn_of_restatement(fit, warnings);
	cp_plan_assume(plan,
		       "The change %s the objective along one smooth curve, whatever the settings.",
		       fit->is_logarithmic ? "multiplies" : "adds to");
	return change;
}
