/* SPDX-License-Identifier: MIT */
#pragma once

#include "sink/event.h"
#include "sink/reading.h"
#include "sink/readout.h"

/*
 * LTTng, perf and ftrace can all stamp events with CLOCK_MONOTONIC, but each guesses for itself how
 * far that is from the epoch. So the others take LTTng's guess, which aligns their raw values.
 */

/* One of the trace's own times, on the timeline's clock. */
static inline int64_t cp_trace_aligned_time(const cp_trace *trace, int64_t time_ns)
{
	int64_t shift_ns = trace->shift_ns;

	if (G_LIKELY(shift_ns == 0 && !trace->has_common_clock) || time_ns == CP_NO_TIME) {
		return time_ns;
	}
	shift_ns += (int64_t)(trace->drift * ((double)time_ns - (double)trace->drift_origin_ns));
	return cp_time_after(time_ns, shift_ns);
}

static inline int64_t cp_record_aligned_time(const cp_record *record)
{
	return G_LIKELY(record->stream)
		       ? cp_trace_aligned_time(record->stream->trace, record->time_ns)
		       : record->time_ns;
}

/* Whether the trace's times count only once they are aligned with those of another tracer. */
gboolean cp_trace_is_guest(const cp_trace *trace);

/* Sets the shift of one of `traces`, or fails if its clock is not that of the others. */
void cp_clocks_align(cp_trace *guest, const GPtrArray *traces, cp_readout *readout);

/* Once all is read: fails if a trace does not overlap the one that it was read beside. */
void cp_clocks_check(const GPtrArray *traces, cp_readout *readout);
