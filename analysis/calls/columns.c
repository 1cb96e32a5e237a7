/* SPDX-License-Identifier: MIT */
#include "analysis/calls/columns.h"

gboolean cp_column_has_prefix(const cp_column *column, const char *prefix)
{
	return g_str_equal(cp_column_prefix(column), prefix);
}

const cp_column *cp_column_sibling(const cp_table *table, const cp_column *column,
				   const char *prefix)
{
	g_autofree char *header = g_strconcat(prefix, cp_column_name(column), NULL);

	return cp_table_lookup(table, header);
}

gboolean cp_is_function_event(const char *name)
{
	return g_str_has_prefix(name, "lttng_ust_cyg_profile:") ||
	       g_str_has_prefix(name, "lttng_ust_cyg_profile_fast:");
}

gboolean cp_column_matches(const cp_column *column, const char *const *patterns)
{
	for (; patterns && *patterns; patterns++) {
		if (g_pattern_match_simple(*patterns, cp_column_name(column)) ||
		    g_pattern_match_simple(*patterns, cp_column_header(column))) {
			return TRUE;
		}
	}
	return FALSE;
}
