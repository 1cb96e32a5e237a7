/* SPDX-License-Identifier: MIT */
#pragma once

#include "sink/event.h"
#include "sink/readout.h"

/*
 * LTTng, perf and ftrace can all stamp events with CLOCK_MONOTONIC, but each guesses for itself how
 * far that is from the epoch. So the others take LTTng's guess, which aligns their raw values.
 */

/* A trace with what is known of its clock. */
typedef struct {
	cp_trace trace;
	/* Where its files are. */
	char *location;
	/* "monotonic", "boot", ...; "" if the trace does not say, and NULL if it has no clock. */
	char *clock_name;
	gboolean counts_from_epoch;
	/* What the trace adds to raw values, and what alignment adds to that. */
	int64_t offset_ns;
	int64_t shift_ns;
	/* Its first and last event so far, before the shift; CP_NO_TIME if none has a time. */
	int64_t first_ns;
	int64_t last_ns;
	gboolean has_events;
	/* Whether it declares the marker library's events, and the LTTng session, or "". */
	gboolean has_markers;
	char *session;
} cp_clocked_trace;

/* Whether the trace's times count only once they are aligned with those of another tracer. */
gboolean cp_trace_is_guest(const cp_trace *trace);

/* Sets the shift of one of `traces`, or fails if its clock is not that of the others. */
void cp_clocks_align(cp_clocked_trace *guest, const GPtrArray *traces, cp_readout *readout);

/* Once all is read: fails if a trace does not overlap the one that it was read beside. */
void cp_clocks_check(const GPtrArray *traces, cp_readout *readout);
