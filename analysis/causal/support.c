/* SPDX-License-Identifier: MIT */
#include "analysis/causal/support.h"

#include <gsl/gsl_cdf.h>
#include <gsl/gsl_randist.h>
#include <math.h>
#include <stdlib.h>

#include "analysis/causal/balance.h"
#include "analysis/stats/sampling.h"
#include "base/text.h"

#define LEAST_ROWS_PER_LEVEL 3
#define ADVISED_ROWS_PER_LEVEL 10
#define LEAST_SPARE_ROWS 3
#define MAX_BALANCE_ROWS 20000
#define MOST_STRETCHES_OF_A_BLOCK 6
/* Two settings that never ran together avoid each other if chance would do that this seldom. */
#define AVOIDANCE_LEVEL 1e-3
/* An effect may rest on the model alone for this share of the windows. */
#define MOST_UNSEEN_SHARE 0.25
#define MOST_OUT_OF_REACH 0.2
#define MANY_LEVELS 6
/* Failures are more frequent if a test at this level says so, or by this much. */
#define FAILURE_LEVEL 0.05
#define PLAIN_FAILURE_EXCESS 0.25

struct cp_support {
	const cp_frame *frame;
	cp_balance *balance;
};

cp_support *cp_support_new(const cp_frame *frame)
{
	const size_t count = MIN(cp_frame_row_count(frame), MAX_BALANCE_ROWS);
	g_autofree size_t *rows = cp_spread_rows(cp_frame_row_count(frame), count);
	cp_support *support = g_new(cp_support, 1);

	support->frame = frame;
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
	const cp_factor *option = cp_frame_factor(support->frame, factor);
	const cp_table *failures = cp_study_failures(cp_frame_study(support->frame));
	const cp_column *column = cp_table_lookup(failures, cp_column_header(option->column));
	double number = NAN;
	size_t count = 0;
	int level;

	if (!option->is_setting) {
		return 0;
	}
	level = cp_column_find_level(column, value);
	cp_parse_number(value, &number);
	for (size_t row = 0; row < cp_table_row_count(failures); row++) {
		const double own = cp_column_numbers(column)[row];

		if (option->is_continuous) {
			count += !isnan(own) && cp_factor_level_of(option, own) ==
							cp_factor_level_of(option, number);
		} else {
			count += level != CP_NO_LEVEL && cp_column_levels(column)[row] == level;
		}
	}
	return count;
}

typedef struct {
	size_t failed;
	size_t succeeded;
} failure_counts;

static failure_counts record_of(const cp_support *support, size_t index, size_t level)
{
	const cp_factor *factor = cp_frame_factor(support->frame, index);

	return (failure_counts){cp_support_failure_count(support, index, factor->labels[level]),
				factor->window_counts[level]};
}

static double failure_rate(failure_counts record)
{
	return (double)record.failed / (double)(record.failed + record.succeeded);
}

/* Compares a level with those that fail less, so that a worse one cannot hide it. */
static void check_failures(const cp_support *support, size_t index, int level, cp_change *change)
{
	const cp_factor *factor = cp_frame_factor(support->frame, index);
	const failure_counts own = record_of(support, index, level);
	const size_t own_tried = own.failed + own.succeeded;
	failure_counts safer = {0};

	for (size_t other = 0; own.failed > 0 && other < factor->level_count; other++) {
		const failure_counts record = record_of(support, index, other);

		if (failure_rate(record) < failure_rate(own)) {
			safer.failed += record.failed;
			safer.succeeded += record.succeeded;
		}
	}
	if (cp_fails_more_often(own.failed, own_tried, own.failed + safer.failed,
				own_tried + safer.failed + safer.succeeded)) {
		cp_change_refuse(
			change, "fails",
			"%s=%s failed in %zu of %zu windows, against %.0f%% with other values, "
			"so those that are left flatter it. Find out why it fails.",
			factor->name, factor->labels[level], own.failed, own.failed + own.succeeded,
			100 * failure_rate(safer));
	}
}

gboolean cp_support_is_blocked(const cp_support *support, size_t factor, int level)
{
	const size_t row_count = cp_frame_row_count(support->frame);
	const int *levels = cp_frame_factor(support->frame, factor)->levels;
	const size_t count = cp_frame_factor(support->frame, factor)->row_counts[level];
	const double by_chance = (double)count * (row_count - count + 1) / row_count;
	const size_t window_count = cp_study_row_count(cp_frame_study(support->frame));
	const gboolean has_clock = cp_frame_clock(support->frame) != NULL;
	size_t stretches = 0;
	int previous = CP_NO_LEVEL;

	for (size_t position = 0; position < (has_clock ? row_count : window_count); position++) {
		const size_t row =
			has_clock ? position : cp_frame_row_of_window(support->frame, position);

		if (row != CP_NOT_IN_FRAME) {
			stretches += levels[row] == level && previous != level;
			previous = levels[row];
		}
	}
	return count > 0 && stretches <= MOST_STRETCHES_OF_A_BLOCK && 3.0 * stretches <= by_chance;
}

/* Of a number with many values, those this many levels away can stand in for each other. */
static size_t nearness(const cp_frame *frame, size_t factor)
{
	const cp_design *design = cp_frame_design(frame);
	const size_t level_count = cp_design_level_count(design, factor);

	if (cp_design_kind(design, factor) == CP_FEATURE_NUMBER) {
		return 1;
	}
	return cp_design_kind(design, factor) == CP_FEATURE_ORDERED && level_count >= MANY_LEVELS
		       ? level_count / 4
		       : 0;
}

/* For each level of factor `other`, whether it avoids a level of factor `index`. */
static gboolean *find_avoiders(const cp_frame *frame, size_t index, int level, size_t other_index)
{
	const cp_factor *factor = cp_frame_factor(frame, index);
	const cp_factor *other = cp_frame_factor(frame, other_index);
	const size_t row_count = cp_frame_row_count(frame);
	const int own_reach = (int)nearness(frame, index);
	const size_t reach = nearness(frame, other_index);
	g_autofree gboolean *has_met = g_new0(gboolean, other->level_count);
	gboolean *avoids = g_new(gboolean, other->level_count);

	for (size_t row = 0; row < row_count; row++) {
		has_met[other->levels[row]] |= abs(factor->levels[row] - level) <= own_reach;
	}
	for (size_t value = 0; value < other->level_count; value++) {
		const size_t count = other->row_counts[value];

		avoids[value] = TRUE;
		for (size_t near = value - MIN(value, reach);
		     near <= value + reach && near < other->level_count; near++) {
			avoids[value] &= !has_met[near];
		}
		avoids[value] =
			avoids[value] &&
			gsl_ran_hypergeometric_pdf(0, count, row_count - count,
						   factor->row_counts[level]) < AVOIDANCE_LEVEL;
	}
	return avoids;
}

/* Checks one setting against what `other` would be: as `choice` forces it, or else as it was.
 * Returns the share of the rows that it never met. */
static double check_overlap(const cp_frame *frame, size_t index, size_t other_index,
			    const double *choice, cp_change *change)
{
	const cp_factor *factor = cp_frame_factor(frame, index);
	const cp_factor *other = cp_frame_factor(frame, other_index);
	const int level = cp_factor_level_of(factor, choice[index]);
	g_autofree gboolean *avoids = find_avoiders(frame, index, level, other_index);
	const gboolean is_forced = !isnan(choice[other_index]);
	size_t unseen = 0;
	size_t example = 0;

	for (size_t value = 0; value < other->level_count; value++) {
		if (avoids[value] &&
		    (!is_forced || (int)value == cp_factor_level_of(other, choice[other_index]))) {
			unseen += is_forced ? cp_frame_row_count(frame) : other->row_counts[value];
			example = value;
		}
	}
	if (unseen > MOST_UNSEEN_SHARE * cp_frame_row_count(frame)) {
		cp_change_refuse(change, "no-overlap",
				 "%s=%s never ran with %s%s%s. Record about %d windows with both.",
				 factor->name, factor->labels[level], other->name,
				 other->is_continuous ? " near " : "=", other->labels[example],
				 ADVISED_ROWS_PER_LEVEL);
	}
	return (double)unseen / cp_frame_row_count(frame);
}

/*
 * The same for the pairs of levels of two free factors, which a setting can avoid although it meets
 * each level. `rows` are the setting's. Most pairs are all met within a few of them.
 */
static double check_pair(const cp_frame *frame, const cp_factor *factor, const GArray *rows,
			 const cp_factor *left, const cp_factor *right, cp_change *change)
{
	const size_t row_count = cp_frame_row_count(frame);
	const size_t width = right->level_count;
	const size_t cell_count = left->level_count * width;
	/* Chance has as many tries as there are pairs. */
	const double level = AVOIDANCE_LEVEL / pow(cp_frame_factor_count(frame), 2);
	gboolean has_met[MANY_LEVELS * MANY_LEVELS] = {0};
	size_t counts[MANY_LEVELS * MANY_LEVELS] = {0};
	size_t met_count = 0;
	size_t unseen = 0;
	size_t example = 0;

	for (size_t index = 0; index < rows->len && met_count < cell_count; index++) {
		const size_t row = g_array_index(rows, size_t, index);
		const size_t cell = left->levels[row] * width + right->levels[row];

		met_count += !has_met[cell];
		has_met[cell] = TRUE;
	}
	for (size_t row = 0; met_count < cell_count && row < row_count; row++) {
		counts[left->levels[row] * width + right->levels[row]]++;
	}
	for (size_t cell = 0; cell < cell_count; cell++) {
		if (!has_met[cell] &&
		    gsl_ran_hypergeometric_pdf(0, counts[cell], row_count - counts[cell],
					       rows->len) < level) {
			unseen += counts[cell];
			example = cell;
		}
	}
	if (unseen > MOST_UNSEEN_SHARE * row_count) {
		cp_change_refuse(
			change, "no-overlap",
			"%s=%s never ran with both %s=%s and %s=%s. Record about %d windows "
			"with all three.",
			factor->name, factor->labels[factor->levels[*(size_t *)rows->data]],
			left->name, left->labels[example / width], right->name,
			right->labels[example % width], ADVISED_ROWS_PER_LEVEL);
	}
	return (double)unseen / row_count;
}

static double check_pairs(const cp_frame *frame, size_t index, const double *choice,
			  cp_change *change)
{
	const cp_factor *factor = cp_frame_factor(frame, index);
	g_autoptr(GArray) rows = g_array_new(FALSE, FALSE, sizeof(size_t));
	g_autoptr(GPtrArray) others = g_ptr_array_new();
	double unseen = 0;

	for (size_t row = 0; !factor->is_continuous && row < cp_frame_row_count(frame); row++) {
		if (factor->levels[row] == (int)choice[index]) {
			g_array_append_val(rows, row);
		}
	}
	for (size_t other = 0; rows->len > 0 && other < cp_frame_factor_count(frame); other++) {
		const cp_factor *right = cp_frame_factor(frame, other);

		if (!isnan(choice[other]) || right->is_continuous ||
		    right->level_count >= MANY_LEVELS) {
			continue;
		}
		for (size_t left = 0; left < others->len; left++) {
			unseen = fmax(unseen, check_pair(frame, factor, rows, others->pdata[left],
							 right, change));
		}
		g_ptr_array_add(others, (void *)right);
	}
	return unseen;
}

gboolean cp_support_excludes(const cp_support *support, const double *choice)
{
	const size_t count = cp_frame_factor_count(support->frame);
	cp_change probe = cp_change_unknown();

	for (size_t index = 0; index < count; index++) {
		for (size_t other = 0; other < index && !isnan(choice[index]); other++) {
			if (!isnan(choice[other])) {
				check_overlap(support->frame, index, other, choice, &probe);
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
	const size_t count = factor->row_counts[level];
	const size_t others = cp_frame_row_count(support->frame) - count;

	if (others == 0) {
		cp_change_refuse(change, "constant", "%s had only this value. Vary it.",
				 factor->name);
		cp_change_drop_figures(change);
		return 0;
	}
	check_failures(support, index, level, change);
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
			ADVISED_ROWS_PER_LEVEL - MIN(count, others));
		return count <= others ? ADVISED_ROWS_PER_LEVEL - count : 0;
	}
	return 0;
}

gboolean cp_support_bears_model(const cp_support *support)
{
	return cp_frame_row_count(support->frame) >=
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

static cp_gaps check_side(const cp_support *support, const double *side, const double *other_side,
			  gboolean has_drift, cp_change *change)
{
	const cp_frame *frame = support->frame;
	cp_gaps gaps = {0};

	for (size_t index = 0; index < cp_frame_factor_count(frame); index++) {
		if (isnan(side[index]) || !cp_choice_differs(side, other_side, index)) {
			continue;
		}
		gaps.more_windows +=
			check_level(support, index,
				    cp_factor_level_of(cp_frame_factor(frame, index), side[index]),
				    has_drift, change);
		for (size_t other = 0; other < cp_frame_factor_count(frame); other++) {
			if (other != index) {
				gaps.unseen_share =
					fmax(gaps.unseen_share,
					     check_overlap(frame, index, other, side, change));
			}
		}
		gaps.unseen_share =
			fmax(gaps.unseen_share, check_pairs(frame, index, side, change));
	}
	return gaps;
}

cp_gaps cp_support_check(const cp_support *support, const double *choice, const double *versus,
			 gboolean has_drift, gboolean needs_model, cp_change *change)
{
	const size_t for_all = needs_model ? check_separable(support, choice, versus, change) : 0;
	const cp_gaps own = check_side(support, choice, versus, has_drift, change);
	const cp_gaps other = check_side(support, versus, choice, has_drift, change);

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

gboolean cp_fails_more_often(size_t failed, size_t tried, size_t all_failed, size_t all_tried)
{
	if (failed == 0 || tried == all_tried) {
		return FALSE;
	}
	return gsl_cdf_hypergeometric_Q(failed - 1, all_failed, all_tried - all_failed, tried) <
		       FAILURE_LEVEL ||
	       (double)failed / tried >=
		       (double)(all_failed - failed) / (all_tried - tried) + PLAIN_FAILURE_EXCESS;
}
