/* SPDX-License-Identifier: MIT */
#pragma once

#include "sink/observer.h"
#include "sink/rule.h"

/* A field of the events whose names match a pattern, as in `--sum EVENT.FIELD`. */
typedef struct {
	char *event;
	/* NULL stands for the time from the event to its exit. */
	char *field;
	/* For a percentile: which one, from 0 to 100, and the header of its column. */
	double percent;
	char *header;
} cp_selector;

/* A time on the trace's clock (or CP_NO_TIME), or a time after the trace's first event. */
typedef struct {
	int64_t ns;
	gboolean is_offset;
} cp_moment;

/* A row of a file of windows. */
typedef struct {
	cp_moment begin;
	cp_moment end;
	/* As cp_window_set_describe() takes it. */
	cp_config *description;
} cp_time_range;

/* In the order of the words of --reader. */
typedef enum {
	CP_READER_AUTO,
	CP_READER_DIRECT,
	CP_READER_BABELTRACE,
} cp_reader_choice;

/* How traces become windows, and what is measured in them. Lists of text are borrowed. */
typedef struct {
	gboolean per_trace;
	int64_t slice_ns;
	const char *begin_event;
	const char *end_event;
	const char *match_by;
	const char *const *captures;
	const char *span;
	/* Whether `match_by` is only the default, so that the events of the span may tell a better.
	 */
	gboolean seeks_key;
	const char *activations;
	/* If not NULL, only a sleep in this system call ends an activation. */
	const char *idle_call;
	/* If not NULL, only threads of this name begin windows. Unlike `processes`, all count. */
	const char *beginner;
	const char *config_event;
	const char *const *symbol_paths;
	/* Of cp_time_range, or NULL. */
	GArray *ranges;
	cp_scope scope;
	/* Of cp_window_rule: the one in use, then the next best. A choice replaces what is there.
	 */
	GPtrArray *rules;
	/*
	 * The place of an observer that is needed only if the windows turn out to have no options.
	 * A timeline frees it at the first window that has one, unless the windows were chosen.
	 */
	cp_observer **standby;

	const char *const *events;
	const char *const *excluded_events;
	const char *const *processes;
	/* Of int64_t. Empty for all. */
	GArray *cpus;
	cp_moment from;
	cp_moment to;
	int64_t warm_up_ns;
	uint64_t warm_up_windows;

	/* Each of cp_selector. */
	GArray *sums;
	GArray *splits;
	GArray *percentiles;
	/* "second", a column's name, or NULL. */
	const char *rate;

	gboolean partial;
	cp_reader_choice reader;
	/* For decoding. The result does not depend on it. */
	unsigned thread_count;
	/* Whether rows say which input they came from. */
	gboolean names_traces;
} cp_reading;

/* Whether whole inputs or slices are the rows, whatever other windows there are. */
static inline gboolean cp_reading_is_sliced(const cp_reading *reading)
{
	return reading->per_trace || reading->slice_ns > 0;
}

/* Whether the trace's own events cut windows, so that markers can only be runs around them. */
static inline gboolean cp_reading_cuts_at_events(const cp_reading *reading)
{
	return reading->begin_event || reading->span || reading->activations;
}

/* Whether no parameter says what a window is. */
static inline gboolean cp_reading_is_open(const cp_reading *reading)
{
	return !cp_reading_cuts_at_events(reading) && !cp_reading_is_sliced(reading) &&
	       !reading->ranges;
}

/* Whether only a part of the time is wanted, so that the rest may not have been read. */
static inline gboolean cp_reading_is_bounded(const cp_reading *reading)
{
	return reading->from.ns != CP_NO_TIME || reading->to.ns != CP_NO_TIME ||
	       reading->warm_up_ns > 0;
}

/* Whether `processes` lets a thread pass. Its name may be NULL, and its ids CP_UNKNOWN. */
gboolean cp_reading_admits_thread(const cp_reading *reading, const char *name, int64_t pid,
				  int64_t tid);

/* Whether windows take a configuration from their input's name or causalperf.config. */
static inline gboolean cp_reading_uses_labels(const cp_reading *reading)
{
	return cp_reading_is_sliced(reading) || cp_reading_cuts_at_events(reading);
}

/* Saturates, so that a far time stays in the future. */
static inline int64_t cp_time_after(int64_t time_ns, int64_t duration_ns)
{
	int64_t sum;

	return __builtin_add_overflow(time_ns, duration_ns, &sum) ? INT64_MAX : sum;
}

static inline int64_t cp_moment_resolve(cp_moment moment, int64_t first_ns)
{
	return moment.is_offset ? cp_time_after(first_ns, moment.ns) : moment.ns;
}
