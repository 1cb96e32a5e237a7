/* SPDX-License-Identifier: MIT */
#include "analysis/rank/results.h"

#include <math.h>
#include <string.h>

cp_part *cp_part_new(const char *name)
{
	cp_part *part = g_new0(cp_part, 1);

	part->name = g_strdup(name);
	part->also = g_ptr_array_new_with_free_func(g_free);
	return part;
}

static void free_part(void *data)
{
	cp_part *part = data;

	g_free(part->name);
	g_ptr_array_unref(part->also);
	g_free(part);
}

GPtrArray *cp_parts_new(void)
{
	return g_ptr_array_new_with_free_func(free_part);
}

static int compare_shares(const void *left, const void *right)
{
	const double left_share = (*(const cp_part *const *)left)->share;
	const double right_share = (*(const cp_part *const *)right)->share;

	return (left_share < right_share) - (left_share > right_share);
}

void cp_parts_sort(GPtrArray *parts)
{
	g_ptr_array_sort(parts, compare_shares);
}

cp_setting *cp_setting_new(const char *option, const char *value)
{
	cp_setting *setting = g_new0(cp_setting, 1);

	setting->option = g_strdup(option);
	setting->value = g_strdup(value);
	setting->design_value = NAN;
	setting->change = cp_change_unknown();
	setting->step = cp_change_unknown();
	setting->via = cp_parts_new();
	setting->groups = cp_parts_new();
	setting->waits = cp_parts_new();
	setting->exceptions = cp_local_changes_new();
	return setting;
}

void cp_setting_free(void *data)
{
	cp_setting *setting = data;

	g_free(setting->option);
	g_free(setting->value);
	g_free(setting->from);
	g_free(setting->change.reason);
	g_ptr_array_unref(setting->via);
	g_ptr_array_unref(setting->groups);
	g_ptr_array_unref(setting->waits);
	g_array_unref(setting->exceptions);
	g_free(setting);
}

const cp_setting *cp_find_setting(const cp_objective_ranking *objective, const char *option,
				  const char *value)
{
	for (size_t index = 0; index < objective->settings->len; index++) {
		const cp_setting *setting = objective->settings->pdata[index];

		if (strcmp(setting->option, option) == 0 && strcmp(setting->value, value) == 0) {
			return setting;
		}
	}
	return NULL;
}

const cp_setting *cp_best_setting(const cp_objective_ranking *objective)
{
	for (size_t index = 0; index < objective->settings->len; index++) {
		const cp_setting *setting = objective->settings->pdata[index];

		if (setting->place) {
			return setting;
		}
	}
	return NULL;
}

gboolean cp_setting_has_effect(const cp_setting *setting)
{
	return setting->change.verdict == CP_VERDICT_BETTER ||
	       setting->change.verdict == CP_VERDICT_WORSE;
}

cp_curve *cp_curve_new(const char *option)
{
	cp_curve *curve = g_new0(cp_curve, 1);

	curve->option = option;
	curve->points = g_array_new(FALSE, FALSE, sizeof(cp_curve_point));
	return curve;
}

static void free_curve(void *data)
{
	g_array_unref(((cp_curve *)data)->points);
	g_free(data);
}

const cp_curve *cp_find_curve(const cp_objective_ranking *objective, const char *option)
{
	for (size_t index = 0; index < objective->curves->len; index++) {
		const cp_curve *curve = objective->curves->pdata[index];

		if (strcmp(curve->option, option) == 0) {
			return curve;
		}
	}
	return NULL;
}

gboolean cp_is_tradeoff(const cp_ranking *ranking, const cp_setting *setting)
{
	gboolean helps = FALSE;
	gboolean harms = FALSE;

	for (size_t index = 0; index < ranking->objectives->len; index++) {
		const cp_setting *same = cp_find_setting(ranking->objectives->pdata[index],
							 setting->option, setting->value);

		helps |= same && same->change.verdict == CP_VERDICT_BETTER;
		harms |= same && same->change.verdict == CP_VERDICT_WORSE;
	}
	return helps && harms && !setting->is_forbidden;
}

cp_scenario *cp_scenario_new(const char *name, cp_config *set, cp_config *versus)
{
	cp_scenario *scenario = g_new0(cp_scenario, 1);

	scenario->name = g_strdup(name);
	scenario->set = set;
	scenario->versus = versus;
	scenario->change = cp_change_unknown();
	scenario->exceptions = cp_local_changes_new();
	return scenario;
}

void cp_scenario_free(cp_scenario *scenario)
{
	if (scenario) {
		g_free(scenario->name);
		cp_config_free(scenario->set);
		cp_config_free(scenario->versus);
		g_free(scenario->change.reason);
		g_strfreev(scenario->assumptions);
		g_array_unref(scenario->exceptions);
		g_free(scenario);
	}
}

GPtrArray *cp_scenarios_new(void)
{
	return g_ptr_array_new_with_free_func((GDestroyNotify)cp_scenario_free);
}

static void free_interaction(void *data)
{
	cp_interaction *interaction = data;

	g_free(interaction->option);
	g_free(interaction->from);
	g_free(interaction->to);
	g_free(interaction->other);
	g_free(interaction->strong_value);
	g_free(interaction->weak_value);
	g_free(interaction);
}

static void free_model_weight(void *data)
{
	cp_model_weight *model = data;

	g_free(model->name);
	g_free(model);
}

static void clear_local_best(void *data)
{
	cp_local_best *best = data;

	cp_config_free(best->where);
	cp_config_free(best->config);
}

cp_objective_ranking *cp_objective_ranking_new(const cp_study *study, size_t index)
{
	cp_objective_ranking *objective = g_new0(cp_objective_ranking, 1);

	objective->column = cp_study_objective(study, index);
	objective->name = cp_study_label(study, objective->column);
	objective->goal = cp_study_goal(study, index);
	objective->baseline_mean = NAN;
	objective->settings = g_ptr_array_new_with_free_func(cp_setting_free);
	objective->curves = g_ptr_array_new_with_free_func(free_curve);
	objective->best_for = g_array_new(FALSE, FALSE, sizeof(cp_local_best));
	g_array_set_clear_func(objective->best_for, clear_local_best);
	objective->queries = cp_scenarios_new();
	objective->interactions = g_ptr_array_new_with_free_func(free_interaction);
	objective->models = g_ptr_array_new_with_free_func(free_model_weight);
	return objective;
}

static void free_objective(void *data)
{
	cp_objective_ranking *objective = data;

	g_ptr_array_unref(objective->settings);
	g_ptr_array_unref(objective->curves);
	cp_scenario_free(objective->adoption);
	cp_config_free(objective->adopted);
	cp_scenario_free(objective->combined);
	g_array_unref(objective->best_for);
	g_ptr_array_unref(objective->queries);
	g_ptr_array_unref(objective->interactions);
	g_ptr_array_unref(objective->models);
	g_free(objective->drift);
	g_free(objective);
}

static void free_pareto_point(void *data)
{
	cp_pareto_point *point = data;

	cp_config_free(point->config);
	g_free(point->means);
	g_free(point);
}

cp_ranking *cp_ranking_new(const cp_study *study, cp_frame *frame)
{
	cp_ranking *ranking = g_new0(cp_ranking, 1);

	ranking->study = study;
	ranking->frame = frame;
	ranking->mechanisms = g_ptr_array_new_with_free_func((GDestroyNotify)cp_mechanism_free);
	ranking->objectives = g_ptr_array_new_with_free_func(free_objective);
	ranking->pareto = g_ptr_array_new_with_free_func(free_pareto_point);
	ranking->dominated = g_array_new(FALSE, FALSE, sizeof(double));
	return ranking;
}

void cp_ranking_free(cp_ranking *ranking)
{
	if (ranking) {
		cp_config_free(ranking->baseline);
		g_ptr_array_unref(ranking->objectives);
		g_ptr_array_unref(ranking->pareto);
		g_array_unref(ranking->dominated);
		g_ptr_array_unref(ranking->mechanisms);
		cp_frame_free(ranking->frame);
		g_free(ranking);
	}
}

/* A setting never comes before the one that supersedes it. */
static const cp_change *sorting_change(const cp_setting *setting, cp_goal goal)
{
	const cp_setting *advised = setting->superseded_by;

	return advised && cp_compare_changes(&setting->change, &advised->change, goal) < 0
		       ? &advised->change
		       : &setting->change;
}

static int compare_settings(const void *left_slot, const void *right_slot, void *data)
{
	const cp_objective_ranking *objective = data;
	const cp_setting *left = *(const cp_setting *const *)left_slot;
	const cp_setting *right = *(const cp_setting *const *)right_slot;
	const cp_goal goal = objective->goal;
	const int order =
		cp_compare_changes(sorting_change(left, goal), sorting_change(right, goal), goal);

	if (left->is_forbidden != right->is_forbidden &&
	    left->change.verdict != CP_VERDICT_UNSUPPORTED &&
	    right->change.verdict != CP_VERDICT_UNSUPPORTED) {
		return left->is_forbidden - right->is_forbidden;
	}
	return order ? order : (left->superseded_by != NULL) - (right->superseded_by != NULL);
}

void cp_order_settings(cp_objective_ranking *objective)
{
	const cp_setting *leader = NULL;
	size_t position = 0;

	g_ptr_array_sort_with_data(objective->settings, compare_settings, objective);
	for (size_t index = 0; index < objective->settings->len; index++) {
		cp_setting *setting = objective->settings->pdata[index];
		const cp_change *change = &setting->change;

		setting->place = 0;
		if (change->verdict != CP_VERDICT_BETTER || setting->is_forbidden ||
		    setting->superseded_by) {
			continue;
		}
		position++;
		if (leader && fabs(leader->change.amount - change->amount) <=
				      CP_DISTINCT_SCORE * hypot(leader->change.standard_error,
								change->standard_error)) {
			setting->place = leader->place;
		} else {
			setting->place = position;
			leader = setting;
		}
	}
}

size_t cp_count_windows_at(const cp_frame *frame, const double *choice)
{
	g_autofree double *settled = cp_choice_copy(frame, choice);
	size_t count = 0;

	cp_choice_settle(frame, settled);
	if (!cp_choice_forces_quantity(frame, settled)) {
		return cp_choice_window_count(frame, settled);
	}
	for (size_t window = 0; window < cp_study_row_count(cp_frame_study(frame)); window++) {
		const size_t row = cp_frame_row_of_window(frame, window);
		gboolean has_all = row != CP_NOT_IN_FRAME;

		for (size_t index = 0; has_all && index < cp_frame_factor_count(frame); index++) {
			const gboolean *applies = cp_frame_factor(frame, index)->applies;

			has_all = isnan(settled[index]) ||
				  ((!applies || applies[row]) &&
				   cp_design_values(cp_frame_design(frame), index)[row] ==
					   settled[index]);
		}
		count += has_all;
	}
	return count;
}

void cp_count_own_windows(const cp_frame *frame, cp_setting *setting)
{
	g_autofree double *choice = cp_choice_new(frame);

	if (cp_frame_factor(frame, setting->factor)->is_continuous) {
		choice[setting->factor] = setting->design_value;
		setting->windows = cp_count_windows_at(frame, choice);
	}
}
