/* SPDX-License-Identifier: MIT */
#pragma once

#include "sink/reading.h"

/* The part of a trace without windows that is taken: from `from` to `to`. */
typedef struct {
	cp_moment from;
	cp_moment to;
	/* These are set at a timeline's first event. */
	gboolean is_resolved;
	int64_t begin_ns;
	int64_t end_ns;
} cp_time_limits;

/* Returns TRUE for a timeline's first event. Clear `is_resolved` when the timeline ends. */
static inline gboolean cp_time_limits_resolve(cp_time_limits *limits, int64_t time_ns)
{
	if (limits->is_resolved || time_ns == CP_NO_TIME) {
		return FALSE;
	}
	limits->is_resolved = TRUE;
	limits->begin_ns = MAX(cp_moment_resolve(limits->from, time_ns), time_ns);
	limits->end_ns =
		limits->to.ns == CP_NO_TIME ? INT64_MAX : cp_moment_resolve(limits->to, time_ns);
	return TRUE;
}
