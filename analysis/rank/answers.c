/* SPDX-License-Identifier: MIT */
#include "analysis/causal/estimate.h"
#include "analysis/effect/effect.h"
#include "analysis/rank/context.h"
#include "analysis/rank/results.h"

/* Gives the query's two choices to `sides`; the second may be NULL. */
static gboolean answer_on_options(const cp_rank_context *context, cp_scenario *query,
				  double **sides, GError **error)
{
	const cp_frame *frame = context->frame;
	g_autofree char *subject = g_strdup_printf("The query \"%s\"", query->name);
	g_autofree double *choice = cp_choice_copy(frame, cp_outcome_baseline(context->outcome));
	g_autofree double *versus = query->versus ? cp_choice_copy(frame, choice) : NULL;

	if (!cp_choice_add(frame, choice, query->set, subject, error) ||
	    (versus && !cp_choice_add(frame, versus, query->versus, subject, error))) {
		return FALSE;
	}
	query->change = cp_inference_change(context->inference, choice, versus, NULL);
	query->windows = cp_count_windows_at(frame, choice);
	sides[CP_ARM_SET] = g_steal_pointer(&choice);
	sides[CP_ARM_VERSUS] = g_steal_pointer(&versus);
	return TRUE;
}

static gboolean sets_an_event(const cp_study *study, const cp_config *config)
{
	for (size_t index = 0; index < cp_config_count(config); index++) {
		const cp_column *column =
			cp_table_match(cp_study_table(study), cp_config_name(config, index));

		if (column && cp_column_role(column) == CP_ROLE_EVENT) {
			return TRUE;
		}
	}
	return FALSE;
}

/* The ranking's model knows only options, so an event is a question for `effect`. */
static gboolean answer_on_events(const cp_rank_context *context, cp_scenario *query, GError **error)
{
	const cp_query question = {
		.objective = context->objective->column,
		.set = query->set,
		.versus = query->versus,
		.learning = context->request->learning,
	};
	g_autoptr(cp_effect) effect = cp_effect_estimate(cp_frame_study(context->frame), &question,
							 context->warnings, error);

	if (!effect) {
		g_prefix_error(error, "The query \"%s\": ", query->name);
		return FALSE;
	}
	query->change = effect->change;
	effect->change.reason = NULL;
	query->windows = effect->set_window_count;
	query->assumptions = g_strdupv(effect->assumptions);
	return TRUE;
}

static int compare_queries(const void *left, const void *right, void *data)
{
	const cp_objective_ranking *objective = data;

	return cp_compare_changes(&(*(const cp_scenario *const *)left)->change,
				  &(*(const cp_scenario *const *)right)->change, objective->goal);
}

gboolean cp_answer_queries(const cp_rank_context *context, GError **error)
{
	const GPtrArray *asked = context->request->queries;
	const size_t count = asked ? asked->len : 0;
	g_autofree cp_change **changes = g_new(cp_change *, count);
	g_autoptr(GPtrArray) choices = g_ptr_array_new_with_free_func(g_free);
	double **sides;

	g_ptr_array_set_size(choices, (int)(CP_ARM_SIDES * count));
	sides = (double **)choices->pdata;
	for (size_t index = 0; index < count; index++) {
		const cp_scenario *question = asked->pdata[index];
		cp_scenario *query =
			cp_scenario_new(question->name, cp_config_copy(question->set),
					question->versus ? cp_config_copy(question->versus) : NULL);

		g_ptr_array_add(context->objective->queries, query);
		changes[index] = &query->change;
		if (!(sets_an_event(cp_frame_study(context->frame), query->set)
			      ? answer_on_events(context, query, error)
			      : answer_on_options(context, query, sides + CP_ARM_SIDES * index,
						  error))) {
			return FALSE;
		}
	}
	cp_pass_verdicts(changes, count, context->objective->goal,
			 context->request->least_change_pct);
	for (size_t index = 0; index < count; index++) {
		cp_scenario *query = context->objective->queries->pdata[index];
		double *const *own = sides + CP_ARM_SIDES * index;

		if (own[CP_ARM_SET]) {
			cp_find_exceptions(
				context->inference,
				cp_rank_question(context, own[CP_ARM_SET], own[CP_ARM_VERSUS]),
				&query->change, query->exceptions);
		}
	}
	g_ptr_array_sort_with_data(context->objective->queries, compare_queries,
				   context->objective);
	return TRUE;
}
