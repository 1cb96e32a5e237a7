/* SPDX-License-Identifier: MIT */
#include "table/kind.h"

#include <string.h>

static const char *const prefixes[] = {
	[CP_KIND_PLAIN] = "",         [CP_KIND_OPTION] = "option.", [CP_KIND_FIXED] = "fixed.",
	[CP_KIND_METRIC] = "metric.", [CP_KIND_COUNT] = "count.",   [CP_KIND_COUNTER] = "counter.",
	[CP_KIND_SUM] = "sum.",       [CP_KIND_TIME] = "time.",     [CP_KIND_WAIT] = "wait.",
	[CP_KIND_CALLS] = "calls.",   [CP_KIND_SELF] = "self.",     [CP_KIND_TOTAL] = "total.",
	[CP_KIND_RATE] = "rate.",     [CP_KIND_NOTE] = "note.",
};

gboolean cp_kind_is_time(cp_column_kind kind)
{
	return kind == CP_KIND_TIME || kind == CP_KIND_WAIT || kind == CP_KIND_SELF ||
	       kind == CP_KIND_TOTAL;
}

cp_column_kind cp_header_kind(const char *header)
{
	for (size_t kind = CP_KIND_PLAIN + 1; kind < G_N_ELEMENTS(prefixes); kind++) {
		if (g_str_has_prefix(header, prefixes[kind])) {
			return (cp_column_kind)kind;
		}
	}
	return CP_KIND_PLAIN;
}

const char *cp_header_name(const char *header)
{
	return header + strlen(prefixes[cp_header_kind(header)]);
}

char *cp_header_new(cp_column_kind kind, const char *name)
{
	return g_strconcat(prefixes[kind], name, NULL);
}

char *cp_header_for_setting(const char *name)
{
	return *name == '@' ? cp_header_new(CP_KIND_FIXED, name + 1)
			    : cp_header_new(CP_KIND_OPTION, name);
}
