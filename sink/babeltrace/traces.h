/* SPDX-License-Identifier: MIT */
#pragma once

#include <babeltrace2/babeltrace.h>

#include "sink/clocks.h"
#include "sink/reading.h"

/* The traces of a timeline, with their hosts and inputs numbered as they turn up. */
typedef struct cp_traces cp_traces;

/* Without `input_path`, inputs are found from the streams' paths, and kept apart if need be. */
cp_traces *cp_traces_new(const char *input_path, const cp_reading *reading);
void cp_traces_free(cp_traces *traces);

/* The trace of a stream, added if it is new. */
cp_clocked_trace *cp_traces_ensure(cp_traces *traces, const bt_stream *stream);

/* Of cp_clocked_trace. */
const GPtrArray *cp_traces_list(const cp_traces *traces);

/* What a clock adds to its raw values. */
int64_t cp_clock_offset_ns(const bt_clock_class *clock);
