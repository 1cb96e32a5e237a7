/* SPDX-License-Identifier: MIT */
#pragma once

#include "sink/babeltrace/decoder.h"

/*
 * A position in the messages of one input port. An iterator holds a file open, so past a budget a
 * cursor reads ahead, closes its iterator, and later starts another and skips to where it was.
 */
typedef struct cp_cursor cp_cursor;

/* What the cursors of one sink share. */
typedef struct {
	bt_self_component_sink *sink;
	cp_decoder *decoder;
	size_t count;
	size_t open_count;
	size_t max_open;
} cp_cursor_pool;

typedef enum {
	CP_FLOW_GOES_ON,
	/* A live source has nothing yet. */
	CP_FLOW_WAITS,
	CP_FLOW_ENDED,
	CP_FLOW_FAILED,
} cp_flow;

/* It starts at the port's first message, whatever other cursors have read. */
cp_cursor *cp_cursor_new(cp_cursor_pool *pool, bt_self_component_port_input *port);
void cp_cursor_free(cp_cursor *cursor);

/* From now on, passes only the traces that alignment shifts by this much. */
void cp_cursor_keep_shift(cp_cursor *cursor, int64_t shift_ns);

/* Sets `message` to the next one, which stays the cursor's until it is delivered. */
cp_flow cp_cursor_peek(cp_cursor *cursor, const cp_message **message);
/* Hands it to the decoder; and all that has been read, if no other cursor can come between. */
void cp_cursor_deliver(cp_cursor *cursor, gboolean is_alone);

/* The stream of the last message read, or NULL; and after CP_FLOW_FAILED, the source's words. */
const cp_stream *cp_cursor_stream(const cp_cursor *cursor);
const char *cp_cursor_failure(const cp_cursor *cursor);
/* The file or folder that it is reading, or NULL if it has read nothing. */
const char *cp_cursor_place(const cp_cursor *cursor);

/* Clears Babeltrace's error, and returns the most telling of its causes. */
char *cp_take_babeltrace_error(void);
