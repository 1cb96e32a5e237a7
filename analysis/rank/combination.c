/* SPDX-License-Identifier: MIT */
#include <math.h>

#include "analysis/causal/estimate.h"
#include "analysis/rank/context.h"
#include "analysis/rank/results.h"

/* A setting joins only if it gains this share of the mean, so that the advice stays short. */
#define LEAST_GAIN_PCT 0.5
/* It takes this many times more to displace the value that is better on its own. */
#define DISPLACEMENT_MARGIN 3
#define SEARCH_ROUNDS 2

typedef struct {
	const cp_rank_context *context;
	/* The baseline with the changes so far, and those changes alone. */
	double *choice;
	double *changes;
	double score;
} combination_search;

static double score_of(const cp_rank_context *context, const double *choice)
{
	const double mean = cp_outcome_rough_mean(context->outcome, choice);

	return context->objective->goal == CP_GOAL_MAXIMIZE ? mean : -mean;
}

static void try_setting(combination_search *search, const cp_setting *setting)
{
	const size_t option = setting->factor;
	const cp_rank_context *context = search->context;
	const double least_pct = fmax(LEAST_GAIN_PCT, context->request->least_change_pct) *
				 (isnan(search->changes[option]) ? 1 : DISPLACEMENT_MARGIN);
	g_autofree double *trial = cp_choice_copy(context->frame, search->choice);
	double score;

	trial[option] = setting->design_value;
	if (trial[option] == search->choice[option]) {
		return;
	}
	cp_choice_settle(context->frame, trial);
	if (isnan(trial[option])) {
		return;
	}
	score = score_of(context, trial);
	if (score > search->score + fabs(cp_outcome_base(context->outcome)) * least_pct / 100 &&
	    !cp_support_excludes(context->support, trial)) {
		search->changes[option] = trial[option];
		for (size_t factor = 0; factor < cp_frame_factor_count(context->frame); factor++) {
			search->choice[factor] = trial[factor];
			search->changes[factor] =
				isnan(trial[factor]) ? NAN : search->changes[factor];
		}
		search->score = score;
	}
}

/* Coordinate ascent over the settings that are better on their own, the best first. */
void cp_find_combination(const cp_rank_context *context)
{
	const GPtrArray *settings = context->objective->settings;
	g_autofree double *choice =
		cp_choice_copy(context->frame, cp_outcome_baseline(context->outcome));
	g_autofree double *changes = cp_choice_new(context->frame);
	combination_search search = {context, choice, changes, score_of(context, choice)};
	g_autoptr(cp_config) config = NULL;
	cp_scenario *combined;
	cp_change *change;

	for (size_t round = 0; round < SEARCH_ROUNDS; round++) {
		for (size_t index = 0; index < settings->len; index++) {
			if (((const cp_setting *)settings->pdata[index])->place) {
				try_setting(&search, settings->pdata[index]);
			}
		}
	}
	config = cp_choice_to_config(context->frame, changes);
	if (cp_config_count(config) < 2) {
		return;
	}
	combined = cp_scenario_new(NULL, g_steal_pointer(&config), NULL);
	combined->change = cp_inference_predict(context->inference, choice, NULL);
	combined->windows = cp_count_windows_at(context->frame, choice);
	change = &combined->change;
	cp_pass_verdicts(&change, 1, context->objective->goal, context->request->least_change_pct);
	cp_find_exceptions(context->inference, cp_rank_question(context, choice, NULL), change,
			   combined->exceptions);
	context->objective->combined = combined;
}
