/* SPDX-License-Identifier: MIT */
#include "table/onehot.h"

#include <math.h>
#include <string.h>

#include "base/text.h"

#define NAME_SEPARATORS "_=.-: "

/* With fewer rows, unrelated flags could exclude each other by chance. */
#define MIN_ROWS_FOR_NAMED_GROUP 8
#define MIN_ROWS_FOR_UNNAMED_GROUP 20

/* Finding a group that shares no name is an exact cover problem, so the search is bounded. */
#define MAX_SEARCH_STEPS 100000000

typedef struct {
	cp_column *column;
	/* Per row, 1 where the flag is set. */
	guint8 *is_set;
	gboolean is_taken;
} flag;

typedef struct {
	cp_table *table;
	size_t row_count;
	/* Sorted by name, so that the order of the columns does not matter. */
	GPtrArray *flags;
	size_t steps;
	cp_warnings *warnings;
} folding;

static void free_flag(void *data)
{
	g_free(((flag *)data)->is_set);
	g_free(data);
}

/* 0, 1, NaN for a missing cell, or another number for anything else. */
static double truth_of(const cp_column *column, size_t row)
{
	const double number = cp_column_numbers(column)[row];
	const char *text =
		cp_column_get_type(column) == CP_COLUMN_TEXT ? cp_column_text(column, row) : NULL;

	if (!text || !isnan(number)) {
		return number;
	}
	if (g_ascii_strcasecmp(text, "true") == 0) {
		return 1;
	}
	return g_ascii_strcasecmp(text, "false") == 0 ? 0 : -1;
}

/* NULL unless the column holds only 0 and 1, and both. */
static flag *flag_new(cp_column *column, size_t row_count)
{
	g_autofree guint8 *is_set = g_new0(guint8, row_count);
	size_t seen[2] = {0};

	for (size_t row = 0; row < row_count; row++) {
		const double truth = truth_of(column, row);

		if (truth == 0 || truth == 1) {
			is_set[row] = truth == 1;
			seen[is_set[row]]++;
		} else if (!isnan(truth)) {
			return NULL;
		}
	}
	if (seen[0] == 0 || seen[1] == 0) {
		return NULL;
	}
	return g_memdup2(&(flag){.column = column, .is_set = g_steal_pointer(&is_set)},
			 sizeof(flag));
}

static const char *name_at(const GPtrArray *flags, size_t index)
{
	return cp_column_name(((const flag *)flags->pdata[index])->column);
}

static int compare_names(const void *left, const void *right)
{
	return strcmp(cp_column_name((*(const flag *const *)left)->column),
		      cp_column_name((*(const flag *const *)right)->column));
}

static gboolean has_gap(const GPtrArray *group, size_t row)
{
	for (size_t index = 0; index < group->len; index++) {
		if (isnan(truth_of(((const flag *)group->pdata[index])->column, row))) {
			return TRUE;
		}
	}
	return FALSE;
}

/* The length of the start that the names share, up to a separator if it has one. */
static size_t shared_length(const GPtrArray *group)
{
	const char *first = name_at(group, 0);
	size_t length = strlen(first);

	for (size_t index = 0; index < group->len; index++) {
		const char *name = name_at(group, index);

		while (length > 0 && (strncmp(first, name, length) != 0 || name[length] == '\0')) {
			length--;
		}
	}
	for (size_t end = length; end > 1; end--) {
		const gboolean is_in_number =
			(first[end - 1] == '.' && g_ascii_isdigit(first[end - 2])) ||
			(first[end - 1] == '-' && strchr("_=", first[end - 2]));

		if (strchr(NAME_SEPARATORS, first[end - 1]) && !is_in_number) {
			return end;
		}
	}
	while (length > 0 && !g_ascii_isalpha(first[length - 1])) {
		length--;
	}
	return length > 1 ? length : 0;
}

static gboolean is_always_set(const cp_column *column, size_t row_count)
{
	for (size_t row = 0; row < row_count; row++) {
		if (truth_of(column, row) != 1) {
			return FALSE;
		}
	}
	return TRUE;
}

/* Feature models keep a parent, always 1, under the group's name. The group takes its place. */
static char *claim_header(const folding *fold, const char *stem)
{
	g_autofree char *header = cp_header_new(CP_KIND_OPTION, stem);
	const char *const rivals[] = {stem, header};

	for (size_t index = 0; index < G_N_ELEMENTS(rivals); index++) {
		cp_column *rival = cp_table_lookup(fold->table, rivals[index]);

		if (rival && cp_column_role(rival) != CP_ROLE_METRIC &&
		    is_always_set(rival, fold->row_count)) {
			cp_table_remove_column(fold->table, rival);
		}
	}
	while (cp_table_lookup(fold->table, header)) {
		g_autofree char *taken = header;

		header = g_strconcat(taken, "_choice", NULL);
	}
	return g_steal_pointer(&header);
}

static void fold_group(const folding *fold, const GPtrArray *group)
{
	const size_t shared = shared_length(group);
	g_autofree const char **names = g_new0(const char *, group->len + 1);
	g_autofree char *stem = NULL;
	g_autofree char *header = NULL;
	g_autofree char *members = NULL;
	cp_column *option;

	for (size_t index = 0; index < group->len; index++) {
		names[index] = name_at(group, index);
		((flag *)group->pdata[index])->is_taken = TRUE;
	}
	stem = shared ? g_strndup(names[0],
				  shared - !!strchr(NAME_SEPARATORS, names[0][shared - 1]))
		      : g_strjoinv("|", (GStrv)names);
	header = claim_header(fold, stem);
	option = cp_table_ensure_column(fold->table, header, CP_COLUMN_TEXT);
	for (size_t row = 0; row < fold->row_count; row++) {
		const char *value = "other";

		for (size_t index = 0; index < group->len; index++) {
			if (((const flag *)group->pdata[index])->is_set[row]) {
				value = names[index] + shared;
			}
		}
		cp_column_set_text(option, row, has_gap(group, row) ? NULL : value);
	}
	members = cp_join_some(names, 4);
	cp_warn(fold->warnings, "one-hot", "%s exclude each other, so they are one option: %s.",
		members, cp_column_name(option));
}

/* Whether the names spell values: pandas can drop the first of a group, leaving rows with none. */
static gboolean names_values(const GPtrArray *group)
{
	const size_t shared = shared_length(group);
	double number;

	for (size_t index = 0; index < group->len; index++) {
		if (!cp_parse_number(name_at(group, index) + shared, &number)) {
			return shared > 0 && name_at(group, 0)[shared - 1] == '=';
		}
	}
	return TRUE;
}

static gboolean is_one_hot(const folding *fold, const GPtrArray *group)
{
	const gboolean may_have_none =
		fold->row_count >= MIN_ROWS_FOR_UNNAMED_GROUP && names_values(group);

	for (size_t row = 0; row < fold->row_count; row++) {
		size_t set_count = 0;

		for (size_t index = 0; index < group->len; index++) {
			set_count += ((const flag *)group->pdata[index])->is_set[row];
		}
		if (set_count > 1 || (set_count == 0 && !may_have_none && !has_gap(group, row))) {
			return FALSE;
		}
	}
	return TRUE;
}

/* Tries each start of a flag's name, shortest first, with the flags that follow and share it. */
static void fold_named_group(const folding *fold, size_t first)
{
	const char *name = name_at(fold->flags, first);

	for (size_t length = 2; length < strlen(name); length++) {
		g_autoptr(GPtrArray) group = g_ptr_array_new();

		if (!strchr(NAME_SEPARATORS, name[length - 1]) ||
		    (first > 0 && strncmp(name, name_at(fold->flags, first - 1), length) == 0)) {
			continue;
		}
		for (size_t index = first; index < fold->flags->len &&
					   strncmp(name, name_at(fold->flags, index), length) == 0;
		     index++) {
			g_ptr_array_add(group, fold->flags->pdata[index]);
		}
		if (group->len > 1 && is_one_hot(fold, group)) {
			fold_group(fold, group);
			return;
		}
	}
}

static gboolean overlaps(folding *fold, const flag *candidate, const guint8 *is_covered)
{
	for (size_t row = 0; row < fold->row_count; row++, fold->steps++) {
		if (candidate->is_set[row] && is_covered[row]) {
			return TRUE;
		}
	}
	return FALSE;
}

static void toggle_cover(const folding *fold, const flag *member, guint8 *is_covered)
{
	for (size_t row = 0; row < fold->row_count; row++) {
		is_covered[row] ^= member->is_set[row];
	}
}

/* Extends `group` until each row has one flag set. Two opposite flags are not a group. */
static gboolean complete_cover(folding *fold, GPtrArray *group, guint8 *is_covered)
{
	const guint8 *gap = memchr(is_covered, 0, fold->row_count);

	if (!gap) {
		return group->len > 2;
	}
	for (size_t index = 0; index < fold->flags->len && fold->steps++ < MAX_SEARCH_STEPS;
	     index++) {
		flag *candidate = fold->flags->pdata[index];

		if (candidate->is_taken || !candidate->is_set[gap - is_covered] ||
		    overlaps(fold, candidate, is_covered)) {
			continue;
		}
		g_ptr_array_add(group, candidate);
		toggle_cover(fold, candidate, is_covered);
		if (complete_cover(fold, group, is_covered)) {
			return TRUE;
		}
		toggle_cover(fold, candidate, is_covered);
		g_ptr_array_set_size(group, group->len - 1);
	}
	return FALSE;
}

static gboolean fold_unnamed_group(folding *fold)
{
	g_autoptr(GPtrArray) group = g_ptr_array_new();
	g_autofree guint8 *is_covered = g_new0(guint8, fold->row_count);

	if (fold->row_count < MIN_ROWS_FOR_UNNAMED_GROUP ||
	    !complete_cover(fold, group, is_covered)) {
		return FALSE;
	}
	g_ptr_array_sort(group, compare_names);
	fold_group(fold, group);
	return TRUE;
}

void cp_table_fold_one_hot(cp_table *table, cp_warnings *warnings)
{
	g_autoptr(GPtrArray) flags = g_ptr_array_new_with_free_func(free_flag);
	folding fold = {table, cp_table_row_count(table), flags, 0, warnings};

	if (fold.row_count < MIN_ROWS_FOR_NAMED_GROUP) {
		return;
	}
	for (size_t index = 0; index < cp_table_column_count(table); index++) {
		cp_column *column = cp_table_column(table, index);
		flag *found = cp_column_role(column) == CP_ROLE_OPTION
				      ? flag_new(column, fold.row_count)
				      : NULL;

		if (found) {
			g_ptr_array_add(flags, found);
		}
	}
	g_ptr_array_sort(flags, compare_names);
	for (size_t index = 0; index < flags->len; index++) {
		if (!((const flag *)flags->pdata[index])->is_taken) {
			fold_named_group(&fold, index);
		}
	}
	while (fold_unnamed_group(&fold)) {
	}
	for (size_t index = 0; index < flags->len; index++) {
		const flag *member = flags->pdata[index];

		if (member->is_taken) {
			cp_table_remove_column(table, member->column);
		}
	}
}
