/* SPDX-License-Identifier: MIT */
#include "analysis/causal/contrast/sides.h"

#include <math.h>

#include "analysis/causal/survival.h"
#include "analysis/stats/sampling.h"
#include "analysis/stats/summary.h"
#include "base/error.h"
#include "base/text.h"
#include "table/spread.h"

#define SIDE_HEADER "note.causalperf.side"
#define ORIGIN_HEADER "note.causalperf.origin"
/* With fewer, nothing shows how much recordings differ by themselves. */
#define LEAST_RECORDINGS 3
/* Smaller blocks would cost a model more than they tell it. */
#define WINDOWS_PER_BLOCK 4

struct cp_sides {
	cp_study *study;
	size_t counts[CP_SIDE_COUNT];
	const double *origins;
	size_t *time_order;
	size_t failed_counts[CP_SIDE_COUNT];
	size_t incomplete_counts[CP_SIDE_COUNT];
	size_t *recordings;
	/* A table of one column, or NULL. */
	cp_table *blocks;
	gboolean are_two_files;
};

const char *cp_side_name(cp_side side)
{
	return side == CP_SIDE_GOOD ? "good" : "bad";
}

static gboolean cell_is(const cp_column *column, size_t row, const char *text)
{
	double number;

	if (cp_column_get_type(column) == CP_COLUMN_TEXT) {
		return cp_column_text(column, row) &&
		       cp_same_value(cp_column_text(column, row), text);
	}
	return cp_parse_number(text, &number) && cp_column_numbers(column)[row] == number;
}

static const char *without_mark(const char *name)
{
	return name + (*name == '@');
}

static gboolean fail_no_match(const cp_table *table, const cp_column *column, const char *value,
			      GError **error)
{
	const size_t count =
		cp_column_get_type(column) == CP_COLUMN_TEXT ? cp_column_level_count(column) : 0;
	g_autofree const char **levels = g_new0(const char *, count + 1);
	g_autofree char *some = NULL;

	for (size_t level = 0; level < count; level++) {
		levels[level] = cp_column_level(column, level);
	}
	some = cp_join_some(levels, 6);
	return cp_fail_input(error, "No window has %s=%s and the other conditions. %s%s.",
			     cp_table_label(table, column), value,
			     count ? "Its values are " : "`causalperf table` shows each window",
			     some);
}

/* A flag per row, or NULL. */
static gboolean *match_rows(const cp_selection *selection, GError **error)
{
	const size_t row_count = cp_table_row_count(selection->table);
	const size_t condition_count = selection->where ? cp_config_count(selection->where) : 0;
	g_autofree gboolean *matches = g_new(gboolean, row_count + 1);

	for (size_t row = 0; row < row_count; row++) {
		matches[row] = TRUE;
	}
	for (size_t index = 0; index < condition_count; index++) {
		const char *name = without_mark(cp_config_name(selection->where, index));
		const char *value = cp_config_value(selection->where, index);
		const cp_column *column = cp_table_find(selection->table, name, error);
		size_t match_count = 0;

		if (!column) {
			return NULL;
		}
		for (size_t row = 0; row < row_count; row++) {
			matches[row] = matches[row] && cell_is(column, row, value);
			match_count += matches[row];
		}
		if (match_count == 0) {
			fail_no_match(selection->table, column, value, error);
			return NULL;
		}
	}
	return g_steal_pointer(&matches);
}

/* With `origins`, a column of that header says where each row came from. */
static cp_table *select_flagged(const cp_table *table, const gboolean *flags, const char *origins)
{
	g_autofree size_t *rows = g_new(size_t, cp_table_row_count(table) + 1);
	size_t count = 0;
	cp_table *part;
	cp_column *column;

	for (size_t row = 0; row < cp_table_row_count(table); row++) {
		rows[count] = row;
		count += flags[row];
	}
	part = cp_table_select_rows(table, rows, count);
	column = origins ? cp_table_ensure_column(part, origins, CP_COLUMN_NUMBERS) : NULL;
	for (size_t row = 0; column && row < count; row++) {
		cp_column_set_number(column, row, rows[row]);
	}
	return part;
}

cp_table *cp_selection_table(const cp_selection *selection, GError **error)
{
	g_autofree gboolean *matches = match_rows(selection, error);

	return matches ? select_flagged(selection->table, matches, NULL) : NULL;
}

static gboolean share_out_rows(const cp_selection selections[], gboolean *good, gboolean *bad,
			       GError **error)
{
	for (size_t row = 0; row < cp_table_row_count(selections[0].table); row++) {
		if (!selections[CP_SIDE_BAD].where) {
			bad[row] = !good[row];
		} else if (!selections[CP_SIDE_GOOD].where) {
			good[row] = !bad[row];
		} else if (good[row] && bad[row]) {
			return cp_fail_usage(error, "Some windows meet both --good-where and "
						    "--bad-where. Make them exclude each other.");
		}
	}
	return TRUE;
}

static void append_side(cp_table *both, const cp_table *table, const gboolean *flags, cp_side side)
{
	g_autoptr(cp_table) part = select_flagged(table, flags, ORIGIN_HEADER);
	cp_column *sides = cp_table_ensure_column(part, SIDE_HEADER, CP_COLUMN_NUMBERS);

	for (size_t row = 0; row < cp_table_row_count(part); row++) {
		cp_column_set_number(sides, row, side);
	}
	cp_table_append(both, part);
}

static cp_table *join_sides(const cp_selection selections[], GError **error)
{
	g_autofree gboolean *good = match_rows(&selections[CP_SIDE_GOOD], error);
	g_autofree gboolean *bad = good ? match_rows(&selections[CP_SIDE_BAD], error) : NULL;
	cp_table *both;

	if (!bad || (selections[CP_SIDE_GOOD].table == selections[CP_SIDE_BAD].table &&
		     !share_out_rows(selections, good, bad, error))) {
		return NULL;
	}
	both = cp_table_new();
	append_side(both, selections[CP_SIDE_GOOD].table, good, CP_SIDE_GOOD);
	append_side(both, selections[CP_SIDE_BAD].table, bad, CP_SIDE_BAD);
	return both;
}

static size_t count_side(const cp_table *table, cp_side side)
{
	const double *sides = cp_column_numbers(cp_table_lookup(table, SIDE_HEADER));
	size_t count = 0;

	for (size_t row = 0; row < cp_table_row_count(table); row++) {
		count += sides[row] == side;
	}
	return count;
}

static gboolean side_has_value(const cp_table *both, const cp_column *column, cp_side side)
{
	const double *sides = cp_column_numbers(cp_table_lookup(both, SIDE_HEADER));

	for (size_t row = 0; row < cp_table_row_count(both); row++) {
		if (sides[row] == side && !cp_column_is_missing(column, row)) {
			return TRUE;
		}
	}
	return FALSE;
}

static void drop_one_sided_variables(cp_table *both, cp_warnings *warnings)
{
	for (size_t index = 0; index < cp_table_column_count(both); index++) {
		cp_column *column = cp_table_column(both, index);
		const cp_role role = cp_column_role(column);
		gboolean in_good;
		gboolean in_bad;

		if (role != CP_ROLE_OPTION && role != CP_ROLE_FIXED) {
			continue;
		}
		in_good = side_has_value(both, column, CP_SIDE_GOOD);
		in_bad = side_has_value(both, column, CP_SIDE_BAD);
		if (in_good != in_bad) {
			cp_warn(warnings, "one-sided-variable",
				"Only the %s windows have %s, so nothing is adjusted for it.",
				in_good ? "good" : "bad", cp_table_label(both, column));
		}
		if (!in_good || !in_bad) {
			cp_column_set_role(column, CP_ROLE_NOTE);
		}
	}
}

static gboolean drop_variable(cp_table *both, const char *name, GError **error)
{
	cp_column *column = cp_table_find(both, without_mark(name), error);

	if (column) {
		cp_column_set_role(column, CP_ROLE_NOTE);
	}
	return column != NULL;
}

static gboolean drop_variables(cp_table *both, const cp_selection selections[],
			       const char *const *ignored, cp_warnings *warnings, GError **error)
{
	for (; ignored && *ignored; ignored++) {
		if (!drop_variable(both, *ignored, error)) {
			return FALSE;
		}
	}
	for (cp_side side = 0; side < CP_SIDE_COUNT; side++) {
		const cp_config *where = selections[side].where;

		for (size_t index = 0; where && index < cp_config_count(where); index++) {
			if (!drop_variable(both, cp_config_name(where, index), error)) {
				return FALSE;
			}
		}
	}
	drop_one_sided_variables(both, warnings);
	return TRUE;
}

static void warn_of_survivors(const cp_sides *sides, cp_warnings *warnings)
{
	const size_t good = sides->failed_counts[CP_SIDE_GOOD];
	const size_t bad = sides->failed_counts[CP_SIDE_BAD];

	if (sides->counts[CP_SIDE_BAD] > 0 &&
	    cp_fails_more_often(bad, bad + sides->counts[CP_SIDE_BAD], good + bad,
				good + bad + cp_study_row_count(sides->study))) {
		cp_warn(warnings, "more-failures",
			"%zu of the bad windows failed, against %zu of the good. If they timed out, "
			"those that are left flatter the bad side.",
			bad, good);
	}
}

/* How some batches fall on the sides. */
typedef struct {
	size_t *numbers;
	size_t counts[CP_SIDE_COUNT];
	/* The bad windows whose batch has a good one too. */
	size_t shared_count;
} recording_list;

static recording_list list_recordings(const cp_sides *sides, const size_t *batches)
{
	const size_t row_count = cp_study_row_count(sides->study);
	const size_t batch_count = cp_largest_index(batches, row_count) + 1;
	/* For each side and batch, its recording's number plus one. */
	g_autofree size_t *seen = g_new0(size_t, CP_SIDE_COUNT * batch_count);
	recording_list list = {.numbers = g_new(size_t, row_count)};
	size_t count = 0;

	for (size_t row = 0; row < row_count; row++) {
		const cp_side side = cp_sides_side(sides, row);
		size_t *number = &seen[side * batch_count + batches[row]];

		if (*number == 0) {
			*number = ++count;
			list.counts[side]++;
		}
		list.numbers[row] = *number - 1;
		list.shared_count += side == CP_SIDE_BAD && seen[batches[row]] > 0;
	}
	return list;
}

static void set_blocks(cp_sides *sides, const size_t *batches)
{
	cp_column *column;

	sides->blocks = cp_table_new();
	column = cp_table_ensure_column(sides->blocks, "batch", CP_COLUMN_TEXT);
	for (size_t row = 0; row < cp_study_row_count(sides->study); row++) {
		cp_column_set_number(column, cp_table_add_row(sides->blocks), batches[row]);
	}
}

/*
 * Batches that hold both sides are blocks, and others recordings. Two tables share none, even if
 * their runs have the same names.
 */
static void use_batches(cp_sides *sides, cp_batch_depth depth, gboolean is_one_table)
{
	const size_t *batches = cp_study_batches(sides->study, depth);
	recording_list list = list_recordings(sides, batches);
	const size_t good_count = list.counts[CP_SIDE_GOOD];

	if (is_one_table && list.shared_count == sides->counts[CP_SIDE_BAD]) {
		if (!sides->blocks && good_count > 1 &&
		    good_count * WINDOWS_PER_BLOCK <= sides->counts[CP_SIDE_GOOD]) {
			set_blocks(sides, batches);
		}
	} else if (good_count + list.counts[CP_SIDE_BAD] >= LEAST_RECORDINGS) {
		sides->recordings = g_steal_pointer(&list.numbers);
		sides->are_two_files &= depth > CP_BATCH_TRACE;
	} else {
		sides->are_two_files |= depth <= CP_BATCH_TRACE;
	}
	g_free(list.numbers);
}

/* Windows' numbers will not do for a clock, since each input counts its own from 0. */
static void find_shared_noise(cp_sides *sides, gboolean is_one_table)
{
	const cp_column *begins = cp_table_bookkeeping(cp_study_table(sides->study), "begin_ns");
	const size_t count = cp_study_row_count(sides->study);

	if (begins && !isnan(cp_mean(cp_column_numbers(begins), count))) {
		sides->time_order = cp_sort_order(cp_column_numbers(begins), count);
	}
	/* The coarsest that are several: their spread has that of the finer ones in it. */
	for (cp_batch_depth depth = 0; depth < CP_BATCH_DEPTH_COUNT && !sides->recordings;
	     depth++) {
		use_batches(sides, depth, is_one_table);
	}
}

/* The stand-ins for the runs that one row sums up follow each other, and have its origin. */
static size_t count_used_rows(const cp_sides *sides, cp_side side)
{
	const double *origins =
		sides->origins + (side == CP_SIDE_BAD ? sides->counts[CP_SIDE_GOOD] : 0);
	size_t count = 0;

	for (size_t row = 0; row < sides->counts[side]; row++) {
		count += row == 0 || origins[row] != origins[row - 1];
	}
	return count;
}

static gboolean check_side(const cp_sides *sides, cp_side side, GError **error)
{
	return sides->counts[side] > 0 ||
	       cp_fail_input(error,
			     "There is no %s window that succeeded and has the objective. "
			     "`causalperf table` shows each window.",
			     cp_side_name(side));
}

gboolean cp_sides_check_both(const cp_sides *sides, GError **error)
{
	return check_side(sides, CP_SIDE_GOOD, error) && check_side(sides, CP_SIDE_BAD, error);
}

cp_sides *cp_sides_new(const cp_selection selections[CP_SIDE_COUNT], const cp_roles *roles,
		       const char *const *ignored, cp_warnings *warnings, GError **error)
{
	g_autoptr(cp_sides) sides = g_new0(cp_sides, 1);
	g_autoptr(cp_table) both = join_sides(selections, error);
	const cp_table *used;

	if (!both || !drop_variables(both, selections, ignored, warnings, error)) {
		return NULL;
	}
	cp_table_count_parts(both);
	sides->study = cp_study_new(both, roles, warnings, error);
	if (!sides->study) {
		return NULL;
	}
	used = cp_study_table(sides->study);
	sides->origins = cp_column_numbers(cp_table_lookup(used, ORIGIN_HEADER));
	for (cp_side side = 0; side < CP_SIDE_COUNT; side++) {
		sides->counts[side] = count_side(used, side);
		sides->failed_counts[side] = count_side(cp_study_failures(sides->study), side);
		sides->incomplete_counts[side] = count_side(both, side) -
						 sides->failed_counts[side] -
						 count_used_rows(sides, side);
	}
	if (!check_side(sides, CP_SIDE_GOOD, error) ||
	    (sides->failed_counts[CP_SIDE_BAD] == 0 && !check_side(sides, CP_SIDE_BAD, error))) {
		return NULL;
	}
	find_shared_noise(sides, selections[CP_SIDE_GOOD].table == selections[CP_SIDE_BAD].table);
	warn_of_survivors(sides, warnings);
	return g_steal_pointer(&sides);
}

void cp_sides_free(cp_sides *sides)
{
	if (sides) {
		cp_study_free(sides->study);
		g_free(sides->time_order);
		g_free(sides->recordings);
		cp_table_free(sides->blocks);
		g_free(sides);
	}
}

const cp_study *cp_sides_study(const cp_sides *sides)
{
	return sides->study;
}

size_t cp_sides_count(const cp_sides *sides, cp_side side)
{
	return sides->counts[side];
}

cp_side cp_sides_side(const cp_sides *sides, size_t row)
{
	return row < sides->counts[CP_SIDE_GOOD] ? CP_SIDE_GOOD : CP_SIDE_BAD;
}

const size_t *cp_sides_time_order(const cp_sides *sides)
{
	return sides->time_order;
}

const size_t *cp_sides_recordings(const cp_sides *sides)
{
	return sides->recordings;
}

const cp_column *cp_sides_blocks(const cp_sides *sides)
{
	return sides->blocks ? cp_table_column(sides->blocks, 0) : NULL;
}

gboolean cp_sides_are_two_files(const cp_sides *sides)
{
	return sides->are_two_files;
}

size_t cp_sides_failed_count(const cp_sides *sides, cp_side side)
{
	return sides->failed_counts[side];
}

size_t cp_sides_incomplete_count(const cp_sides *sides, cp_side side)
{
	return sides->incomplete_counts[side];
}

size_t cp_sides_origin(const cp_sides *sides, size_t row)
{
	return (size_t)sides->origins[row];
}
