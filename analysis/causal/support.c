/* SPDX-License-Identifier: MIT */
#include "analysis/causal/support.h"

#include <gsl/gsl_randist.h>
#include <math.h>
#include <stdlib.h>

#include "analysis/causal/balance.h"
#include "analysis/causal/failures.h"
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
#define MANY_LEVELS 6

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
	const int level = cp_column_find_level(column, value);
	double number = NAN;
	size_t count = 0;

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
} track_record;

static track_record record_of(const cp_support *support, size_t index, size_t level)
{
	const cp_factor *factor = cp_frame_factor(support->frame, index);

	return (track_record){cp_support_failure_count(support, index, factor->labels[level]),
			      factor->window_counts[level]};
}

static double failure_rate(track_record record)
{
	return (double)record.failed / (double)(record.failed + record.succeeded);
}

/* Compares a level with those that fail less, so that a worse one cannot hide it. */
static void check_failures(const cp_support *support, size_t index, int level, cp_change *change)
{
	const cp_factor *factor = cp_frame_factor(support->frame, index);
	const track_record own = record_of(support, index, level);
	const size_t own_tried = own.failed + own.succeeded;
	track_record safer = {0};

	for (size_t other = 0; own.failed > 0 && other < factor->level_count; other++) {
		const track_record record = record_of(support, index, other);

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
	size_t stretches = 0;
	int previous = CP_NO_LEVEL;

	for (size_t position = 0; position < row_count; position++) {
		const size_t row = cp_frame_clock(support->frame)
					   ? position
					   : cp_frame_row_of_window(support->frame, position);

		stretches += levels[row] == level && previous != level;
		previous = levels[row];
	}
	return stretches <= MOST_STRETCHES_OF_A_BLOCK && 3.0 * stretches <= by_chance;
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

/* Checks one setting against what `other` would be: as `choice` forces it, or else as it was. */
static void check_overlap(const cp_frame *frame, size_t index, size_t other_index,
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

static gboolean differs(double left, double right)
{
	return left != right && !(isnan(left) && isnan(right));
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

static size_t check_separable(const cp_support *support, const double *choice, const double *versus,
			      cp_change *change)
{
	const size_t row_count = cp_frame_row_count(support->frame);
	const size_t parameters = cp_frame_parameter_count(support->frame);
	g_autofree const char **aliases = cp_balance_aliases(support->balance, choice, versus);
	g_autofree char *names = cp_join_some(aliases, 4);

	if (row_count < parameters + LEAST_SPARE_ROWS) {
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

static size_t check_side(const cp_support *support, const double *side, const double *other_side,
			 gboolean has_drift, cp_change *change)
{
	const size_t count = cp_frame_factor_count(support->frame);
	size_t more = 0;

	for (size_t index = 0; index < count; index++) {
		const cp_factor *factor = cp_frame_factor(support->frame, index);

		if (isnan(side[index]) || !differs(side[index], other_side[index])) {
			continue;
		}
		more += check_level(support, index, cp_factor_level_of(factor, side[index]),
				    has_drift, change);
		for (size_t other = 0; other < count; other++) {
			if (other != index) {
				check_overlap(support->frame, index, other, side, change);
			}
		}
	}
	return more;
}

size_t cp_support_check(const cp_support *support, const double *choice, const double *versus,
			gboolean has_drift, cp_change *change)
{
	const size_t for_all = check_separable(support, choice, versus, change);
	const size_t for_choice = check_side(support, choice, versus, has_drift, change);

	check_side(support, versus, choice, has_drift, change);
	return for_all ? for_all : for_choice;
}
