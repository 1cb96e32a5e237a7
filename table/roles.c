/* SPDX-License-Identifier: MIT */
#include "table/roles.h"

#include <math.h>
#include <string.h>

#include "base/advice.h"
#include "base/error.h"
#include "base/text.h"
#include "table/numerals.h"
#include "table/quantities.h"

void cp_casting_clear(cp_casting *cast)
{
	g_clear_pointer(&cast->table, cp_table_free);
	g_clear_pointer(&cast->named_columns, g_hash_table_unref);
	g_clear_pointer(&cast->objectives, g_ptr_array_unref);
}

static cp_table *copy_table(const cp_table *table)
{
	g_autofree size_t *rows = g_new(size_t, cp_table_row_count(table));

	for (size_t row = 0; row < cp_table_row_count(table); row++) {
		rows[row] = row;
	}
	return cp_table_select_rows(table, rows, cp_table_row_count(table));
}

/* A cell that is neither a number nor the mark of a failure among numbers, or NULL. */
static const char *find_text(const cp_column *column, size_t row_count)
{
	const char *excuse = NULL;
	gboolean has_number = FALSE;

	for (size_t row = 0; row < row_count; row++) {
		if (!isnan(cp_column_numbers(column)[row])) {
			has_number = TRUE;
		} else if (!cp_column_is_missing(column, row)) {
			excuse = excuse ? excuse : cp_column_text(column, row);
			if (!cp_numeral_is_excuse(cp_column_text(column, row))) {
				return cp_column_text(column, row);
			}
		}
	}
	return has_number ? NULL : excuse;
}

static gboolean give_role(cp_casting *cast, cp_column *column, const char *name, cp_role role,
			  GError **error)
{
	const char *text;

	if (!g_hash_table_add(cast->named_columns, column)) {
		return cp_fail_usage(error,
				     "\"%s\" is named twice among the objectives, options and "
				     "fixed variables. Give it one role.",
				     name);
	}
	cp_column_set_role(column, role);
	if (role != CP_ROLE_METRIC) {
		return TRUE;
	}
	cp_column_read_units(column, cp_table_row_count(cast->table));
	text = find_text(column, cp_table_row_count(cast->table));
	if (text) {
		return cp_fail_input(
			error,
			"The objective \"%s\" holds text, such as \"%s\". Give it plain "
			"numbers in one unit, or choose another column.",
			name, text);
	}
	g_ptr_array_add(cast->objectives, column);
	return TRUE;
}

/* A column may have `*` or `?` in its own name. */
static gboolean is_pattern(const cp_table *table, const char *name)
{
	return strpbrk(name, "*?") && !cp_table_find(table, name, NULL);
}

/* A whole name is more specific than a pattern, wherever it stands among the flags. */
static gboolean is_spoken_for(const cp_casting *cast, const cp_roles *roles,
			      const cp_column *column)
{
	const char *const *const lists[] = {roles->minimize, roles->maximize, roles->options,
					    roles->fixed};

	for (size_t list = 0; list < G_N_ELEMENTS(lists); list++) {
		if (lists[list] && (g_strv_contains(lists[list], cp_column_name(column)) ||
				    g_strv_contains(lists[list], cp_column_header(column)))) {
			return TRUE;
		}
	}
	return g_hash_table_contains(cast->named_columns, column);
}

/* It leaves out bookkeeping and notes, which only their names can give a role. */
static gboolean assign_pattern(cp_casting *cast, const cp_roles *roles, const char *pattern,
			       cp_role role, GError **error)
{
	gboolean has_match = FALSE;

	for (size_t index = 0; index < cp_table_column_count(cast->table); index++) {
		cp_column *column = cp_table_column(cast->table, index);
		const char *header = cp_column_header(column);

		if (cp_header_role(header) == CP_ROLE_NOTE ||
		    !(g_pattern_match_simple(pattern, cp_column_name(column)) ||
		      g_pattern_match_simple(pattern, header))) {
			continue;
		}
		has_match = TRUE;
		if (!is_spoken_for(cast, roles, column) &&
		    !give_role(cast, column, cp_column_name(column), role, error)) {
			return FALSE;
		}
	}
	return has_match ||
	       cp_fail_usage(error, "No column matches \"%s\". `causalperf table` shows them all.",
			     pattern);
}

static gboolean assign(cp_casting *cast, const cp_roles *roles, const char *const *names,
		       cp_role role, GError **error)
{
	for (; names && *names; names++) {
		cp_column *column;

		if (is_pattern(cast->table, *names)) {
			if (!assign_pattern(cast, roles, *names, role, error)) {
				return FALSE;
			}
			continue;
		}
		column = cp_table_find(cast->table, *names, error);
		if (!column || !give_role(cast, column, *names, role, error)) {
			return FALSE;
		}
	}
	return TRUE;
}

static gboolean choose_default_objective(cp_casting *cast, gboolean is_optional, GError **error)
{
	cp_column *duration = cp_table_lookup(cast->table, CP_DURATION_HEADER);
	g_autoptr(GPtrArray) metrics = g_ptr_array_new();
	g_autofree char *names = NULL;

	if (duration && cp_column_role(duration) == CP_ROLE_METRIC) {
		g_ptr_array_add(cast->objectives, duration);
		cast->minimized_count = 1;
		return TRUE;
	}
	if (is_optional) {
		return TRUE;
	}
	for (size_t index = 0; index < cp_table_column_count(cast->table); index++) {
		const cp_column *column = cp_table_column(cast->table, index);

		if (cp_column_role(column) == CP_ROLE_METRIC) {
			g_ptr_array_add(metrics, (char *)cp_table_label(cast->table, column));
		}
	}
	g_ptr_array_add(metrics, NULL);
	names = cp_join_some((const char *const *)metrics->pdata, 6);
	return cp_fail_usage(error, "Name the objective with --minimize or --maximize. %s%s.",
			     *names ? "The metrics are " : "Any column of numbers will do", names);
}

static gboolean assign_objectives(cp_casting *cast, const cp_roles *roles, GError **error)
{
	if (!assign(cast, roles, roles->minimize, CP_ROLE_METRIC, error)) {
		return FALSE;
	}
	cast->minimized_count = cast->objectives->len;
	return assign(cast, roles, roles->maximize, CP_ROLE_METRIC, error);
}

/* The objectives that a trace named for itself, less those that the user gave another role. */
static GStrv described_objectives(const cp_casting *cast, const char *header)
{
	const cp_column *column = cp_table_lookup(cast->table, header);
	g_autoptr(GStrvBuilder) kept = g_strv_builder_new();
	g_auto(GStrv) names = NULL;
	const char *list = NULL;

	for (size_t row = cp_table_row_count(cast->table); column && !list && row-- > 0;) {
		list = cp_column_get_type(column) == CP_COLUMN_TEXT ? cp_column_text(column, row)
								    : "";
	}
	names = cp_split_list(list ? list : "");
	for (GStrv name = names; *name; name++) {
		g_autofree char *as_metric = cp_header_new(CP_KIND_METRIC, *name);
		const char *meant = cp_table_lookup(cast->table, as_metric) ? as_metric : *name;

		if (!g_hash_table_contains(cast->named_columns,
					   cp_table_match(cast->table, meant))) {
			g_strv_builder_add(kept, meant);
		}
	}
	return g_strv_builder_end(kept);
}

static gboolean assign_described_objectives(cp_casting *cast, GError **error)
{
	g_auto(GStrv) minimize = described_objectives(cast, "minimize");
	g_auto(GStrv) maximize = described_objectives(cast, "maximize");
	const cp_roles described = {.minimize = (const char *const *)minimize,
				    .maximize = (const char *const *)maximize};

	if (!assign_objectives(cast, &described, error)) {
		g_prefix_error(
			error, "%s",
			cp_advice("The input names its own objectives; --minimize or --maximize "
				  "overrides them. "));
		return FALSE;
	}
	return TRUE;
}

gboolean cp_cast_roles(cp_casting *cast, const cp_table *table, const cp_roles *roles,
		       GError **error)
{
	*cast = (cp_casting){
		.table = copy_table(table),
		.named_columns = g_hash_table_new(NULL, NULL),
		.objectives = g_ptr_array_new(),
	};
	return assign_objectives(cast, roles, error) &&
	       assign(cast, roles, roles->options, CP_ROLE_OPTION, error) &&
	       assign(cast, roles, roles->fixed, CP_ROLE_FIXED, error) &&
	       (cast->objectives->len > 0 || assign_described_objectives(cast, error)) &&
	       (cast->objectives->len > 0 ||
		choose_default_objective(cast, roles->objective_is_optional, error));
}
