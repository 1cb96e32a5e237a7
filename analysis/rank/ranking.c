/* SPDX-License-Identifier: MIT */
#include "analysis/rank/ranking.h"

#include <math.h>

#include "analysis/rank/context.h"
#include "analysis/rank/results.h"
#include "analysis/stats/summary.h"
#include "base/advice.h"
#include "base/error.h"
#include "base/text.h"

/* Squares of the objective must neither overflow nor vanish. */
#define MAX_MAGNITUDE 1e100

/* A choice for each `name=value` of the texts. */
static GPtrArray *read_forbidden(const cp_frame *frame, const char *const *texts, GError **error)
{
	g_autoptr(GPtrArray) choices = g_ptr_array_new_with_free_func(g_free);

	for (; texts && *texts; texts++) {
		g_autoptr(cp_config) config = cp_config_parse(*texts, error);
		double *choice = cp_choice_new(frame);

		g_ptr_array_add(choices, choice);
		if (!config) {
			g_prefix_error(error, "%s: ", cp_advice("--forbid"));
			return NULL;
		}
		if (!cp_choice_add(frame, choice, config, "--forbid", error)) {
			return NULL;
		}
	}
	return g_steal_pointer(&choices);
}

static void describe_fit(const cp_rank_context *context)
{
	const cp_study *study = cp_frame_study(context->frame);
	const cp_response *response = cp_outcome_response(context->outcome);
	cp_objective_ranking *objective = context->objective;

	objective->mean =
		cp_mean(cp_outcome_target(context->outcome), cp_frame_row_count(context->frame));
	if (context->baseline) {
		objective->baseline_mean = cp_outcome_base(context->outcome);
	}
	for (size_t member = 0; member < cp_response_member_count(response); member++) {
		cp_model_weight *model = g_new(cp_model_weight, 1);

		model->name = g_strdup(cp_response_member_name(response, member));
		model->weight = cp_response_member_weight(response, member);
		g_ptr_array_add(objective->models, model);
	}
	if (!cp_design_times(cp_frame_design(context->frame))) {
		return;
	}
	objective->has_drift = cp_inference_has_drifted(context->inference);
	objective->drift = g_new(double, cp_study_row_count(study));
	for (size_t window = 0; window < cp_study_row_count(study); window++) {
		objective->drift[window] = cp_inference_drift(
			context->inference)[cp_frame_row_of_window(context->frame, window)];
	}
}

static void warn_of_blocks(const cp_rank_context *context)
{
	g_autoptr(GPtrArray) blocked = g_ptr_array_new();
	g_autofree char *names = NULL;

	for (size_t option = 0; option < cp_frame_option_count(context->frame); option++) {
		if (cp_support_is_blocked(context->support, option, 0)) {
			g_ptr_array_add(blocked,
					(char *)cp_frame_factor(context->frame, option)->name);
		}
	}
	g_ptr_array_add(blocked, NULL);
	names = cp_join_some((const char *const *)blocked->pdata, 5);
	if (*names) {
		cp_warn(context->warnings, "blocked",
			"The values of %s ran in blocks. No drift shows, but anything else that changed "
			"between two blocks would pass for an effect. Run them in random order.",
			names);
	}
}

static void estimate_objective(cp_rank_context *context, const GPtrArray *forbidden)
{
	describe_fit(context);
	if (cp_frame_clock(context->frame) && !context->objective->has_drift) {
		warn_of_blocks(context);
	}
	cp_estimate_settings(context, forbidden);
	cp_trace_curves(context);
}

static gboolean advise_objective(const cp_rank_context *context, GError **error)
{
	cp_measure_steps(context);
	cp_explain_settings(context);
	cp_find_combination(context);
	cp_choose_adoption(context);
	cp_find_best_per_workload(context);
	cp_find_interactions(context);
	return cp_answer_queries(context, error);
}

static void clear_context(void *data)
{
	cp_rank_context *context = data;

	for (size_t option = 0; option < cp_frame_option_count(context->frame); option++) {
		g_free(context->settings[option]);
	}
	g_free(context->settings);
	cp_inference_free(context->inference);
}

static gboolean rank_objectives(cp_ranking *ranking, const cp_rank_context *shared,
				const double *baseline, GError **error)
{
	const cp_rank_request *request = shared->request;
	const cp_estimation method = {request->estimator, CP_MODEL_STACK, request->seed,
				      request->threads};
	g_autoptr(GPtrArray) forbidden = read_forbidden(shared->frame, request->forbidden, error);
	g_autoptr(GArray) contexts = g_array_new(FALSE, FALSE, sizeof(cp_rank_context));

	if (!forbidden) {
		return FALSE;
	}
	g_array_set_clear_func(contexts, clear_context);
	for (size_t index = 0; index < cp_study_objective_count(ranking->study); index++) {
		cp_rank_context *context;

		g_array_append_vals(contexts, shared, 1);
		context = &g_array_index(contexts, cp_rank_context, index);
		context->objective = cp_objective_ranking_new(ranking->study, index);
		g_ptr_array_add(ranking->objectives, context->objective);
		context->inference = cp_inference_new(shared->frame, context->objective->column,
						      baseline, &method, shared->warnings);
		context->outcome = cp_inference_outcome(context->inference);
		context->support = cp_inference_support(context->inference);
		g_ptr_array_add(ranking->mechanisms,
				cp_mechanism_new(shared->frame, context->objective->column));
		context->mechanism = ranking->mechanisms->pdata[index];
		estimate_objective(context, forbidden);
	}
	cp_share_advised_values((cp_rank_context *)contexts->data, contexts->len);
	for (size_t index = 0; index < contexts->len; index++) {
		if (!advise_objective(&g_array_index(contexts, cp_rank_context, index), error)) {
			return FALSE;
		}
	}
	if (contexts->len > 1) {
		cp_find_pareto_set((cp_rank_context *)contexts->data, contexts->len, ranking);
	}
	return TRUE;
}

static gboolean check_magnitudes(const cp_study *study, GError **error)
{
	for (size_t index = 0; index < cp_study_objective_count(study); index++) {
		const cp_column *column = cp_study_objective(study, index);
		double largest = 0;

		for (size_t window = 0; window < cp_study_row_count(study); window++) {
			largest = fmax(largest, fabs(cp_column_numbers(column)[window]));
		}
		if (largest > MAX_MAGNITUDE || (largest > 0 && largest < 1 / MAX_MAGNITUDE)) {
			return cp_fail_input(
				error,
				"The largest value of %s is %g, outside the range from 1e-100 to "
				"1e100. Check the column, or give it in other units.",
				cp_study_label(study, column), largest);
		}
	}
	return TRUE;
}

/* The choice that changes are measured from, which the ranking then names. */
static double *read_baseline(cp_ranking *ranking, const cp_rank_request *request, GError **error)
{
	const char *flag = request->baseline_flag ? request->baseline_flag : "--baseline";
	g_autofree double *baseline = cp_choice_new(ranking->frame);

	if (!request->baseline) {
		return g_steal_pointer(&baseline);
	}
	if (request->estimator != CP_ESTIMATOR_AUTO &&
	    request->estimator != CP_ESTIMATOR_GFORMULA) {
		cp_fail_usage(error,
			      "A change from one configuration needs the g-formula. Leave out "
			      "--estimator or %s.",
			      cp_advice(flag));
		return NULL;
	}
	if (!cp_choice_add(ranking->frame, baseline, request->baseline, flag, error)) {
		return NULL;
	}
	ranking->baseline = cp_choice_to_config(ranking->frame, baseline);
	return g_steal_pointer(&baseline);
}

cp_ranking *cp_rank(const cp_study *study, const cp_rank_request *request, cp_warnings *warnings,
		    GError **error)
{
	g_autoptr(cp_ranking) ranking = cp_ranking_new(study, cp_frame_new(study, warnings, error));
	const cp_frame *frame = ranking->frame;
	g_autofree double *baseline = NULL;
	g_autoptr(GError) cause = NULL;
	cp_rank_context shared = {.request = request, .frame = frame, .warnings = warnings};

	if (!frame || !check_magnitudes(study, error) ||
	    !cp_groups_check(request->groups, study, warnings, error)) {
		return NULL;
	}
	ranking->clock = cp_frame_clock(frame);
	baseline = read_baseline(ranking, request, &cause);
	if (!baseline && !request->may_drop_baseline) {
		g_propagate_error(error, g_steal_pointer(&cause));
		return NULL;
	}
	if (!baseline) {
		cp_warn(warnings, "current-unused",
			"Changes are from the mean of all windows, and not from the study's current "
			"settings. %s",
			cause->message);
		baseline = cp_choice_new(frame);
	}
	shared.baseline = ranking->baseline;
	return rank_objectives(ranking, &shared, baseline, error) ? g_steal_pointer(&ranking)
								  : NULL;
}
