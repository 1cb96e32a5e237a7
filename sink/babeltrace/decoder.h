/* SPDX-License-Identifier: MIT */
#pragma once

#include "sink/babeltrace/traces.h"
#include "sink/timeline.h"

/* Turns Babeltrace's messages into events and losses for a timeline. */
typedef struct cp_decoder cp_decoder;

typedef struct {
	cp_clocked_trace *trace;
	/* The path of its first file, or NULL. */
	const char *name;
	const bt_clock_class *clock;
	gboolean counts_nanoseconds;
	int64_t offset_ns;
	int64_t cpu;
	gboolean has_ended;
} cp_stream;

typedef struct cp_known_class cp_known_class;

/* A message that has to wait its turn. */
typedef struct {
	const bt_message *message;
	/* For an event, these two; for the others, its stream. */
	const bt_event *event;
	const cp_known_class *class;
	cp_stream *stream;
	/* NULL, as all of those are, for the passing of time in a live session. */
	const cp_clocked_trace *trace;
	/* Before alignment. CP_NO_TIME if it is due at once. */
	int64_t time_ns;
} cp_message;

/* `input_path` may be NULL; see cp_traces_new(). */
cp_decoder *cp_decoder_new(cp_timeline *timeline, const char *input_path);
/* Also finishes the timeline, and returns its readout. */
cp_readout *cp_decoder_finish(cp_decoder *decoder, gboolean is_complete);

cp_timeline *cp_decoder_timeline(const cp_decoder *decoder);
/* Of cp_clocked_trace: those met so far. */
const GPtrArray *cp_decoder_traces(const cp_decoder *decoder);

/*
 * Takes a message. Returns FALSE if that is the end of it; else `queued` now holds it. Either way,
 * the stream in `queued` is set, unless the message is an event.
 */
gboolean cp_decoder_admit(cp_decoder *decoder, const bt_message *message, cp_message *queued);

/* Aligns the clocks of the traces met so far. Later ones are aligned as they come. */
void cp_decoder_align(cp_decoder *decoder);

/* Takes messages whose turn has come. The last are held back until time moves on, or a flush. */
void cp_decoder_deliver(cp_decoder *decoder, const cp_message *messages, size_t count);
void cp_decoder_flush(cp_decoder *decoder);

static inline int64_t cp_message_aligned_ns(const cp_message *message)
{
	if (message->time_ns == CP_NO_TIME || !message->trace || message->trace->shift_ns == 0) {
		return message->time_ns;
	}
	return cp_time_after(message->time_ns, message->trace->shift_ns);
}
