/* SPDX-License-Identifier: MIT */
#include "analysis/prune/prune.h"

#include <math.h>
#include <string.h>

#include "analysis/prune/published.h"
#include "analysis/stats/fit.h"
#include "analysis/stats/models/folds.h"
#include "analysis/stats/models/regressor.h"
#include "analysis/stats/summary.h"
#include "base/parallel.h"
#include "base/progress.h"
#include "sink/calls/columns.h"

/* A cheaper probe may speak for a mediator whose count it follows this closely. */
#define STAND_IN_CORRELATION 0.98
/* A price on each probe, as a part of the budget, so that near-free ones need a real gain. */
#define HANDLING_SHARE 0.1
#define MAX_PREDICTORS 60
/* A count that differs from its median in fewer windows would only fit their noise. */
#define LEAST_TELLING_WINDOWS 3
#define LANDMARK_TIME_SHARE 0.05
#define LANDMARK_BUDGET 0.002
#define FOLD_COUNT 5
/* Of more counts than this, a model gets those that follow the objective best in its own fold. */
#define MAX_MODELLED_COUNTS 1000
#define LEAST_STAND_IN_CORRELATION 0.7

static gboolean can_predict(const cp_probes *probes, size_t probe)
{
	const double *counts = probes->all[probe].counts;
	const double median = cp_quantile(counts, probes->window_count, 0.5);
	size_t telling_count = 0;

	for (size_t row = 0; row < probes->window_count; row++) {
		telling_count += counts[row] != median;
	}
	return telling_count >= LEAST_TELLING_WINDOWS && !probes->all[probe].is_symptom;
}

static void keep_cheapest_like(const cp_probes *probes, size_t mediator, cp_keeping reason,
			       double budget, cp_keeping *choice)
{
	size_t best = mediator;

	for (size_t probe = 0; probe < probes->count; probe++) {
		/* A tracepoint's name is the explanation, so it is replaced only at a real saving.
		 */
		if (!probes->all[probe].is_symptom &&
		    2 * cp_probes_added_share(probes, choice, probe) <
			    cp_probes_added_share(probes, choice, best) &&
		    cp_correlation(probes->all[probe].counts, probes->all[mediator].counts,
				   probes->window_count) >= STAND_IN_CORRELATION) {
			best = probe;
		}
	}
	if (cp_probes_kept_share(probes, choice) + cp_probes_added_share(probes, choice, best) <=
	    budget) {
		cp_probes_keep(probes, choice, best, reason);
	}
}

/* The probe that records one of a mediator's columns, or SIZE_MAX. */
static size_t find_probe(const cp_probes *probes, const cp_mediator *mediator)
{
	for (size_t twin = 0; twin <= mediator->twins->len; twin++) {
		const char *name = cp_column_name(twin == 0 ? mediator->event
							    : mediator->twins->pdata[twin - 1]);

		for (size_t probe = 0; probe < probes->count; probe++) {
			if (g_str_equal(probes->all[probe].name, name)) {
				return probe;
			}
		}
	}
	return SIZE_MAX;
}

static void keep_mediators(const cp_probes *probes, double budget, cp_keeping *choice)
{
	g_autoptr(GArray) mediators = cp_mechanism_all_mediators(probes->mechanism);

	for (size_t index = 0; index < mediators->len; index++) {
		const cp_mediator *mediator = &g_array_index(mediators, cp_mediator, index);
		const size_t probe = find_probe(probes, mediator);

		if (probe != SIZE_MAX) {
			keep_cheapest_like(probes, probe,
					   mediator->evidence == CP_EVIDENCE_SHOWN
						   ? CP_KEPT_EXPLAINS
						   : CP_KEPT_ACCOMPANIES,
					   budget, choice);
		}
	}
}

/* Each window's squared error when left out, as a share of the variance: their mean is 1 - R². */
static void measure_errors(const cp_probes *probes, const cp_fit *fit, double *errors)
{
	const double variance = cp_variance(probes->objective, probes->window_count);
	g_autofree double *residuals = cp_fit_held_out_residuals(fit);

	for (size_t row = 0; row < probes->window_count; row++) {
		errors[row] = isnan(residuals[row]) ? 1 : pow(residuals[row], 2) / variance;
	}
}

/* Events are not spent on a gain that noise could explain, up to as much again as the tolerance. */
static gboolean is_near_enough(const double *errors, const double *least_errors, size_t count,
			       double tolerance)
{
	g_autofree double *losses = g_new(double, count);

	for (size_t row = 0; row < count; row++) {
		losses[row] = errors[row] - least_errors[row];
	}
	return cp_mean(losses, count) <=
	       tolerance + fmin(sqrt(cp_variance(losses, count) / count), tolerance);
}

/* The affordable candidate with the most gain for its price, or SIZE_MAX. */
static size_t find_best_buy(const cp_probes *probes, const cp_fit *fit, const GArray *candidates,
			    const cp_keeping *choice, double budget)
{
	const double left = budget - cp_probes_kept_share(probes, choice);
	/* Call counts move together, so there are far fewer independent tries than candidates. */
	const double least_statistic = cp_fit_f_to_enter((size_t)sqrt(candidates->len));
	double best_value = 0;
	size_t best = SIZE_MAX;

	for (size_t index = 0; index < candidates->len; index++) {
		const double price = cp_probes_added_share(probes, choice,
							   g_array_index(candidates, guint, index));
		double value;

		if (cp_fit_has(fit, index) || price > fmax(left, 0) + 1e-12) {
			continue;
		}
		value = cp_fit_gain(fit, index) / (price + HANDLING_SHARE * budget);
		if (value > best_value && cp_fit_f_statistic(fit, index) >= least_statistic) {
			best_value = value;
			best = index;
		}
	}
	return best;
}

/* Forward selection within a budget. */
static void buy_predictors(const cp_probes *probes, const GArray *candidates, double budget,
			   cp_keeping *choice, double *errors)
{
	g_autoptr(cp_fit) fit = cp_fit_new(probes->objective, NULL, probes->window_count);

	for (size_t index = 0; index < candidates->len; index++) {
		cp_fit_offer(fit, probes->all[g_array_index(candidates, guint, index)].counts);
	}
	for (size_t index = 0; index < probes->givens->len; index++) {
		cp_fit_take(fit, cp_fit_offer(fit, probes->givens->pdata[index]));
	}
	for (size_t taken = 0; taken < MIN(MAX_PREDICTORS, probes->window_count / 4); taken++) {
		const size_t best = find_best_buy(probes, fit, candidates, choice, budget);

		if (best == SIZE_MAX) {
			break;
		}
		cp_fit_take(fit, best);
		cp_probes_keep(probes, choice, g_array_index(candidates, guint, best),
			       CP_KEPT_PREDICTS);
	}
	measure_errors(probes, fit, errors);
}

static void keep_predictors(const cp_probes *probes, double tolerance, double budget,
			    cp_keeping *choice)
{
	static const double ladder[] = {0.0025, 0.005, 0.01, 0.02, 0.03, 0.04, 0.06,
					0.1,    0.15,  0.25, 0.4,  0.6,  1};
	const size_t byte_count = probes->count * sizeof(*choice);
	const double spent = cp_probes_kept_share(probes, choice);
	g_autoptr(GArray) candidates = g_array_new(FALSE, FALSE, sizeof(guint));
	g_autofree cp_keeping *trial = g_memdup2(choice, byte_count);
	g_autofree double *least_errors = g_new(double, probes->window_count);
	g_autofree double *errors = g_new(double, probes->window_count);

	for (guint probe = 0; probe < probes->count; probe++) {
		if (can_predict(probes, probe)) {
			g_array_append_val(candidates, probe);
		}
	}
	buy_predictors(probes, candidates, 1, trial, least_errors);
	for (size_t step = 0; step < G_N_ELEMENTS(ladder); step++) {
		const double allowed = fmin(spent + ladder[step], budget);

		memcpy(trial, choice, byte_count);
		buy_predictors(probes, candidates, allowed, trial, errors);
		if (is_near_enough(errors, least_errors, probes->window_count, tolerance) ||
		    allowed == budget) {
			break;
		}
	}
	memcpy(choice, trial, byte_count);
}

static void keep_landmarks(const cp_probes *probes, double budget, cp_keeping *choice)
{
	g_autofree double *events = g_new(double, probes->count);
	g_autofree size_t *order = NULL;
	double left = fmin(LANDMARK_BUDGET, budget - cp_probes_kept_share(probes, choice));

	for (size_t probe = 0; probe < probes->count; probe++) {
		events[probe] = probes->all[probe].events;
	}
	order = cp_sort_order(events, probes->count);
	for (size_t rank = 0; rank < probes->count; rank++) {
		const double price = cp_probes_added_share(probes, choice, order[rank]);

		if (probes->all[order[rank]].time_share >= LANDMARK_TIME_SHARE && price <= left) {
			cp_probes_keep(probes, choice, order[rank], CP_KEPT_HOLDS_TIME);
			left -= price;
		}
	}
}

/*
 * Adds to a choice what the ranking and its explanations need, as cheaply as it can be had:
 *
 * - the events that carry an option's effect to the objective;
 * - enough counts, none of them a symptom, to predict the objective to within `tolerance` of the R²
 * of any set;
 * - the few calls that hold much of the time, even if their count never varies.
 *
 * The whole stays within `budget`, a share of the events.
 */
static void choose_causally(const cp_probes *probes, double tolerance, double budget,
			    cp_keeping *choice)
{
	keep_mediators(probes, budget, choice);
	keep_predictors(probes, tolerance, budget, choice);
	keep_landmarks(probes, budget, choice);
}

const char *const cp_prune_method_names[] = {
	"causal", "entropy", "entropy-cr", "cov", "cov-cr", "correlation", "significance", NULL,
};

const char *const cp_prune_model_names[] = {"linear", "forest", "boosted", NULL};

static const cp_regressor_kind model_kinds[CP_PRUNE_MODEL_COUNT] = {
	CP_REGRESSOR_LINEAR,
	CP_REGRESSOR_FOREST,
	CP_REGRESSOR_BOOSTED_TREES,
};

typedef struct {
	const cp_probes *probes;
	const cp_design *design;
	uint64_t seed;
	cp_accuracy *accuracies;
} assessment;

typedef struct {
	const assessment *task;
	cp_regressor_kind kind;
} fold_recipe;

/* The fixed variables come first, and always stay. */
static gboolean *choose_counts(const cp_design *design, const double *target, size_t given_count)
{
	const size_t count = cp_design_feature_count(design);
	g_autofree double *weaknesses = g_new(double, count);
	g_autofree size_t *order = NULL;
	gboolean *is_kept = g_new0(gboolean, count);

	for (size_t feature = 0; feature < count; feature++) {
		weaknesses[feature] =
			feature < given_count
				? -INFINITY
				: -fabs(cp_correlation(cp_design_values(design, feature), target,
						       cp_design_row_count(design)));
	}
	order = cp_sort_order(weaknesses, count);
	for (size_t place = 0; place < MIN(count, given_count + MAX_MODELLED_COUNTS); place++) {
		is_kept[order[place]] = TRUE;
	}
	return is_kept;
}

static void learn_fold(const cp_design *training, const double *target, const cp_design *held_out,
		       double *predictions, const void *data)
{
	const fold_recipe *recipe = data;
	g_autofree gboolean *is_kept =
		choose_counts(training, target, recipe->task->probes->givens->len);
	g_autoptr(cp_design) design = cp_design_select_features(training, is_kept);
	g_autoptr(cp_design) points = cp_design_select_features(held_out, is_kept);
	g_autoptr(cp_regressor) model =
		cp_regressor_fit(recipe->kind, design, target, recipe->task->seed);
	g_autofree double *values = cp_regressor_predict(model, points);

	memcpy(predictions, values, cp_design_row_count(points) * sizeof(double));
	cp_progress_step();
}

static void assess_model(size_t model, void *data)
{
	const assessment *task = data;
	const double *objective = task->probes->objective;
	const size_t count = task->probes->window_count;
	g_autofree double *predictions =
		cp_cross_predict(task->design, objective, FOLD_COUNT, task->seed, learn_fold,
				 &(fold_recipe){task, model_kinds[model]});
	double absolute_sum = 0;
	double square_sum = 0;

	for (size_t row = 0; row < count; row++) {
		absolute_sum += fabs(objective[row] - predictions[row]);
		square_sum += pow(objective[row] - predictions[row], 2);
	}
	task->accuracies[model] = (cp_accuracy){
		.r_squared = 1 - square_sum / (cp_variance(objective, count) * (count - 1)),
		.mean_absolute_error = absolute_sum / count,
		.root_mean_square_error = sqrt(square_sum / count),
	};
}

/* Takes the choice. */
static cp_pruning *assess(const cp_probes *probes, cp_keeping *choice,
			  const cp_prune_settings *settings)
{
	cp_pruning *pruning = g_new0(cp_pruning, 1);
	g_autoptr(cp_design) design = cp_design_new(probes->window_count);
	g_autoptr(GHashTable) seen = g_hash_table_new_full(g_bytes_hash, g_bytes_equal,
							   (GDestroyNotify)g_bytes_unref, NULL);

	pruning->choice = choice;
	pruning->kept = g_new(size_t, probes->count);
	for (size_t index = 0; index < probes->givens->len; index++) {
		cp_design_add_numbers(design, probes->givens->pdata[index]);
	}
	for (size_t index = 0; index < probes->count; index++) {
		const cp_probe *probe = &probes->all[index];

		if (choice[index] == CP_DROPPED) {
			continue;
		}
		pruning->kept[pruning->kept_count++] = index;
		pruning->events += probe->events;
		pruning->bytes += probe->bytes;
		/* Many functions are called exactly as often as their caller. */
		if (!probe->is_symptom &&
		    g_hash_table_add(seen,
				     g_bytes_new_static(probe->counts,
							probes->window_count * sizeof(double)))) {
			cp_design_add_numbers(design, probe->counts);
		}
	}
	cp_progress_stage("Testing the models", (size_t)CP_PRUNE_MODEL_COUNT * FOLD_COUNT);
	cp_parallel_for(settings->threads, CP_PRUNE_MODEL_COUNT, assess_model,
			&(assessment){probes, design, settings->seed, pruning->models});
	cp_progress_stage(NULL, 0);
	return pruning;
}

static void keep_published(const cp_probes *probes, cp_prune_method method, cp_keeping *choice)
{
	g_autoptr(GArray) listed = cp_choose_as_published(probes, method);

	for (size_t index = 0; index < listed->len; index++) {
		cp_probes_keep(probes, choice, g_array_index(listed, guint, index),
			       CP_KEPT_BY_SCORE);
	}
}

cp_pruning *cp_prune(const cp_probes *probes, const cp_prune_settings *settings)
{
	cp_keeping *choice = g_new0(cp_keeping, probes->count);

	for (size_t probe = 0; probe < probes->count; probe++) {
		if (cp_column_matches(probes->all[probe].column, settings->keep)) {
			cp_probes_keep(probes, choice, probe, CP_KEPT_ON_REQUEST);
		}
	}
	for (cp_prune_method method = 0; method < CP_PRUNE_METHOD_COUNT; method++) {
		if (!(settings->methods & (1U << method))) {
			continue;
		}
		if (method == CP_PRUNE_CAUSAL) {
			choose_causally(probes, settings->tolerance, settings->budget, choice);
		} else {
			keep_published(probes, method, choice);
		}
	}
	return assess(probes, choice, settings);
}

cp_pruning *cp_prune_nothing(const cp_probes *probes, const cp_prune_settings *settings)
{
	cp_keeping *choice = g_new(cp_keeping, probes->count);

	for (size_t probe = 0; probe < probes->count; probe++) {
		choice[probe] = CP_KEPT_ON_REQUEST;
	}
	return assess(probes, choice, settings);
}

void cp_pruning_free(cp_pruning *pruning)
{
	if (pruning) {
		g_free(pruning->choice);
		g_free(pruning->kept);
		g_free(pruning);
	}
}

double cp_pruning_r_squared(const cp_pruning *pruning)
{
	double best = -INFINITY;

	for (size_t model = 0; model < CP_PRUNE_MODEL_COUNT; model++) {
		best = fmax(best, pruning->models[model].r_squared);
	}
	return best;
}

const cp_probe *cp_pruning_stand_in(const cp_probes *probes, const cp_pruning *pruning,
				    size_t probe, double *correlation)
{
	const cp_probe *best = NULL;

	*correlation = LEAST_STAND_IN_CORRELATION;
	for (size_t index = 0; index < pruning->kept_count; index++) {
		const size_t other = pruning->kept[index];
		const double candidate = cp_correlation(
			probes->all[probe].counts, probes->all[other].counts, probes->window_count);

		if (candidate > *correlation) {
			*correlation = candidate;
			best = &probes->all[other];
		}
	}
	return best;
}
