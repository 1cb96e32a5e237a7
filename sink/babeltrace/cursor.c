/* SPDX-License-Identifier: MIT */
#include "sink/babeltrace/cursor.h"

/* Shared among the cursors that have to close their files. */
#define MAX_MESSAGES_AHEAD 400000
#define MIN_READ_AHEAD 64

struct cp_cursor {
	cp_cursor_pool *pool;
	bt_self_component_port_input *port;
	bt_message_iterator *iterator;
	/* How many messages the port has given, and how many of them this iterator has. */
	uint64_t read_count;
	uint64_t position;

	cp_message *queue;
	size_t head;
	size_t length;
	size_t capacity;

	gboolean keeps_one_shift;
	int64_t shift_ns;
	const cp_stream *stream;
	gboolean has_several_streams;
	/* What follows once the queue is empty. */
	cp_flow flow;
	char *failure;
};

/* Takes the text. Most of Babeltrace's causes end in a list of values for its own developers. */
static char *make_plain(char *cause)
{
	g_autofree char *text = cause;
	g_autoptr(GRegex) details =
		g_regex_new(": (?!path=)[a-z-]+=.*$|\\.$", G_REGEX_RAW, 0, NULL);

	if (g_str_has_prefix(text, "User function returned EOF")) {
		return g_strdup("it ends in the middle of an event");
	}
	return g_regex_replace_literal(details, text, -1, 0, "", 0, NULL);
}

char *cp_take_babeltrace_error(void)
{
	const bt_error *error = bt_current_thread_take_error();
	const uint64_t count = error ? bt_error_get_cause_count(error) : 0;
	char *text = NULL;

	/* The first cause is the deepest. A component's says more than the library's. */
	for (uint64_t index = count; index-- > 0;) {
		const bt_error_cause *cause = bt_error_borrow_cause_by_index(error, index);

		if (!text ||
		    bt_error_cause_get_actor_type(cause) != BT_ERROR_CAUSE_ACTOR_TYPE_UNKNOWN) {
			g_free(text);
			text = g_strdup(bt_error_cause_get_message(cause));
		}
	}
	if (error) {
		bt_error_release(error);
	}
	return text ? make_plain(text) : g_strdup("Babeltrace gives no reason");
}

cp_cursor *cp_cursor_new(cp_cursor_pool *pool, bt_self_component_port_input *port)
{
	cp_cursor *cursor = g_new0(cp_cursor, 1);

	cursor->pool = pool;
	cursor->port = port;
	pool->count++;
	return cursor;
}

static void close_iterator(cp_cursor *cursor)
{
	if (cursor->iterator) {
		BT_MESSAGE_ITERATOR_PUT_REF_AND_RESET(cursor->iterator);
		cursor->pool->open_count--;
	}
}

void cp_cursor_free(cp_cursor *cursor)
{
	for (; cursor->head < cursor->length; cursor->head++) {
		bt_message_put_ref(cursor->queue[cursor->head].message);
	}
	close_iterator(cursor);
	g_free(cursor->queue);
	g_free(cursor->failure);
	g_free(cursor);
}

void cp_cursor_keep_shift(cp_cursor *cursor, int64_t shift_ns)
{
	cursor->keeps_one_shift = TRUE;
	cursor->shift_ns = shift_ns;
}

static void stop(cp_cursor *cursor, cp_flow flow)
{
	cursor->flow = flow;
	if (flow == CP_FLOW_FAILED) {
		cursor->failure = cp_take_babeltrace_error();
	}
	close_iterator(cursor);
}

static void open_iterator(cp_cursor *cursor)
{
	if (bt_message_iterator_create_from_sink_component(cursor->pool->sink, cursor->port,
							   &cursor->iterator) !=
	    BT_MESSAGE_ITERATOR_CREATE_FROM_SINK_COMPONENT_STATUS_OK) {
		cursor->iterator = NULL;
		stop(cursor, CP_FLOW_FAILED);
		return;
	}
	cursor->position = 0;
	cursor->pool->open_count++;
}

static void note_stream(cp_cursor *cursor, const cp_stream *stream)
{
	if (stream) {
		cursor->has_several_streams |= cursor->stream && cursor->stream != stream;
		cursor->stream = stream;
	}
}

static void queue_batch(cp_cursor *cursor, bt_message_array_const messages, uint64_t count)
{
	if (cursor->length + count > cursor->capacity) {
		cursor->capacity = 2 * (cursor->length + count);
		cursor->queue = g_renew(cp_message, cursor->queue, cursor->capacity);
	}
	for (uint64_t index = 0; index < count; index++) {
		cp_message *slot = &cursor->queue[cursor->length];

		if (++cursor->position <= cursor->read_count) {
			bt_message_put_ref(messages[index]);
		} else {
			cursor->length +=
				cp_decoder_admit(cursor->pool->decoder, messages[index], slot);
			note_stream(cursor, slot->stream);
		}
	}
	cursor->read_count = MAX(cursor->read_count, cursor->position);
}

/* Reading ahead as far as it has come keeps the cost of skipping in proportion. */
static size_t read_ahead_length(const cp_cursor *cursor)
{
	const cp_cursor_pool *pool = cursor->pool;

	return MAX(MIN_READ_AHEAD, MIN(4 * cursor->read_count,
				       MAX_MESSAGES_AHEAD / (pool->count - pool->max_open)));
}

G_GNUC_NO_INLINE static cp_flow refill(cp_cursor *cursor)
{
	gboolean must_close;
	size_t wanted;

	cursor->head = 0;
	cursor->length = 0;
	if (!cursor->iterator && cursor->flow == CP_FLOW_GOES_ON) {
		open_iterator(cursor);
	}
	must_close = cursor->pool->open_count > cursor->pool->max_open;
	wanted = must_close ? read_ahead_length(cursor) : 1;
	while (cursor->flow == CP_FLOW_GOES_ON && cursor->length < wanted) {
		bt_message_array_const messages;
		uint64_t count;

		switch (bt_message_iterator_next(cursor->iterator, &messages, &count)) {
		case BT_MESSAGE_ITERATOR_NEXT_STATUS_OK:
			queue_batch(cursor, messages, count);
			break;
		case BT_MESSAGE_ITERATOR_NEXT_STATUS_AGAIN:
			return cursor->length > 0 ? CP_FLOW_GOES_ON : CP_FLOW_WAITS;
		case BT_MESSAGE_ITERATOR_NEXT_STATUS_END:
			stop(cursor, CP_FLOW_ENDED);
			break;
		default:
			stop(cursor, CP_FLOW_FAILED);
			break;
		}
	}
	if (must_close) {
		close_iterator(cursor);
	}
	return cursor->length > 0 ? CP_FLOW_GOES_ON : cursor->flow;
}

cp_flow cp_cursor_peek(cp_cursor *cursor, const cp_message **message)
{
	for (;;) {
		const cp_flow flow =
			cursor->head < cursor->length ? CP_FLOW_GOES_ON : refill(cursor);
		const cp_message *next;

		if (flow != CP_FLOW_GOES_ON) {
			return flow;
		}
		next = &cursor->queue[cursor->head];
		if (!cursor->keeps_one_shift ||
		    cursor->shift_ns == (next->trace ? next->trace->shift_ns : 0)) {
			*message = next;
			return flow;
		}
		bt_message_put_ref(next->message);
		cursor->head++;
	}
}

void cp_cursor_deliver(cp_cursor *cursor, gboolean is_alone)
{
	const size_t end = is_alone && !cursor->keeps_one_shift ? cursor->length : cursor->head + 1;

	cp_decoder_deliver(cursor->pool->decoder, &cursor->queue[cursor->head], end - cursor->head);
	cursor->head = end;
}

const cp_stream *cp_cursor_stream(const cp_cursor *cursor)
{
	return cursor->stream;
}

const char *cp_cursor_place(const cp_cursor *cursor)
{
	const cp_stream *stream = cursor->stream;

	if (!stream) {
		return NULL;
	}
	/* Behind a muxer, the last message need not be from the stream that failed. */
	return !cursor->has_several_streams && stream->name &&
			       g_file_test(stream->name, G_FILE_TEST_EXISTS)
		       ? stream->name
		       : stream->trace->location;
}

const char *cp_cursor_failure(const cp_cursor *cursor)
{
	return cursor->failure;
}
