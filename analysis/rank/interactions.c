/* SPDX-License-Identifier: MIT */
#include <math.h>

#include "analysis/causal/estimate.h"
#include "analysis/rank/context.h"

#define MAX_OPTIONS 6
#define MAX_LEVELS 8
#define MAX_TESTED 4
/* An interaction is notable if one effect is this large, and the other this small beside it. */
#define LEAST_STRONG_PCT 10
#define MOST_WEAK_SHARE 0.33
/* Strict, since the pair was picked for looking large. */
#define DISTINCT_SCORE 3.3

/* An option that has an effect, with its worst and its best level. */
typedef struct {
	size_t option;
	size_t worst;
	size_t best;
	double span;
} effective_option;

typedef struct {
	effective_option moved;
	size_t other;
	size_t strong_level;
	size_t weak_level;
	double gap_pct;
} option_pair;

static int compare_falling(double left, double right)
{
	return (left < right) - (left > right);
}

static int compare_options(const void *left, const void *right)
{
	return compare_falling(((const effective_option *)left)->span,
			       ((const effective_option *)right)->span);
}

static int compare_pairs(const void *left, const void *right)
{
	return compare_falling(((const option_pair *)left)->gap_pct,
			       ((const option_pair *)right)->gap_pct);
}

static gboolean is_supported(const cp_rank_context *context, size_t option, size_t level)
{
	return context->settings[option][level]->change.verdict != CP_VERDICT_UNSUPPORTED;
}

static GArray *find_options(const cp_rank_context *context)
{
	GArray *options = g_array_new(FALSE, FALSE, sizeof(effective_option));

	for (size_t option = 0; option < cp_frame_option_count(context->frame); option++) {
		const cp_factor *factor = cp_frame_factor(context->frame, option);
		effective_option found = {.option = option};
		double least = INFINITY;
		double most = -INFINITY;
		gboolean has_effect = FALSE;

		for (size_t level = 0; level < factor->level_count; level++) {
			const cp_change *change = &context->settings[option][level]->change;
			const double gain = cp_change_gain(change, context->objective->goal);

			if (!is_supported(context, option, level)) {
				continue;
			}
			has_effect |= change->verdict != CP_VERDICT_UNCLEAR;
			found.worst = gain < least ? level : found.worst;
			found.best = gain > most ? level : found.best;
			least = fmin(least, gain);
			most = fmax(most, gain);
		}
		found.span = most - least;
		if (has_effect && found.span > 0) {
			g_array_append_val(options, found);
		}
	}
	g_array_sort(options, compare_options);
	return g_array_set_size(options, MIN(options->len, MAX_OPTIONS));
}

static double *choose_pair(const cp_rank_context *context, size_t option, size_t level,
			   size_t other, size_t other_level)
{
	double *choice = cp_outcome_choice(context->outcome, option, level);

	choice[other] = cp_frame_factor(context->frame, other)->values[other_level];
	return choice;
}

static double rough_effect_pct(const cp_rank_context *context, const effective_option *moved,
			       size_t other, size_t level)
{
	g_autofree double *to = choose_pair(context, moved->option, moved->best, other, level);
	g_autofree double *from = choose_pair(context, moved->option, moved->worst, other, level);
	const double before = cp_outcome_rough_mean(context->outcome, from);

	return 100 * fabs((cp_outcome_rough_mean(context->outcome, to) - before) / before);
}

static void screen_pair(const cp_rank_context *context, const effective_option *moved, size_t other,
			GArray *pairs)
{
	const size_t level_count = cp_frame_factor(context->frame, other)->level_count;
	option_pair found = {.moved = *moved, .other = other};
	double weakest = INFINITY;
	double strongest = 0;

	for (size_t step = 0; step < MIN(level_count, MAX_LEVELS); step++) {
		const size_t level = step * (level_count - 1) / (MIN(level_count, MAX_LEVELS) - 1);
		const double effect = is_supported(context, other, level)
					      ? rough_effect_pct(context, moved, other, level)
					      : NAN;

		found.weak_level = effect < weakest ? level : found.weak_level;
		found.strong_level = effect > strongest ? level : found.strong_level;
		weakest = fmin(weakest, effect);
		strongest = fmax(strongest, effect);
	}
	found.gap_pct = strongest - weakest;
	if (isfinite(strongest) && strongest >= LEAST_STRONG_PCT &&
	    weakest <= MOST_WEAK_SHARE * strongest) {
		g_array_append_val(pairs, found);
	}
}

static cp_change effect_at(const cp_rank_context *context, const option_pair *pair, size_t level)
{
	const effective_option *moved = &pair->moved;
	g_autofree double *to =
		choose_pair(context, moved->option, moved->best, pair->other, level);
	g_autofree double *from =
		choose_pair(context, moved->option, moved->worst, pair->other, level);
	cp_change change = cp_inference_predict(context->inference, to, from);
	cp_change *judged = &change;

	cp_pass_verdicts(&judged, 1, context->objective->goal, context->request->least_change_pct);
	cp_change_clear(&change);
	return change;
}

/* An interaction has two sides, and one tells it. */
static gboolean is_reported(const cp_rank_context *context, const option_pair *pair)
{
	const GPtrArray *interactions = context->objective->interactions;
	const char *option = cp_frame_factor(context->frame, pair->moved.option)->name;
	const char *other = cp_frame_factor(context->frame, pair->other)->name;

	for (size_t index = 0; index < interactions->len; index++) {
		const cp_interaction *known = interactions->pdata[index];

		if (g_str_equal(known->option, other) && g_str_equal(known->other, option)) {
			return TRUE;
		}
	}
	return FALSE;
}

static void test_pair(const cp_rank_context *context, const option_pair *pair)
{
	const cp_factor *option = cp_frame_factor(context->frame, pair->moved.option);
	const cp_factor *other = cp_frame_factor(context->frame, pair->other);
	const cp_change strong = effect_at(context, pair, pair->strong_level);
	const cp_change weak = effect_at(context, pair, pair->weak_level);
	const double gap =
		cp_change_pct(&strong, strong.amount) - cp_change_pct(&weak, weak.amount);
	const double error = hypot(cp_change_pct(&strong, strong.standard_error),
				   cp_change_pct(&weak, weak.standard_error));
	cp_interaction *interaction;

	if (strong.verdict == CP_VERDICT_UNSUPPORTED || weak.verdict == CP_VERDICT_UNSUPPORTED ||
	    !(fabs(gap) > DISTINCT_SCORE * error)) {
		return;
	}
	interaction = g_new(cp_interaction, 1);
	*interaction = (cp_interaction){
		.option = g_strdup(option->name),
		.from = g_strdup(option->labels[pair->moved.worst]),
		.to = g_strdup(option->labels[pair->moved.best]),
		.other = g_strdup(other->name),
		.strong_value = g_strdup(other->labels[pair->strong_level]),
		.weak_value = g_strdup(other->labels[pair->weak_level]),
		.strong = strong,
		.weak = weak,
	};
	g_ptr_array_add(context->objective->interactions, interaction);
}

void cp_find_interactions(const cp_rank_context *context)
{
	g_autoptr(GArray) options = find_options(context);
	g_autoptr(GArray) pairs = g_array_new(FALSE, FALSE, sizeof(option_pair));

	for (size_t moved = 0; moved < options->len; moved++) {
		for (size_t other = 0; other < options->len; other++) {
			if (other != moved) {
				screen_pair(context,
					    &g_array_index(options, effective_option, moved),
					    g_array_index(options, effective_option, other).option,
					    pairs);
			}
		}
	}
	g_array_sort(pairs, compare_pairs);
	for (size_t index = 0; index < MIN(pairs->len, MAX_TESTED); index++) {
		const option_pair *pair = &g_array_index(pairs, option_pair, index);

		if (!is_reported(context, pair)) {
			test_pair(context, pair);
		}
	}
}
