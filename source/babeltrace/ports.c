/* SPDX-License-Identifier: MIT */
#include "source/babeltrace/ports.h"

#include <sys/resource.h>

#include "base/error.h"
#include "source/babeltrace/decoder.h"

/* Shared among the readers that have to close their files. */
#define MAX_RECORDS_AHEAD 400000
#define MIN_READ_AHEAD 64
/* For the standard streams, the output, and what observers open. */
#define SPARE_FILES 32

/* What the readers of one sink share. The last of them frees it. */
typedef struct {
	bt_self_component_sink *sink;
	cp_decoder *decoder;
	size_t count;
	size_t open_count;
	size_t max_open;
} port_pool;

/*
 * An iterator holds a file open, so past a budget a reader reads ahead, closes its iterator, and
 * later starts another and skips to where it was.
 */
typedef struct {
	cp_reader base;
	port_pool *pool;
	bt_self_component_port_input *port;
	bt_message_iterator *iterator;
	/* How many messages the port has given, and how many of them this iterator has. */
	uint64_t read_count;
	uint64_t position;
} port_reader;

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

static size_t count_files_allowed(void)
{
	g_autoptr(GDir) descriptors = g_dir_open("/proc/self/fd", 0, NULL);
	struct rlimit limit;
	size_t taken = SPARE_FILES;

	while (descriptors && g_dir_read_name(descriptors)) {
		taken++;
	}
	if (getrlimit(RLIMIT_NOFILE, &limit) != 0 || limit.rlim_cur <= taken) {
		return 1;
	}
	return MIN(limit.rlim_cur - taken, G_MAXINT);
}

static gboolean open_iterator(port_reader *reader)
{
	if (bt_message_iterator_create_from_sink_component(reader->pool->sink, reader->port,
							   &reader->iterator) !=
	    BT_MESSAGE_ITERATOR_CREATE_FROM_SINK_COMPONENT_STATUS_OK) {
		reader->iterator = NULL;
		return FALSE;
	}
	reader->position = 0;
	reader->pool->open_count++;
	return TRUE;
}

static void close_iterator(port_reader *reader)
{
	if (reader->iterator) {
		BT_MESSAGE_ITERATOR_PUT_REF_AND_RESET(reader->iterator);
		reader->pool->open_count--;
	}
}

static cp_flow read_messages(port_reader *reader, cp_batch *batch)
{
	bt_message_array_const messages;
	uint64_t count;

	switch (bt_message_iterator_next(reader->iterator, &messages, &count)) {
	case BT_MESSAGE_ITERATOR_NEXT_STATUS_OK:
		break;
	case BT_MESSAGE_ITERATOR_NEXT_STATUS_AGAIN:
		return CP_FLOW_WAITS;
	case BT_MESSAGE_ITERATOR_NEXT_STATUS_END:
		return CP_FLOW_ENDED;
	default:
		return CP_FLOW_FAILED;
	}
	for (; count > 0 && reader->position < reader->read_count; count--, reader->position++) {
		bt_message_put_ref(*messages++);
	}
	cp_decoder_take(reader->pool->decoder, messages, count, &reader->base, batch);
	reader->position += count;
	reader->read_count += count;
	return CP_FLOW_GOES_ON;
}

/* Reading ahead as far as it has come keeps the cost of skipping in proportion. */
static size_t read_ahead_length(const port_reader *reader)
{
	const port_pool *pool = reader->pool;

	return MAX(MIN_READ_AHEAD,
		   MIN(4 * reader->read_count, MAX_RECORDS_AHEAD / (pool->count - pool->max_open)));
}

static cp_flow fill(cp_reader *base, cp_batch *batch, GError **error)
{
	port_reader *reader = (port_reader *)base;
	cp_flow flow = reader->iterator || open_iterator(reader) ? CP_FLOW_GOES_ON : CP_FLOW_FAILED;
	const gboolean must_close = reader->pool->open_count > reader->pool->max_open;
	const size_t wanted = must_close ? read_ahead_length(reader) : 1;

	while (flow == CP_FLOW_GOES_ON && batch->count < wanted) {
		flow = read_messages(reader, batch);
	}
	if (flow == CP_FLOW_FAILED) {
		g_autofree char *reason = cp_take_babeltrace_error();

		cp_fail_input(error, "%s.", reason);
	}
	if (flow == CP_FLOW_GOES_ON ? must_close : flow != CP_FLOW_WAITS) {
		close_iterator(reader);
	}
	return flow;
}

static void release_pool(void *pool)
{
	cp_decoder_free(((port_pool *)pool)->decoder);
}

static void free_reader(cp_reader *base)
{
	port_reader *reader = (port_reader *)base;

	close_iterator(reader);
	g_rc_box_release_full(reader->pool, release_pool);
	g_free(reader);
}

static cp_reader *duplicate(cp_reader *base)
{
	const port_reader *original = (port_reader *)base;
	port_reader *reader = g_new0(port_reader, 1);

	reader->base = (cp_reader){.fill = fill, .duplicate = duplicate, .free = free_reader};
	reader->pool = g_rc_box_acquire(original->pool);
	reader->pool->count++;
	reader->port = original->port;
	return &reader->base;
}

GPtrArray *cp_port_readers_new(bt_self_component_sink *sink, cp_consumer *consumer)
{
	const uint64_t count = bt_component_sink_get_input_port_count(
		bt_self_component_sink_as_component_sink(sink));
	GPtrArray *readers = g_ptr_array_new();
	port_reader model = {.pool = g_rc_box_new0(port_pool)};

	*model.pool =
		(port_pool){sink, cp_decoder_new(consumer), .max_open = count_files_allowed()};
	for (uint64_t index = 0; index < count; index++) {
		model.port = bt_self_component_sink_borrow_input_port_by_index(sink, index);
		g_ptr_array_add(readers, duplicate(&model.base));
	}
	g_rc_box_release_full(model.pool, release_pool);
	return readers;
}
