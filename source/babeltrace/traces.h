/* SPDX-License-Identifier: MIT */
#pragma once

#include <babeltrace2/babeltrace.h>

#include "source/reader.h"

/* Tells the consumer of a stream's trace. */
cp_trace *cp_message_trace_add(const bt_stream *stream, cp_consumer *consumer);

/* What a clock adds to its raw values. */
int64_t cp_clock_offset_ns(const bt_clock_class *clock);
