/* SPDX-License-Identifier: MIT */
#pragma once

#include <glib.h>
#include <stdint.h>

/* What windows and observers know of a trace. Nothing here depends on who decoded it. */

/* The time of an event whose trace has no clock. */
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

/* One tracer's output. It and its event classes live until their timeline ends. */
typedef struct {
	/* Counts from 0 within a timeline. */
	size_t index;
	const char *name;
	/* "" if the trace does not say. */
	const char *hostname;
	/* Counts from 0 within a timeline. A trace that names no host is on host 0. */
	size_t host;
	cp_tracer tracer;
	/* The folder or file that it came from. Inputs are told apart only if they configure
	 * windows. */
	size_t input;
	const char *input_path;
} cp_trace;

typedef struct {
	/* Counts from 0 within a timeline, so it can index an array. Names may repeat. */
	size_t index;
	const char *name;
	const cp_trace *trace;
} cp_event_class;

/* An event, its fields and their text are valid only during the call that hands it over. */
typedef struct {
	const cp_event_class *class;
	/* On the timeline's common clock, or CP_NO_TIME. */
	int64_t time_ns;
	/* The decoder's own. */
	const void *record;
} cp_event;

/* Events that the tracer dropped. A loss is announced at its beginning. */
typedef struct {
	const cp_trace *trace;
	int64_t cpu;
	/* Both are CP_NO_TIME if the trace does not say. */
	int64_t begin_ns;
	int64_t end_ns;
	/* At least 1: a lost packet, or a loss of unknown size, counts as one event. */
	uint64_t count;
} cp_loss;

/*
 * Where an event happened, under any tracer's names (vtid, tid, perf_tid, common_pid, ...), or
 * CP_UNKNOWN. An event without contexts belongs to the thread that LTTng's last sched_switch
 * put on its CPU; a sched_switch belongs to the thread that leaves.
 */
int64_t cp_event_cpu(const cp_event *event);
int64_t cp_event_pid(const cp_event *event);
int64_t cp_event_tid(const cp_event *event);
/* The thread's name, or NULL. */
const char *cp_event_comm(const cp_event *event);

typedef struct cp_field cp_field;

/*
 * The field of this name in the payload, else the event's contexts, else the packet's; or NULL.
 * The search is made once per event class and name.
 */
const cp_field *cp_event_field(const cp_event *event, const char *name);
/* The same, but never from the payload: the context `tid` of an event that has its own `tid`. */
const cp_field *cp_event_context(const cp_event *event, const char *name);
/* The structure of all payload fields, or NULL. */
const cp_field *cp_event_payload(const cp_event *event);

/*
 * All of these take NULL for a field that is absent, so that calls can be chained. A variant or
 * an optional field stands for its content.
 */

/* For integers, enumerations and booleans. Unsigned values keep their 64 bits. */
int64_t cp_field_integer(const cp_field *field, int64_t fallback);
/* For those and reals; else NaN. */
double cp_field_number(const cp_field *field);
/* For strings; else NULL. */
const char *cp_field_string(const cp_field *field);
/* An enumeration's first label for its value; else NULL. */
const char *cp_field_label(const cp_field *field);
/* A string, a label or a number (hexadecimal if the trace prefers) as new text; else NULL. */
char *cp_field_to_text(const cp_field *field);

/* The elements of an array, or the members of a structure. */
size_t cp_field_length(const cp_field *field);
const cp_field *cp_field_element(const cp_field *field, size_t index);
const cp_field *cp_field_member(const cp_field *field, const char *name);
const char *cp_field_member_name(const cp_field *field, size_t index);

static inline int64_t cp_event_integer(const cp_event *event, const char *name, int64_t fallback)
{
	return cp_field_integer(cp_event_field(event, name), fallback);
}

static inline const char *cp_event_string(const cp_event *event, const char *name)
{
	return cp_field_string(cp_event_field(event, name));
}
