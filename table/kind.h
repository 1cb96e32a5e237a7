/* SPDX-License-Identifier: MIT */
#pragma once

#include <glib.h>

/* Every window of a trace has this metric. */
#define CP_DURATION_HEADER "metric.duration_ns"

/* What a column measures. A stored header spells it as a prefix, such as `count.`. */
typedef enum {
	/* Without a prefix: bookkeeping, or a column of the user's own table. */
	CP_KIND_PLAIN,
	CP_KIND_OPTION,
	CP_KIND_FIXED,
	CP_KIND_METRIC,
	/* How often an event fired. */
	CP_KIND_COUNT,
	/* A count that the program or the kernel kept. */
	CP_KIND_COUNTER,
	/* The sum of an event's field. */
	CP_KIND_SUM,
	/* Nanoseconds between entry and exit events, and in a kind of waiting. */
	CP_KIND_TIME,
	CP_KIND_WAIT,
	/* A function's calls, and its nanoseconds without and with its callees. */
	CP_KIND_CALLS,
	CP_KIND_SELF,
	CP_KIND_TOTAL,
	CP_KIND_RATE,
	CP_KIND_NOTE,
	CP_KIND_LAST = CP_KIND_NOTE,
} cp_column_kind;

/* Whether columns of this kind hold nanoseconds of their window. */
gboolean cp_kind_is_time(cp_column_kind kind);

/* For "count.read": the kind is CP_KIND_COUNT, and the name, which points into it, "read". */
cp_column_kind cp_header_kind(const char *header);
const char *cp_header_name(const char *header);

/* The caller frees these headers. */
char *cp_header_new(cp_column_kind kind, const char *name);
/* For a name in a configuration: `@rows` is a fixed variable, and any other an option. */
char *cp_header_for_setting(const char *name);
