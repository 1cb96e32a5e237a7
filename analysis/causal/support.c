/* SPDX-License-Identifier: MIT */
#include "analysis/causal/support.h"

#include <math.h>

#include "analysis/causal/balance.h"
#include "analysis/causal/overlap.h"
#include "analysis/stats/sampling.h"
#include "base/text.h"

#define LEAST_ROWS_PER_LEVEL 3
#define LEAST_SPARE_ROWS 3
#define MAX_BALANCE_ROWS 20000
#define MOST_STRETCHES_OF_A_BLOCK 6
/* Blocks make this many times fewer stretches than a random order. */
#define BLOCK_RARITY 3
/* One stretch is a block, however few the starts. */
#define LEAST_SHUFFLED_STRETCHES 2
#define MOST_OUT_OF_REACH 0.2

struct cp_support {
	const cp_frame *frame;
	const cp_column *objective;
	cp_balance *balance;
};

cp_support *cp_support_new(const cp_frame *frame)
{
	return cp_support_new_for(frame, NULL);
}

cp_support *cp_support_new_for(const cp_frame *frame, const cp_column *objective)
{
	const size_t count = MIN(cp_frame_row_count(frame), MAX_BALANCE_ROWS);
	g_autofree size_t *rows = cp_spread_rows(cp_frame_row_count(frame), count);
	cp_support *support = g_new(cp_support, 1);

	support->frame = frame;
	support->objective = objective;
	support->balance = cp_balance_new(frame, rows, count);
	return support;
}

void cp_support_free(cp_support *support)
{
	if (support) {
		cp_balance_free(support->balance);
		g_free(support);
	}
}

size_t cp_support_failure_count(const cp_support *support, size_t factor, const char *value)
{
	return cp_count_failures(support->frame, factor, value);
}

void cp_support_check_rivals(const cp_support *support, const double *choice, const double *versus,
			     cp_change *change)
{
	const cp_frame *frame = support->frame;
	const cp_study *study = cp_frame_study(frame);

	for (size_t index = 0; index < cp_frame_factor_count(frame); index++) {
		if (isnan(choice[index]) || !isnan(versus[index])) {
			continue;
		}
		for (size_t objective = 0; objective < cp_study_objective_count(study);
		     objective++) {
			if (!support->objective ||
			    support->objective == cp_study_objective(study, objective)) {
				cp_check_rivals(frame, index,
						cp_factor_level_of(cp_frame_factor(frame, index),
								   choice[index]),
						objective, change);
			}
		}
	}
}

/* How many stretches `count` things would make in a random order of `total` (Wald and Wolfowitz).
 */
static double stretches_by_chance(size_t count, size_t total)
{
	return (double)count * (double)(total - count + 1) / (double)total;
}

/* The runs under one start of a server cannot be shuffled, but the starts can. */
static gboolean has_shuffled_starts(const cp_frame *frame, const int *levels, int level,
				    size_t stretches)
{
	const size_t row_count = cp_frame_row_count(frame);
	g_autofree size_t *starts = NULL;
	size_t total = 0;
	size_t count = 0;

	if (stretches < LEAST_SHUFFLED_STRETCHES ||
	    !cp_table_bookkeeping(cp_study_table(cp_frame_study(frame)), CP_SERVER_START_HEADER)) {
		return FALSE;
	}
	/* They are numbered in the order of their first rows. */
	starts = cp_frame_batches(frame, CP_BATCH_SERVER_START);
	for (size_t row = 0; row < row_count; row++) {
		if (starts[row] == total) {
			total++;
			count += levels[row] == level;
		}
	}
	/* An option that changes under one start could have been shuffled run by run. */
	return count >= stretches &&
	       BLOCK_RARITY * (double)stretches > stretches_by_chance(count, total);
}

gboolean cp_support_is_blocked(const cp_support *support, size_t factor, int level)
{
	const size_t row_count = cp_frame_row_count(support->frame);
	const int *levels = cp_frame_factor(support->frame, factor)->levels;
	const size_t count = cp_frame_factor(support->frame, factor)->row_counts[level];
	const size_t window_count = cp_study_row_count(cp_frame_study(support->frame));
	const gboolean has_clock = cp_frame_clock(support->frame) != NULL;
	size_t stretches = 0;
	int previous = CP_NO_LEVEL;

	for (size_t position = 0; position < (has_clock ? row_count : window_count) &&
				  stretches <= MOST_STRETCHES_OF_A_BLOCK;
	     position++) {
		const size_t row =
			has_clock ? position : cp_frame_row_of_window(support->frame, position);

		if (row != CP_NOT_IN_FRAME) {
			stretches += levels[row] == level && previous != level;
			previous = levels[row];
		}
	}
	return count > 0 && stretches <= MOST_STRETCHES_OF_A_BLOCK &&
	       BLOCK_RARITY * (double)stretches <= stretches_by_chance(count, row_count) &&
	       !has_shuffled_starts(support->frame, levels, level, stretches);
}

gboolean cp_support_excludes(const cp_support *support, const double *choice)
{
	const size_t count = cp_frame_factor_count(support->frame);
	g_autofree double *settled = cp_choice_copy(support->frame, choice);
	cp_change probe = cp_change_unknown();

	if (cp_choice_settle(support->frame, settled)) {
		return TRUE;
	}
	for (size_t index = 0; index < count; index++) {
		for (size_t other = 0; other < index && !isnan(choice[index]); other++) {
			if (!isnan(choice[other])) {
				cp_check_overlap(support->frame, index, other, choice, &probe);
			}
		}
	}
	g_free(probe.reason);
	return probe.verdict == CP_VERDICT_UNSUPPORTED;
}

static size_t check_level(const cp_support *support, size_t index, int level, gboolean has_drift,
			  cp_change *change)
{
	const cp_factor *factor = cp_frame_factor(support->frame, index);
	size_t count = factor->applies ? 0 : factor->row_counts[level];
	size_t others = factor->applies ? 0 : cp_frame_row_count(support->frame) - count;

	for (size_t row = 0; factor->applies && row < cp_frame_row_count(support->frame); row++) {
		count += factor->applies[row] && factor->levels[row] == level;
		others += factor->applies[row] && factor->levels[row] != level;
	}
	if (others == 0) {
		cp_change_refuse(change, "constant", "%s had only this value. Vary it.",
				 factor->name);
		cp_change_drop_figures(change);
		return 0;
	}
	cp_check_failures(support->frame, index, level, change);
	if (has_drift && cp_support_is_blocked(support, index, level)) {
		cp_change_refuse(
			change, "blocked",
			"%s was changed only now and then while the machine drifted, so the "
			"two cannot be told apart. Record its values in random order.",
			factor->name);
		cp_change_drop_figures(change);
	}
	if (change->verdict != CP_VERDICT_UNSUPPORTED &&
	    MIN(count, others) < LEAST_ROWS_PER_LEVEL) {
		cp_change_refuse(
			change, "few-windows",
			"Only %zu independent window%s ran %s %s=%s. Record about %zu more.",
			MIN(count, others), cp_plural(MIN(count, others)),
			count <= others ? "with" : "without", factor->name, factor->labels[level],
			CP_ADVISED_ROWS_PER_LEVEL - MIN(count, others));
		return count <= others ? CP_ADVISED_ROWS_PER_LEVEL - count : 0;
	}
	return 0;
}

gboolean cp_support_bears_model(const cp_support *support)
{
	return cp_needs_screening(support->frame) ||
	       cp_frame_row_count(support->frame) >=
		       cp_frame_parameter_count(support->frame) + LEAST_SPARE_ROWS;
}

static size_t check_separable(const cp_support *support, const double *choice, const double *versus,
			      cp_change *change)
{
	const size_t row_count = cp_frame_row_count(support->frame);
	const size_t parameters = cp_frame_parameter_count(support->frame);
	g_autofree const char **aliases = cp_balance_aliases(support->balance, choice, versus);
	g_autofree char *names = cp_join_some(aliases, 4);

	if (!cp_support_bears_model(support)) {
		const size_t more = 2 * parameters + LEAST_SPARE_ROWS - row_count;

		cp_change_refuse(
			change, "few-windows",
			"%zu independent windows are too few for this many options and "
			"values. Record about %zu more, with the options varied at random.",
			row_count, more);
		cp_change_drop_figures(change);
		return more;
	}
	if (aliases[0]) {
		cp_change_refuse(change, "inseparable",
				 "It is inseparable from %s: they always changed together. Record "
				 "windows in which only one of them changes.",
				 names);
		cp_change_drop_figures(change);
	}
	return 0;
}

static void check_applies(const cp_frame *frame, const double *side, size_t index,
			  cp_change *change)
{
	const cp_factor *parent = cp_choice_switches_off(frame, side, index);

	if (parent) {
		cp_change_refuse(change, "not-applicable",
				 "%s does not apply with this value of %s. Change that too.",
				 cp_frame_factor(frame, index)->name, parent->name);
		cp_change_drop_figures(change);
	}
}

static cp_gaps check_side(const cp_support *support, const double *side, const double *other_side,
			  gboolean has_drift, cp_change *change)
{
	const cp_frame *frame = support->frame;
	cp_gaps gaps = {0};

	for (size_t index = 0; index < cp_frame_factor_count(frame); index++) {
		if (isnan(side[index]) ||
		    side[index] == cp_frame_factor(frame, index)->idle_value ||
		    !cp_choice_differs(side, other_side, index)) {
			continue;
		}
		check_applies(frame, side, index, change);
		gaps.more_windows +=
			check_level(support, index,
				    cp_factor_level_of(cp_frame_factor(frame, index), side[index]),
				    has_drift, change);
		for (size_t other = 0; other < cp_frame_factor_count(frame); other++) {
			if (other != index) {
				gaps.unseen_share =
					fmax(gaps.unseen_share,
					     cp_check_overlap(frame, index, other, side, change));
			}
		}
		gaps.unseen_share =
			fmax(gaps.unseen_share, cp_check_pairs(frame, index, side, change));
	}
	return gaps;
}

cp_gaps cp_support_check(const cp_support *support, const double *choice, const double *versus,
			 gboolean has_drift, gboolean needs_model, cp_change *change)
{
	const size_t for_all = needs_model ? check_separable(support, choice, versus, change) : 0;
	const cp_gaps own = check_side(support, choice, versus, has_drift, change);
	const cp_gaps other = check_side(support, versus, choice, has_drift, change);

	cp_support_check_rivals(support, choice, versus, change);
	return (cp_gaps){for_all ? for_all : own.more_windows,
			 fmax(own.unseen_share, other.unseen_share)};
}

gboolean cp_support_check_arms(const cp_frame *frame, const cp_arms *arms, const double *choice,
			       const double *versus, cp_change *change)
{
	for (int side = 0; side < arms->side_count; side++) {
		if (cp_arms_independent_count(arms, side) == 0) {
			g_autoptr(cp_config) config =
				cp_choice_to_config(frame, side == CP_ARM_SET ? choice : versus);
			g_autofree char *name = cp_config_to_text(config);

			cp_change_drop_figures(change);
			return cp_change_refuse(
				change, "not-observed",
				"No usable window ran with %s. Record some with it.", name);
		}
	}
	return TRUE;
}

gboolean cp_support_check_reach(double out_of_reach, cp_gaps *gaps, cp_change *change)
{
	gaps->unseen_share = fmax(gaps->unseen_share, out_of_reach);
	return out_of_reach <= MOST_OUT_OF_REACH ||
	       cp_change_refuse(
		       change, "no-overlap",
		       "%.0f%% of the windows had next to no chance of this setting, so weighting "
		       "cannot stand in for them. Vary it independently of the rest.",
		       100 * out_of_reach);
}
