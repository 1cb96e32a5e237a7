/* SPDX-License-Identifier: MIT */
#pragma once

#include <glib.h>
#include <stdint.h>

/* The time of a record whose trace has no clock. */
#define CP_NO_TIME INT64_MIN
/* A CPU, process or thread that the trace does not name. */
#define CP_UNKNOWN (-1)

typedef enum {
	CP_TRACER_OTHER,
	CP_TRACER_LTTNG_UST,
	CP_TRACER_LTTNG_KERNEL,
	CP_TRACER_PERF,
	CP_TRACER_FTRACE,
} cp_tracer;

/* One tracer's output. It, its streams and its event classes live until their timeline ends. */
typedef struct {
	/* A reader gives these. The host's name and the LTTng session are "" if it does not know.
	 */
	cp_tracer tracer;
	const char *hostname;
	const char *session;
	/* Its folder or file. */
	const char *location;
	/* "monotonic", "boot", ...; "" if the trace does not say, and NULL if it has no clock. */
	const char *clock_name;
	gboolean counts_from_epoch;
	/* What its times add to the clock's raw values. */
	int64_t offset_ns;

	/* The consumer keeps the rest. Hosts count from 0; a trace that names none is on host 0. */
	size_t host;
	/* Inputs are told apart only if they configure windows. */
	size_t input;
	const char *input_path;
	/* What alignment adds to its times. */
	int64_t shift_ns;
	/* It adds `drift` more for each nanosecond since that time of the trace's own. */
	double drift;
	int64_t drift_origin_ns;
	/* Whether an observer follows packets between hosts, and whether it can for this one. */
	gboolean wants_common_clock;
	gboolean has_common_clock;
	/* Its first and last event so far, before the shift; CP_NO_TIME if none has a time. */
	int64_t first_ns;
	int64_t last_ns;
	gboolean has_events;
	/* Whether it declares the marker library's events, or has begun a window by text. */
	gboolean has_markers;
} cp_trace;

/* A sequence of records whose order is certain, such as those of one CPU. */
typedef struct {
	cp_trace *trace;
	/* The path of its first file, or NULL. */
	const char *name;
	/* Kept by the consumer. */
	gboolean has_ended;
} cp_stream;
