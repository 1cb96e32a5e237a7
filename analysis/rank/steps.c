/* SPDX-License-Identifier: MIT */
#include <math.h>

#include "analysis/rank/context.h"
#include "analysis/rank/results.h"
#include "base/text.h"

/*
 * Of the values that are worse: that which most windows had, since it is probably the one in use,
 * or else the worst. NULL if no such value can be judged.
 */
static const cp_setting *find_origin(const cp_rank_context *context, const cp_setting *setting)
{
	const cp_factor *factor = cp_frame_factor(context->frame, setting->factor);
	const cp_goal goal = context->objective->goal;
	const cp_setting *worst = setting;

	for (size_t level = 0; level < factor->level_count; level++) {
		const cp_setting *other = context->settings[setting->factor][level];

		if (other->change.verdict == CP_VERDICT_UNSUPPORTED ||
		    cp_compare_changes(&setting->change, &other->change, goal) >= 0) {
			continue;
		}
		if (2 * other->windows > cp_frame_window_count(context->frame)) {
			return other;
		}
		worst = cp_compare_changes(&other->change, &worst->change, goal) > 0 ? other
										     : worst;
	}
	return worst != setting ? worst : NULL;
}

static void measure_step(const cp_rank_context *context, cp_setting *setting)
{
	const cp_factor *factor = cp_frame_factor(context->frame, setting->factor);
	const double held = cp_outcome_baseline(context->outcome)[setting->factor];
	const cp_setting *origin = isnan(held) ? find_origin(context, setting) : NULL;
	char buffer[G_ASCII_DTOSTR_BUF_SIZE];

	if (!isnan(held)) {
		setting->step = setting->change;
		setting->step.reason = NULL;
		setting->from = g_strdup(factor->is_continuous ? cp_format_number(held, buffer)
							       : factor->labels[(size_t)held]);
	} else if (origin) {
		g_autofree double *choice =
			cp_rank_choice(context, setting->factor, setting->design_value);
		g_autofree double *versus =
			cp_rank_choice(context, setting->factor, origin->design_value);

		setting->step = cp_inference_change(context->inference, choice, versus, NULL);
		cp_inference_judge(context->inference, choice, versus, context->objective->goal,
				   context->request->least_change_pct, &setting->step);
		cp_change_clear(&setting->step);
		if (setting->step.verdict == CP_VERDICT_BETTER) {
			setting->from = g_strdup(origin->value);
		}
	}
}

void cp_measure_steps(const cp_rank_context *context)
{
	const GPtrArray *settings = context->objective->settings;
	g_autofree gboolean *is_measured = g_new0(gboolean, cp_frame_option_count(context->frame));

	for (size_t index = 0; index < settings->len; index++) {
		cp_setting *setting = settings->pdata[index];

		if (setting->place && !is_measured[setting->factor]) {
			is_measured[setting->factor] = TRUE;
			measure_step(context, setting);
		}
	}
}

/* The combination if it is better than the best setting alone, and else that. */
static cp_scenario *choose_changes(const cp_rank_context *context, const cp_setting *best)
{
	const cp_scenario *combined = context->objective->combined;
	g_autofree double *choice = cp_rank_choice(context, best->factor, best->design_value);
	const gboolean combines =
		combined && combined->change.verdict == CP_VERDICT_BETTER &&
		cp_compare_changes(&combined->change, &best->change, context->objective->goal) < 0;
	cp_scenario *changes = cp_scenario_new(
		NULL, combines ? cp_config_copy(combined->set) : cp_config_new(), NULL);

	if (!combines) {
		cp_config_set(changes->set, best->option, best->value);
	}
	changes->change = combines ? combined->change : best->change;
	changes->change.reason = NULL;
	changes->windows =
		combines ? combined->windows : cp_count_windows_at(context->frame, choice);
	return changes;
}

void cp_choose_adoption(const cp_rank_context *context)
{
	const cp_frame *frame = context->frame;
	cp_objective_ranking *objective = context->objective;
	const cp_setting *best = cp_best_setting(objective);
	g_autoptr(cp_config) whole = NULL;

	if (!context->baseline || !best) {
		return;
	}
	objective->adoption = choose_changes(context, best);
	whole = cp_config_copy(context->baseline);
	for (size_t index = 0; index < cp_frame_factor_count(frame); index++) {
		const cp_factor *factor = cp_frame_factor(frame, index);
		const char *value = cp_config_lookup(objective->adoption->set, factor->name);

		if (value) {
			cp_config_set(whole, factor->name, value);
		} else if (cp_column_level_count(factor->cells) == 1) {
			cp_config_set(whole, factor->name, factor->labels[0]);
		}
	}
	objective->adopted = cp_study_spell(cp_frame_study(frame), whole);
}
