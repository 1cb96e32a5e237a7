/* SPDX-License-Identifier: MIT */
#pragma once

#include "sink/window-set.h"

/* Turns events into counts, sums, times and percentiles in the windows that hold them. */
typedef struct cp_measures cp_measures;

cp_measures *cp_measures_new(const cp_reading *reading, cp_window_set *window_set,
			     cp_readout *readout);
void cp_measures_free(cp_measures *measures);

void cp_measures_declare(cp_measures *measures, cp_event_class *class);

/* Whether an event is of the processes and CPUs that were asked for. */
gboolean cp_measures_admit(cp_measures *measures, const cp_event *event);
/* The same for an event that will come again, and is not to be tallied twice. */
gboolean cp_measures_would_admit(cp_measures *measures, const cp_event *event);

void cp_measures_event(cp_measures *measures, const cp_event *event);

/* Counts the time from a begin event, at `begin_ns`, to this end event, as that of a pair. */
void cp_measures_interval(cp_measures *measures, const cp_event *event, const char *begin_name,
			  int64_t begin_ns);

/* Fails with a message that lists the fields which the event has instead. */
void cp_fail_missing_field(GError **error, const cp_event *event, const char *field);

/* What cp_measures_event() does with the events of a class. */
typedef enum {
	/* It has not had one yet. */
	CP_MEASURING_UNKNOWN,
	CP_MEASURING_COUNTS,
	/* It also adds up the time from entries to exits. */
	CP_MEASURING_PAIRS,
	CP_MEASURING_MORE,
} cp_measuring;

/* With CP_MEASURING_COUNTS, sets `counter` to where they count, or to NULL if they do not. */
cp_measuring cp_measures_need(const cp_measures *measures, const cp_event_class *class,
			      cp_subtotal **counter);
/* Whether its events can matter even if they come before any window. */
gboolean cp_measures_need_history(const cp_measures *measures, const cp_event_class *class);
