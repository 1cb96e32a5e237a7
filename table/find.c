/* SPDX-License-Identifier: MIT */

/* The columns that users mean by a name. */
#include "base/error.h"
#include "base/text.h"
#include "table/table.h"

/* An option called `window` takes the name from the windows' numbers. */
static gboolean is_overshadowed(const cp_table *table, const char *header)
{
	g_autofree char *option = NULL;
	g_autofree char *fixed = NULL;

	if (cp_header_kind(header) != CP_KIND_PLAIN || cp_header_role(header) != CP_ROLE_NOTE) {
		return FALSE;
	}
	option = cp_header_new(CP_KIND_OPTION, header);
	fixed = cp_header_new(CP_KIND_FIXED, header);
	return cp_table_lookup(table, option) || cp_table_lookup(table, fixed);
}

/* The headers that give `name` once their prefix is gone, as a NULL-terminated list. */
static GStrv headers_named(const cp_table *table, const char *name)
{
	g_autoptr(GStrvBuilder) headers = g_strv_builder_new();

	for (cp_column_kind kind = CP_KIND_PLAIN; kind <= CP_KIND_LAST; kind++) {
		g_autofree char *header = cp_header_new(kind, name);

		if (cp_table_lookup(table, header) && !is_overshadowed(table, header)) {
			g_strv_builder_add(headers, header);
		}
	}
	return g_strv_builder_end(headers);
}

static void fail_unknown_column(const cp_table *table, const char *name, GError **error)
{
	g_autofree const char **labels = g_new0(const char *, cp_table_column_count(table) + 1);

	for (size_t index = 0; index < cp_table_column_count(table); index++) {
		labels[index] = cp_table_label(table, cp_table_column(table, index));
	}
	cp_fail_usage(
		error,
		"There is no column \"%s\". Did you mean \"%s\"? `causalperf table` shows them all.",
		name, labels[0] ? cp_nearest_name(name, labels) : "");
}

cp_column *cp_table_find(const cp_table *table, const char *name, GError **error)
{
	g_auto(GStrv) headers = headers_named(table, name);

	if (!headers[0]) {
		fail_unknown_column(table, name, error);
		return NULL;
	}
	if (headers[1] && !g_str_equal(headers[0], name)) {
		cp_fail_usage(error, "\"%s\" could be \"%s\" or \"%s\". Give the whole name.", name,
			      headers[0], headers[1]);
		return NULL;
	}
	return cp_table_lookup(table, headers[0]);
}

cp_column *cp_table_match(const cp_table *table, const char *name)
{
	g_auto(GStrv) headers = headers_named(table, name);

	return headers[0] && !headers[1] ? cp_table_lookup(table, headers[0]) : NULL;
}

const char *cp_table_label(const cp_table *table, const cp_column *column)
{
	g_auto(GStrv) headers = headers_named(table, cp_column_name(column));

	return g_strv_length(headers) > 1 ? cp_column_header(column) : cp_column_name(column);
}
