/* SPDX-License-Identifier: MIT */
#include "analysis/causal/inference.h"

#include <math.h>

#include "analysis/causal/shifts.h"
#include "analysis/causal/steadiness.h"
#include "analysis/causal/weighting.h"
#include "analysis/causal/workloads.h"
#include "analysis/stats/sampling.h"
#include "analysis/stats/summary.h"
#include "base/parallel.h"
#include "base/progress.h"

/*
 * The stack is weighed by its errors in the objective's units, so it may be far off in a workload
 * that is this many times smaller than another. A process on logarithms is not.
 */
#define MOST_WORKLOAD_RATIO 5

struct cp_inference {
	const cp_frame *frame;
	cp_estimation method;
	cp_outcome *outcome;
	/* NULL unless the workloads are so unlike. */
	cp_outcome *local;
	cp_support *support;
	cp_shifts *shifts;
	cp_dependence *dependence;
	/* The outcome's frame, where a cycle is all that the rows of a block share; or NULL. */
	cp_frame *ungrouped;
	GArray *workloads;
	gboolean has_drifted;
	double *drift;
	/* Whether a setting that ran in a block cannot be told from time. */
	gboolean has_drift;
};

typedef struct {
	const cp_inference *inference;
	GArray *settings;
} settings_task;

const char *cp_estimator_name(cp_estimator estimator)
{
	static const char *const names[] = {"auto",     "ipw",        "gformula", "aipw",
					    "eff-aipw", "front-door", "dose"};

	return names[estimator];
}

/* Returns the column that the outcome is then fitted to. */
static const cp_column *allow_for_time(cp_inference *inference, const cp_column *objective,
				       const double *baseline, cp_warnings *warnings)
{
	const cp_frame *frame = inference->frame;
	const cp_estimation *method = &inference->method;
	const cp_response *response = cp_outcome_response(inference->outcome);
	cp_dependence *dependence = cp_dependence_new(inference->outcome, inference->support);

	inference->dependence = dependence;
	inference->has_drifted =
		cp_response_has_drift(response) || cp_dependence_has_cycle(dependence);
	inference->drift =
		g_memdup2(cp_response_drift(response), cp_frame_row_count(frame) * sizeof(double));
	inference->has_drift = !cp_dependence_explains_drift(dependence) &&
			       !cp_check_steadiness(inference->outcome, objective,
						    inference->has_drifted, warnings);
	cp_dependence_warn(dependence, cp_study_label(cp_frame_study(frame), objective), warnings);
	if (!cp_dependence_adjusted(dependence)) {
		return cp_shifts_levelled(inference->shifts);
	}
	if (cp_dependence_explains_drift(dependence)) {
		frame = inference->ungrouped = cp_frame_ungrouped(frame);
	}
	cp_outcome_free(inference->outcome);
	inference->outcome = cp_outcome_new(frame, cp_dependence_adjusted(dependence), baseline,
					    method->model, method->seed, method->threads);
	return cp_dependence_adjusted(dependence);
}

static gboolean has_unlike_workloads(const cp_inference *inference)
{
	const double *target = cp_outcome_target(inference->outcome);
	double least = INFINITY;
	double greatest = 0;

	for (size_t index = 0; index < inference->workloads->len; index++) {
		const cp_workload *workload =
			&g_array_index(inference->workloads, cp_workload, index);
		g_autofree double *values = cp_select_values(target, (size_t *)workload->rows->data,
							     workload->rows->len);
		const double median = cp_quantile(values, workload->rows->len, 0.5);

		if (workload->variable_count == 1 &&
		    isnan(cp_outcome_baseline(inference->outcome)[workload->factors[0]])) {
			least = fmin(least, median);
			greatest = fmax(greatest, median);
		}
	}
	return greatest > MOST_WORKLOAD_RATIO * least &&
	       cp_quantile(target, cp_frame_row_count(inference->frame), 0) > 0;
}

cp_inference *cp_inference_new(const cp_frame *frame, const cp_column *objective,
			       const double *baseline, const cp_estimation *method,
			       cp_warnings *warnings)
{
	cp_inference *inference = g_new0(cp_inference, 1);
	const cp_column *fitted;

	inference->frame = frame;
	inference->method = *method;
	inference->support = cp_support_new_for(frame, objective);
	inference->workloads = cp_workloads_new(frame);
	inference->shifts = cp_shifts_new(frame, objective, warnings);
	inference->outcome = cp_outcome_new(frame, cp_shifts_levelled(inference->shifts), baseline,
					    method->model, method->seed, method->threads);
	fitted = allow_for_time(inference, objective, baseline, warnings);
	if (method->model == CP_MODEL_STACK && has_unlike_workloads(inference)) {
		inference->local =
			cp_outcome_new(cp_outcome_frame(inference->outcome), fitted, baseline,
				       CP_MODEL_PROCESS, method->seed, method->threads);
	}
	cp_outcome_warn(inference->outcome, cp_study_label(cp_frame_study(frame), objective),
			warnings);
	return inference;
}

void cp_inference_free(cp_inference *inference)
{
	if (inference) {
		cp_outcome_free(inference->outcome);
		cp_outcome_free(inference->local);
		cp_frame_free(inference->ungrouped);
		cp_dependence_free(inference->dependence);
		cp_shifts_free(inference->shifts);
		cp_support_free(inference->support);
		g_array_unref(inference->workloads);
		g_free(inference->drift);
		g_free(inference);
	}
}

const cp_outcome *cp_inference_outcome(const cp_inference *inference)
{
	return inference->outcome;
}

const cp_outcome *cp_inference_local_outcome(const cp_inference *inference)
{
	return inference->local ? inference->local : inference->outcome;
}

static const cp_outcome *outcome_for(const cp_inference *inference, const double *choice,
				     const double *origin)
{
	for (size_t index = 0; index < inference->workloads->len; index++) {
		const size_t fixed =
			g_array_index(inference->workloads, cp_workload, index).factors[0];

		if (choice[fixed] == origin[fixed] &&
		    isnan(cp_outcome_baseline(inference->outcome)[fixed])) {
			return cp_inference_local_outcome(inference);
		}
	}
	return inference->outcome;
}

const cp_support *cp_inference_support(const cp_inference *inference)
{
	return inference->support;
}

const cp_dependence *cp_inference_dependence(const cp_inference *inference)
{
	return inference->dependence;
}

const GArray *cp_inference_workloads(const cp_inference *inference)
{
	return inference->workloads;
}

gboolean cp_inference_has_drifted(const cp_inference *inference)
{
	return inference->has_drifted;
}

const double *cp_inference_drift(const cp_inference *inference)
{
	return inference->drift;
}

static void allow_for_dependence(const cp_inference *inference, const double *choice,
				 const double *origin, cp_change *change)
{
	const double doubt = cp_dependence_doubt(inference->dependence, choice, origin, change);

	if (doubt > 0 && !isnan(change->standard_error)) {
		change->standard_error = hypot(change->standard_error, doubt);
		cp_outcome_fill_interval(inference->outcome, change);
	}
	for (size_t factor = 0; factor < cp_frame_factor_count(inference->frame); factor++) {
		if (cp_choice_differs(choice, origin, factor)) {
			cp_dependence_check(inference->dependence, factor, TRUE, change);
		}
	}
}

static cp_change estimate(const cp_inference *inference, cp_estimator estimator,
			  const double *choice, const double *versus, cp_gaps *gaps)
{
	const cp_frame *frame = cp_outcome_frame(inference->outcome);
	const double *origin = versus ? versus : cp_outcome_baseline(inference->outcome);
	const gboolean is_weighted =
		estimator != CP_ESTIMATOR_AUTO && estimator != CP_ESTIMATOR_GFORMULA;
	const gboolean bears_model = cp_support_bears_model(inference->support);
	const cp_outcome *outcome = outcome_for(inference, choice, origin);
	cp_change change = cp_outcome_change(outcome, choice, versus);
	/* No window ran with exactly one value of a quantity, so only the model can speak of it. */
	g_autoptr(cp_arms) arms =
		(is_weighted || !bears_model) && !cp_choice_forces_quantity(frame, choice)
			? cp_arms_new(frame, choice, origin, FALSE)
			: NULL;
	const gboolean is_by_cells = arms && (estimator == CP_ESTIMATOR_IPW || !bears_model) &&
				     cp_arms_are_saturated(arms);

	if (is_by_cells) {
		cp_change_by_cells(outcome, arms, bears_model, &change);
	}
	*gaps = cp_support_check(inference->support, choice, origin, inference->has_drift,
				 !is_by_cells, &change);
	if (arms && is_weighted && !is_by_cells && !isnan(change.amount) &&
	    cp_support_check_arms(frame, arms, choice, origin, &change)) {
		const double out_of_reach =
			cp_weigh_change(outcome, arms, estimator != CP_ESTIMATOR_IPW,
					inference->method.seed, &change);

		cp_support_check_reach(out_of_reach, gaps, &change);
	}
	allow_for_dependence(inference, choice, origin, &change);
	cp_shifts_widen(inference->shifts, choice, origin, &change);
	return change;
}

cp_change cp_inference_change(const cp_inference *inference, const double *choice,
			      const double *versus, cp_gaps *gaps)
{
	cp_gaps unwanted;

	return estimate(inference, inference->method.estimator, choice, versus,
			gaps ? gaps : &unwanted);
}

cp_change cp_inference_predict(const cp_inference *inference, const double *choice,
			       const double *versus)
{
	cp_gaps unwanted;

	return estimate(inference, CP_ESTIMATOR_GFORMULA, choice, versus, &unwanted);
}

static void clear_setting(void *setting)
{
	cp_change_clear(&((cp_level_change *)setting)->change);
}

static GArray *list_settings(const cp_frame *frame)
{
	GArray *settings = g_array_new(FALSE, FALSE, sizeof(cp_level_change));

	g_array_set_clear_func(settings, clear_setting);
	for (size_t option = 0; option < cp_frame_factor_count(frame); option++) {
		const cp_factor *factor = cp_frame_factor(frame, option);

		for (size_t level = 0; factor->is_option && level < factor->level_count; level++) {
			const cp_level_change setting = {.option = option, .level = level};

			g_array_append_val(settings, setting);
		}
	}
	return settings;
}

static void estimate_setting(size_t index, void *data)
{
	const settings_task *task = data;
	cp_level_change *setting = &g_array_index(task->settings, cp_level_change, index);
	g_autofree double *choice =
		cp_outcome_choice(task->inference->outcome, setting->option, setting->level);

	setting->change = cp_inference_change(task->inference, choice, NULL, &setting->gaps);
	cp_progress_step();
}

GArray *cp_inference_settings(const cp_inference *inference, cp_goal goal, double least_change_pct)
{
	GArray *settings = list_settings(inference->frame);
	g_autofree cp_change **changes = g_new(cp_change *, settings->len);

	cp_progress_stage("Estimating the settings", settings->len);
	cp_parallel_for(inference->method.threads, settings->len, estimate_setting,
			&(settings_task){inference, settings});
	cp_progress_stage(NULL, 0);
	for (size_t index = 0; index < settings->len; index++) {
		changes[index] = &g_array_index(settings, cp_level_change, index).change;
	}
	cp_pass_verdicts(changes, settings->len, goal, least_change_pct);
	return settings;
}

/* The index of the setting that a choice makes, or the number of settings. */
static size_t find_setting(const cp_inference *inference, const GArray *settings,
			   const double *choice)
{
	for (size_t index = 0; index < settings->len; index++) {
		const cp_level_change *setting = &g_array_index(settings, cp_level_change, index);
		g_autofree double *own =
			cp_outcome_choice(inference->outcome, setting->option, setting->level);
		gboolean is_same = TRUE;

		for (size_t factor = 0; factor < cp_frame_factor_count(inference->frame);
		     factor++) {
			is_same &= !cp_choice_differs(own, choice, factor);
		}
		if (is_same) {
			return index;
		}
	}
	return settings->len;
}

/* The family can only matter to a p-value between its strictest level and its laxest. */
void cp_inference_judge(const cp_inference *inference, const double *choice, const double *versus,
			cp_goal goal, double least_change_pct, cp_change *change)
{
	g_autoptr(GArray) listed = list_settings(inference->frame);
	const size_t index = versus ? listed->len : find_setting(inference, listed, choice);
	gboolean is_significant = change->p_value <= CP_FALSE_DISCOVERY_RATE;

	if (is_significant && index < listed->len &&
	    change->p_value * listed->len > CP_FALSE_DISCOVERY_RATE) {
		g_autoptr(GArray) settings = cp_inference_settings(inference, goal, 0);

		is_significant = g_array_index(settings, cp_level_change, index).change.verdict !=
				 CP_VERDICT_UNCLEAR;
	}
	cp_pass_verdict(change, is_significant, goal, least_change_pct);
}
