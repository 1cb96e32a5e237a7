/* SPDX-License-Identifier: MIT */
#include "sink/calls/columns.h"

#include "base/text.h"

const cp_column *cp_column_sibling(const cp_table *table, const cp_column *column,
				   cp_column_kind kind)
{
	g_autofree char *header = cp_header_new(kind, cp_column_name(column));

	return cp_table_lookup(table, header);
}

gboolean cp_is_function_event(const char *name)
{
	return g_str_has_prefix(name, "lttng_ust_cyg_profile:") ||
	       g_str_has_prefix(name, "lttng_ust_cyg_profile_fast:");
}

gboolean cp_column_matches(const cp_column *column, const char *const *patterns)
{
	return patterns && (cp_matches_any(cp_column_name(column), patterns) ||
			    cp_matches_any(cp_column_header(column), patterns));
}
