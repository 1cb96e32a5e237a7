/* SPDX-License-Identifier: MIT */
/* Chrome's Trace Event Format. Each span gives a begin and an end that carry one number. */
#include "source/chrome/chrome.h"

#include <errno.h>
#include <string.h>
#include <sys/stat.h>

#include "base/error.h"
#include "base/heap.h"
#include "base/progress.h"
#include "source/chrome/store.h"
#include "source/file.h"
#include "source/open.h"

/* Some 100,000 events. A file of 10 GB then makes a few hundred runs to merge. */
#define SORT_MEMORY_BYTES (16 << 20)
#define RECORDS_PER_BATCH 256
/* How far below the latest open span an end looks for its begin. */
#define MAX_SEARCH_DEPTH 1024

/* They follow the payload in each class. Only an edge of a span has the last. */
enum {
	CONTEXT_PID,
	CONTEXT_TID,
	CONTEXT_THREAD_NAME,
	CONTEXT_CATEGORY,
	CONTEXT_SPAN
};

typedef struct {
	/* They count from 1, in the order of their begins. */
	uint64_t number;
	cp_chrome_name *name;
	const cp_chrome_thread *thread;
	const char *category;
} unended_span;

typedef struct {
	cp_reader base;
	cp_consumer *consumer;
	cp_file_facts facts;
	char *path;
	cp_chrome_store *store;
	/* What is wrong with the file after its last good event, or NULL. */
	GError *damage;
	/* NULL before the first record. */
	cp_stream *stream;

	cp_chrome_item *item;
	uint64_t span_count;
	/* Of unended_span: the complete events, by their ends, and the innermost first. */
	cp_heap *ends;
	/* To a GArray of unended_span: from a thread, and from what identifies asynchronous spans.
	 */
	GHashTable *stacks;
	GHashTable *async_stacks;
} chrome_reader;

static void start_trace(chrome_reader *reader)
{
	const cp_trace description = {
		.hostname = "",
		.session = "",
		.location = reader->path,
		.clock_name = "",
		.counts_from_epoch = TRUE,
		.offset_ns = cp_file_offset_ns(&reader->facts, 0),
	};
	cp_consumer *consumer = reader->consumer;

	reader->stream =
		consumer->add_stream(consumer, consumer->add_trace(consumer, &description), NULL);
	cp_reader_reach(&reader->base, reader->stream);
}

static gboolean is_async(cp_chrome_phase phase)
{
	return phase == CP_CHROME_ASYNC_BEGIN || phase == CP_CHROME_ASYNC_END;
}

static void add_field(cp_event_class *class, cp_field_scope scope, const char *name, cp_shape shape)
{
	cp_event_class_add_field(class, (cp_field_class){
						.name = name,
						.scope = scope,
						.shape = shape,
						.integer_size = sizeof(int64_t),
						.is_signed = TRUE,
						.is_optional = scope == CP_IN_PAYLOAD,
					});
}

static cp_event_class *add_class(chrome_reader *reader, const cp_chrome_name *name,
				 cp_chrome_phase phase)
{
	const gboolean ends = phase == CP_CHROME_END || phase == CP_CHROME_ASYNC_END;
	cp_event_class *class = cp_event_class_new(name->text, reader->stream->trace);

	for (size_t index = 0; index < name->fields->len; index++) {
		const cp_chrome_field *field = &g_array_index(name->fields, cp_chrome_field, index);

		add_field(class, CP_IN_PAYLOAD, field->name, field->shape);
	}
	if (is_async(phase)) {
		add_field(class, CP_IN_PAYLOAD, CP_ASYNC_FIELD, CP_SHAPE_STRING);
	}
	class->kind = CP_EVENT_INSTANT;
	add_field(class, CP_IN_CONTEXT, "vpid", CP_SHAPE_INTEGER);
	add_field(class, CP_IN_CONTEXT, "vtid", CP_SHAPE_INTEGER);
	add_field(class, CP_IN_CONTEXT, "procname", CP_SHAPE_STRING);
	add_field(class, CP_IN_CONTEXT, "cat", CP_SHAPE_STRING);
	if (phase != CP_CHROME_INSTANT) {
		add_field(class, CP_IN_CONTEXT, ends ? CP_ENDS_FIELD : CP_BEGINS_FIELD,
			  CP_SHAPE_INTEGER);
	}
	reader->consumer->add_class(reader->consumer, class);
	return class;
}

static cp_field integer_field(int64_t value)
{
	return (cp_field){.type = CP_FIELD_SIGNED, .integer = value};
}

static cp_field string_field(cp_batch *batch, const char *text)
{
	return cp_batch_copy_string(batch, text, strlen(text));
}

/* An end that has another name than its begin may bring a text where numbers were declared. */
static cp_field read_argument(const cp_chrome_field *field, const cp_chrome_item *item,
			      cp_batch *batch)
{
	const char *text = item ? cp_chrome_item_argument(item, field->name) : NULL;
	cp_field value = {0};
	char *end;

	if (!text || field->shape == CP_SHAPE_STRING) {
		return text ? string_field(batch, text) : value;
	}
	if (field->shape == CP_SHAPE_INTEGER) {
		value = integer_field(g_ascii_strtoll(text, &end, 10));
	} else {
		value = (cp_field){.type = CP_FIELD_REAL, .real = g_ascii_strtod(text, &end)};
	}
	return *end || end == text ? (cp_field){0} : value;
}

static cp_field read_context(const unended_span *span, size_t context, cp_batch *batch)
{
	switch (context) {
	case CONTEXT_PID:
		return integer_field(span->thread->pid);
	case CONTEXT_TID:
		return integer_field(span->thread->tid);
	case CONTEXT_THREAD_NAME:
		return string_field(batch, span->thread->name);
	case CONTEXT_CATEGORY:
		return string_field(batch, span->category);
	default:
		return integer_field((int64_t)span->number);
	}
}

/* `item` has the arguments, and is NULL for the end of a complete event. */
static void add_record(chrome_reader *reader, cp_batch *batch, const unended_span *span,
		       const cp_chrome_item *item, int64_t time_ns)
{
	const cp_chrome_phase phase = !item                               ? CP_CHROME_END
				      : item->phase == CP_CHROME_COMPLETE ? CP_CHROME_BEGIN
									  : item->phase;
	const GArray *fields = span->name->fields;
	cp_event_class **class = &span->name->classes[phase];
	cp_field *slots;

	*class = *class ? *class : add_class(reader, span->name, phase);
	slots = cp_batch_allocate(batch, (*class)->requested->len, sizeof(cp_field));
	for (size_t index = 0; index < (*class)->requested->len; index++) {
		const size_t position = g_array_index((*class)->requested, guint, index);

		if (position < fields->len) {
			slots[index] = read_argument(
				&g_array_index(fields, cp_chrome_field, position), item, batch);
		} else if (item && is_async(phase) && position == fields->len) {
			slots[index] = string_field(batch, item->texts);
		} else {
			slots[index] =
				read_context(span, position - fields->len - is_async(phase), batch);
		}
	}
	*cp_batch_add(batch) = (cp_record){
		.type = CP_RECORD_EVENT,
		.cpu = CP_UNKNOWN,
		.time_ns = time_ns - cp_chrome_store_floor_ns(reader->store) +
			   (reader->base.keeps_raw_times ? 0 : reader->stream->trace->offset_ns),
		.stream = reader->stream,
		.class = *class,
		.slots = slots,
	};
}

static char *async_key(const cp_chrome_item *item)
{
	return g_strdup_printf("%" G_GINT64_FORMAT " %p %s",
			       item->has_global_id ? CP_UNKNOWN : item->thread->pid,
			       (const void *)item->category, item->texts);
}

/* The open spans among which an edge belongs. */
static GArray *stack_of(chrome_reader *reader, const cp_chrome_item *item)
{
	g_autofree char *key = is_async(item->phase) ? async_key(item) : NULL;
	GHashTable *stacks = key ? reader->async_stacks : reader->stacks;
	GArray *stack = g_hash_table_lookup(stacks, key ? (const void *)key : item->thread);

	if (!stack) {
		stack = g_array_new(FALSE, FALSE, sizeof(unended_span));
		g_hash_table_insert(stacks, key ? g_strdup(key) : (void *)item->thread, stack);
	}
	return stack;
}

/*
 * The depth of the span that an end closes, or 0. A thread's end needs no name, and uftrace's may
 * differ from its begin's. Asynchronous spans of several names may share an id.
 */
static size_t find_begin(const GArray *stack, const cp_chrome_item *end)
{
	for (size_t depth = stack->len; depth > 0 && depth + MAX_SEARCH_DEPTH > stack->len;
	     depth--) {
		if (!*end->name->text ||
		    g_array_index(stack, unended_span, depth - 1).name == end->name) {
			return depth;
		}
	}
	return is_async(end->phase) ? 0 : stack->len;
}

/* An end without a begin has a number of its own. In a thread, the spans above lost their ends. */
static void take_end(chrome_reader *reader, const cp_chrome_item *item, unended_span *span)
{
	GArray *stack = stack_of(reader, item);
	const size_t depth = find_begin(stack, item);

	if (depth > 0) {
		*span = g_array_index(stack, unended_span, depth - 1);
		span->thread = item->thread;
		g_array_remove_range(stack, depth - 1,
				     is_async(item->phase) ? 1 : stack->len - depth + 1);
	}
	if (stack->len == 0 && is_async(item->phase)) {
		g_autofree char *key = async_key(item);

		g_hash_table_remove(reader->async_stacks, key);
	}
}

static void take_item(chrome_reader *reader, const cp_chrome_item *item, cp_batch *batch)
{
	unended_span span = {++reader->span_count, item->name, item->thread, item->category};

	if (item->phase == CP_CHROME_BEGIN || item->phase == CP_CHROME_ASYNC_BEGIN) {
		g_array_append_val(stack_of(reader, item), span);
	} else if (item->phase == CP_CHROME_END || item->phase == CP_CHROME_ASYNC_END) {
		take_end(reader, item, &span);
	} else if (item->phase == CP_CHROME_COMPLETE && item->duration_ns >= 0) {
		cp_heap_push(reader->ends, (cp_heap_item){.key = item->time_ns + item->duration_ns,
							  .order = UINT64_MAX - span.number,
							  .data = g_memdup2(&span, sizeof(span))});
	}
	if (*span.name->text) {
		add_record(reader, batch, &span, item, item->time_ns);
	}
}

/* At the very end of a complete event, its instants and the ends of its inner spans come first. */
static gboolean ends_before(chrome_reader *reader, const cp_heap_item *end,
			    const cp_chrome_item *item)
{
	if (!item || end->key != item->time_ns) {
		return !item || end->key < item->time_ns;
	}
	if (item->phase == CP_CHROME_END) {
		const GArray *stack = stack_of(reader, item);

		return stack->len == 0 ||
		       g_array_index(stack, unended_span, stack->len - 1).number <
			       ((const unended_span *)end->data)->number;
	}
	return item->phase != CP_CHROME_INSTANT;
}

static cp_flow fill(cp_reader *base, cp_batch *batch, GError **error)
{
	chrome_reader *reader = (chrome_reader *)base;
	GError *failure = NULL;

	while (batch->count < RECORDS_PER_BATCH) {
		const cp_heap_item *end = cp_heap_first(reader->ends);

		reader->item =
			reader->item ? reader->item : cp_chrome_store_next(reader->store, &failure);
		if (!reader->stream && reader->item) {
			start_trace(reader);
		}
		if (failure || (!end && !reader->item)) {
			break;
		}
		if (end && ends_before(reader, end, reader->item)) {
			const cp_heap_item ended = cp_heap_pop(reader->ends);

			add_record(reader, batch, ended.data, NULL, ended.key);
			g_free(ended.data);
		} else {
			take_item(reader, reader->item, batch);
			g_clear_pointer(&reader->item, g_free);
		}
	}
	if (batch->count == RECORDS_PER_BATCH) {
		return CP_FLOW_GOES_ON;
	}
	if (!failure && !reader->damage) {
		return CP_FLOW_ENDED;
	}
	g_propagate_error(error, failure ? failure : g_steal_pointer(&reader->damage));
	return CP_FLOW_FAILED;
}

static void free_reader(cp_reader *base)
{
	chrome_reader *reader = (chrome_reader *)base;

	while (cp_heap_size(reader->ends) > 0) {
		g_free(cp_heap_pop(reader->ends).data);
	}
	cp_heap_free(reader->ends);
	g_hash_table_unref(reader->stacks);
	g_hash_table_unref(reader->async_stacks);
	g_free(reader->item);
	g_clear_error(&reader->damage);
	cp_chrome_store_free(reader->store);
	g_free(reader->path);
	g_free(reader);
}

static void show_progress(cp_progress_line *line, FILE *file)
{
	struct stat status;

	if (cp_progress_line_is_due(line) && fstat(fileno(file), &status) == 0 &&
	    status.st_size > 0) {
		cp_progress_line_show(line, "Sorting events: %.0f%%",
				      100 * (double)ftello(file) / (double)status.st_size);
	}
}

/* Damage is kept until the events before it have been read. */
static gboolean load(chrome_reader *reader, FILE *file, GError **error)
{
	g_autoptr(cp_chrome_parser) parser =
		cp_chrome_parser_new(cp_chrome_store_add, reader->store);
	g_autoptr(GByteArray) block = g_byte_array_new();
	gboolean (*const is_interrupted)(void) = reader->consumer->is_interrupted;
	cp_progress_line progress = {0};
	gboolean is_stopped = FALSE;
	size_t size;

	do {
		g_byte_array_set_size(block, cp_chrome_parser_wanted_size(parser));
		size = fread(block->data, 1, block->len, file);
		if (ferror(file)) {
			is_stopped = !cp_fail_input(error, "%s", g_strerror(errno));
		} else if (is_interrupted && is_interrupted()) {
			is_stopped = !cp_fail_input(
				error, "it was interrupted before its events were in order");
		}
		show_progress(&progress, file);
	} while (!is_stopped && cp_chrome_parser_feed(parser, block->data, size, &reader->damage) &&
		 size > 0);
	cp_progress_line_erase(&progress);
	/* Babeltrace's raw times cannot be negative. */
	reader->facts.epoch_offset_ns =
		cp_chrome_parser_origin_ns(parser) + cp_chrome_store_floor_ns(reader->store);
	return !is_stopped && cp_chrome_store_close(reader->store, error);
}

cp_reader *cp_chrome_open_stream(FILE *file, const char *path, size_t memory_bytes,
				 cp_consumer *consumer, GError **error)
{
	chrome_reader *reader = g_new0(chrome_reader, 1);
	g_autoptr(GError) cause = NULL;

	reader->base = (cp_reader){.fill = fill, .free = free_reader, .facts = &reader->facts};
	reader->consumer = consumer;
	reader->facts = (cp_file_facts){.counts_nanoseconds = TRUE, .is_of_programs = TRUE};
	reader->path = g_strdup(path);
	reader->store = cp_chrome_store_new(memory_bytes);
	reader->ends = cp_heap_new();
	reader->stacks = g_hash_table_new_full(NULL, NULL, NULL, (GDestroyNotify)g_array_unref);
	reader->async_stacks = g_hash_table_new_full(g_str_hash, g_str_equal, g_free,
						     (GDestroyNotify)g_array_unref);
	if (!load(reader, file, &cause)) {
		free_reader(&reader->base);
		cp_fail_input(error, "%s.", cause->message);
		return NULL;
	}
	return &reader->base;
}

cp_reader *cp_chrome_open(const char *path, cp_consumer *consumer, GError **error)
{
	FILE *file = fopen(path, "rbe");
	cp_reader *reader;

	if (!file) {
		cp_fail_input(error, "Cannot open %s: %s.", path, g_strerror(errno));
		return NULL;
	}
	reader = cp_chrome_open_stream(file, path, SORT_MEMORY_BYTES, consumer, error);
	fclose(file);
	return reader;
}
