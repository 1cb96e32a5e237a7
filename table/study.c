/* SPDX-License-Identifier: MIT */
#include "table/study.h"

#include <math.h>
#include <string.h>

#include "base/advice.h"
#include "base/error.h"
#include "base/text.h"
#include "table/batches.h"
#include "table/failures.h"
#include "table/quantities.h"
#include "table/spread.h"
#include "table/suite.h"

#define ROLE_COUNT (CP_ROLE_EVENT + 1)
#define MAX_LOOKALIKE_LENGTH 256

struct cp_study {
	cp_table *table;
	cp_table *failures;
	size_t excluded_count;
	GPtrArray *columns[ROLE_COUNT];
	GPtrArray *objectives;
	size_t minimized_count;
	cp_structure *structure;
	size_t *batches[CP_BATCH_DEPTH_COUNT];
	double *clock;
	GStrv ranges;
};

static gboolean has_lost_events(const cp_table *table, size_t row)
{
	const cp_column *lost = cp_table_bookkeeping(table, "lost_events");

	return lost && !cp_column_is_missing(lost, row) && cp_column_numbers(lost)[row] != 0;
}

/* Their text has served: it was for failures, and in case they were options. */
static void make_measurements_numbers(const cp_table *table)
{
	for (size_t index = 0; index < cp_table_column_count(table); index++) {
		cp_column *column = cp_table_column(table, index);

		if (cp_column_role(column) == CP_ROLE_METRIC ||
		    cp_column_role(column) == CP_ROLE_EVENT) {
			cp_column_drop_text(column);
		}
	}
}

/* A column that the row needs and has no value for, or NULL. */
static const cp_column *find_gap(const cp_casting *cast, const GPtrArray *needed, size_t row)
{
	for (size_t index = 0; index < needed->len; index++) {
		const cp_column *column = g_ptr_array_index(needed, index);

		if (cp_column_is_missing(column, row) ||
		    (cp_header_role(cp_column_header(column)) == CP_ROLE_EVENT &&
		     cp_column_get_kind(column) != CP_KIND_PLAIN &&
		     has_lost_events(cast->table, row))) {
			return column;
		}
	}
	return NULL;
}

static GPtrArray *needed_columns(const cp_casting *cast)
{
	GPtrArray *needed = g_ptr_array_new();

	g_ptr_array_extend(needed, cast->objectives, NULL, NULL);
	for (size_t index = 0; index < cp_table_column_count(cast->table); index++) {
		cp_column *column = cp_table_column(cast->table, index);
		const cp_role role = cp_column_role(column);

		if (role == CP_ROLE_OPTION || role == CP_ROLE_FIXED) {
			g_ptr_array_add(needed, column);
		}
	}
	return needed;
}

static gboolean select_windows(cp_study *study, const cp_casting *cast, const cp_fate *fates,
			       cp_warnings *warnings, GError **error)
{
	const size_t row_count = cp_table_row_count(cast->table);
	g_autoptr(GPtrArray) needed = needed_columns(cast);
	g_autofree size_t *used = g_new(size_t, row_count);
	g_autofree size_t *failed = g_new(size_t, row_count);
	const cp_column *first_gap = NULL;
	size_t used_count = 0;
	size_t failed_count = 0;
	size_t incomplete_count = 0;

	for (size_t row = 0; row < row_count; row++) {
		const cp_column *gap =
			fates[row] == CP_FATE_FAILED ? NULL : find_gap(cast, needed, row);

		if (fates[row] != CP_FATE_SUCCEEDED) {
			failed[failed_count++] = row;
		} else if (!gap) {
			used[used_count++] = row;
		}
		incomplete_count += gap != NULL;
		first_gap = first_gap ? first_gap : gap;
	}
	study->table = cp_table_select_rows(cast->table, used, used_count);
	study->failures = cp_table_select_rows(cast->table, failed, failed_count);
	study->excluded_count = row_count - used_count;

	if (used_count == 0) {
		return cp_fail_input(
			error,
			"None of the %zu windows can be used: %zu failed and %zu lack a "
			"value%s%s. `causalperf table` shows each window%s.",
			row_count, row_count - incomplete_count, incomplete_count,
			first_gap ? " such as " : "", first_gap ? cp_column_header(first_gap) : "",
			incomplete_count < row_count
				? cp_advice(
					  ", and --success names the values of the status that mean success")
				: "");
	}
	if (first_gap) {
		cp_warn(warnings, "incomplete-windows",
			"Left out %zu window%s without a value for an option or the objective, such as %s.",
			incomplete_count, cp_plural(incomplete_count), cp_column_header(first_gap));
	}
	return TRUE;
}

static int compare_headers(const void *left, const void *right)
{
	return strcmp(cp_column_header(*(const cp_column *const *)left),
		      cp_column_header(*(const cp_column *const *)right));
}

void cp_columns_sort(GPtrArray *columns)
{
	g_ptr_array_sort(columns, compare_headers);
}

static void sort_columns_by_role(cp_study *study, const cp_casting *cast)
{
	for (size_t index = 0; index < cp_table_column_count(study->table); index++) {
		cp_column *column = cp_table_column(study->table, index);
		const cp_role role = cp_column_role(column);

		if (role == CP_ROLE_OPTION || role == CP_ROLE_FIXED) {
			cp_column_normalize_levels(column);
			cp_column_normalize_levels(cp_table_column(study->failures, index));
		}
		g_ptr_array_add(study->columns[role], column);
	}
	for (size_t role = 0; role < ROLE_COUNT; role++) {
		cp_columns_sort(study->columns[role]);
	}
	for (size_t index = 0; index < cast->objectives->len; index++) {
		const char *header = cp_column_header(cast->objectives->pdata[index]);

		g_ptr_array_add(study->objectives, cp_table_lookup(study->table, header));
	}
	study->minimized_count = cast->minimized_count;
}

static void blank_lossy_events(cp_study *study, cp_warnings *warnings)
{
	const GPtrArray *events = study->columns[CP_ROLE_EVENT];
	size_t lossy_count = 0;

	for (size_t row = 0; row < cp_study_row_count(study); row++) {
		if (!has_lost_events(study->table, row)) {
			continue;
		}
		lossy_count++;
		for (size_t index = 0; index < events->len; index++) {
			cp_column_set_number(g_ptr_array_index(events, index), row, NAN);
		}
	}
	if (lossy_count > 0) {
		cp_warn(warnings, "lost-events",
			"The tracer lost events in %zu window%s. Their options and metrics count, but "
			"their events explain nothing. Record with larger buffers to avoid this.",
			lossy_count, cp_plural(lossy_count));
	}
}

/* "Big" beside "big" is probably a slip, but -O is not -o: they stay apart, with a warning. */
static void warn_of_lookalikes(const cp_column *option, cp_warnings *warnings)
{
	g_autoptr(GHashTable) seen = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);

	for (size_t level = 0; level < cp_column_level_count(option); level++) {
		const char *text = cp_column_level(option, level);
		g_autofree char *plain = g_utf8_normalize(text, strnlen(text, MAX_LOOKALIKE_LENGTH),
							  G_NORMALIZE_NFKC);
		g_autofree char *key = g_utf8_casefold(plain ? plain : "", -1);
		const char *twin;

		/* 3.1 and 3.10 are versions, but 0.5 and 0.50 seldom are. */
		while (g_str_has_prefix(key, "0.") && cp_number_is_padded(key)) {
			key[strlen(key) - 1] = '\0';
		}
		if (g_str_has_suffix(key, ".")) {
			key[strlen(key) - 1] = '\0';
		}
		twin = *key && strlen(text) <= MAX_LOOKALIKE_LENGTH ? g_hash_table_lookup(seen, key)
								    : NULL;
		if (twin) {
			cp_warn(warnings, "similar-values",
				"%s has the values \"%s\" and \"%s\". If they are one, spell them alike.",
				cp_column_name(option), twin, text);
			return;
		}
		g_hash_table_insert(seen, g_steal_pointer(&key), (char *)text);
	}
}

static void warn_of_assumed_goal(const cp_casting *cast, const cp_roles *roles,
				 cp_warnings *warnings)
{
	const cp_column *goals = cp_table_bookkeeping(cast->table, CP_GOAL_HEADER);
	const gboolean is_named =
		(roles->minimize && *roles->minimize) || (roles->maximize && *roles->maximize);

	if (!is_named && cast->objectives->len > 0 && goals &&
	    cp_column_get_type(goals) == CP_COLUMN_TEXT &&
	    cp_column_find_level(goals, CP_GOAL_ASSUMED) != CP_NO_LEVEL) {
		cp_warn(warnings, "goal-assumed",
			"The file does not say whether to minimize %s%s, so lower was taken to be "
			"better. Say which with --minimize or --maximize.",
			cp_column_name(cast->objectives->pdata[0]),
			cast->objectives->len > 1 ? " and the other objectives" : "");
	}
}

static void spread_out(cp_casting *cast, cp_warnings *warnings)
{
	cp_table *table = cast->objectives->len == 1
				  ? cp_table_spread_out(cast->table, cast->objectives->pdata[0])
				  : NULL;

	if (!table) {
		return;
	}
	cast->objectives->pdata[0] =
		cp_table_lookup(table, cp_column_header(cast->objectives->pdata[0]));
	g_hash_table_remove_all(cast->named_columns);
	cp_table_free(cast->table);
	cast->table = table;
	cp_warn(warnings, "summed-runs",
		"The file has only the mean and the spread of each benchmark's runs. Each row counts "
		"as up to %d windows with just those. A file with every run is better.",
		CP_MAX_STAND_INS);
}

cp_study *cp_study_new(const cp_table *table, const cp_roles *roles, cp_warnings *warnings,
		       GError **error)
{
	g_autoptr(cp_study) study = g_new0(cp_study, 1);
	g_auto(cp_casting) cast = {0};
	g_autofree cp_fate *fates = NULL;

	study->objectives = g_ptr_array_new();
	study->ranges = g_strdupv((char **)roles->ranges);
	for (size_t role = 0; role < ROLE_COUNT; role++) {
		study->columns[role] = g_ptr_array_new();
	}
	if (cp_table_row_count(table) == 0) {
		cp_fail_input(
			error,
			"The table has a header but no windows. Give one with a row per run.");
		return NULL;
	}
	if (!cp_cast_roles(&cast, table, roles, error)) {
		return NULL;
	}
	cp_table_read_units(cast.table);
	warn_of_assumed_goal(&cast, roles, warnings);
	spread_out(&cast, warnings);
	fates = cp_find_fates(cast.table, cast.objectives, roles->success, warnings, error);
	if (!fates) {
		return NULL;
	}
	make_measurements_numbers(cast.table);
	study->structure = cp_structure_find(cast.table, roles->independent, warnings);
	if (!select_windows(study, &cast, fates, warnings, error)) {
		return NULL;
	}
	for (cp_batch_depth depth = 0; depth < CP_BATCH_DEPTH_COUNT; depth++) {
		study->batches[depth] = cp_number_batches(study->table, depth);
	}
	study->clock = cp_find_clock(study->table, study->batches[CP_BATCH_TRACE]);
	sort_columns_by_role(study, &cast);
	blank_lossy_events(study, warnings);
	for (size_t index = 0; index < cp_study_count(study, CP_ROLE_OPTION); index++) {
		warn_of_lookalikes(cp_study_column(study, CP_ROLE_OPTION, index), warnings);
	}
	return g_steal_pointer(&study);
}

void cp_study_free(cp_study *study)
{
	if (study) {
		for (size_t role = 0; role < ROLE_COUNT; role++) {
			g_ptr_array_unref(study->columns[role]);
		}
		for (size_t depth = 0; depth < CP_BATCH_DEPTH_COUNT; depth++) {
			g_free(study->batches[depth]);
		}
		g_free(study->clock);
		g_strfreev(study->ranges);
		cp_structure_free(study->structure);
		g_ptr_array_unref(study->objectives);
		cp_table_free(study->table);
		cp_table_free(study->failures);
		g_free(study);
	}
}

const cp_table *cp_study_table(const cp_study *study)
{
	return study->table;
}

size_t cp_study_row_count(const cp_study *study)
{
	return cp_table_row_count(study->table);
}

const cp_table *cp_study_failures(const cp_study *study)
{
	return study->failures;
}

size_t cp_study_excluded_count(const cp_study *study)
{
	return study->excluded_count;
}

const cp_structure *cp_study_structure(const cp_study *study)
{
	return study->structure;
}

const double *cp_study_clock(const cp_study *study)
{
	return study->clock;
}

const size_t *cp_study_batches(const cp_study *study, cp_batch_depth depth)
{
	return study->batches[depth];
}

static gboolean admits(const void *study, const cp_config *config)
{
	return cp_study_admits(study, config);
}

gboolean cp_study_admits(const cp_study *study, const cp_config *config)
{
	return cp_structure_admits(study->structure, config);
}

void cp_study_constrain(const cp_study *study, cp_space *space)
{
	if (!cp_structure_is_plain(study->structure)) {
		cp_space_set_test(space, admits, study);
	}
}

cp_config *cp_study_spell(const cp_study *study, const cp_config *config)
{
	return cp_structure_spell(study->structure, config);
}

cp_config *cp_study_interpret(const cp_study *study, const cp_config *config, GError **error)
{
	return cp_structure_interpret(study->structure, config, error);
}

size_t cp_study_count(const cp_study *study, cp_role role)
{
	return study->columns[role]->len;
}

const cp_column *cp_study_column(const cp_study *study, cp_role role, size_t index)
{
	return g_ptr_array_index(study->columns[role], index);
}

const char *cp_study_label(const cp_study *study, const cp_column *column)
{
	return cp_table_label(study->table, column);
}

gboolean cp_study_is_range(const cp_study *study, const cp_column *column)
{
	g_autofree char *prefix = g_strconcat(cp_column_name(column), "=", NULL);

	for (char **range = study->ranges; range && *range; range++) {
		if (g_str_has_prefix(*range, prefix)) {
			return TRUE;
		}
	}
	return FALSE;
}

size_t cp_study_objective_count(const cp_study *study)
{
	return study->objectives->len;
}

const cp_column *cp_study_objective(const cp_study *study, size_t index)
{
	return g_ptr_array_index(study->objectives, index);
}

cp_goal cp_study_goal(const cp_study *study, size_t index)
{
	return index < study->minimized_count ? CP_GOAL_MINIMIZE : CP_GOAL_MAXIMIZE;
}
