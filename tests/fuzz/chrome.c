/* SPDX-License-Identifier: MIT */
/*
 * Any bytes give records in time order, in which no span's edge comes twice. They are the same
 * whether they were sorted in memory or through a file.
 */
#include "source/chrome/chrome.h"

#include "tests/fuzz/target.h"

/* A few events to a run. */
#define LITTLE_MEMORY_BYTES 256

typedef struct {
	cp_consumer consumer;
	cp_trace trace;
	cp_stream stream;
	GPtrArray *classes;
	int64_t now_ns;
	/* The numbers of the spans that have had a begin, and of those that have had an end. */
	GHashTable *edges[2];
	GString *text;
} listener;

static cp_trace *add_trace(cp_consumer *consumer, const cp_trace *description)
{
	((listener *)consumer)->trace = *description;
	return &((listener *)consumer)->trace;
}

static cp_stream *add_stream(cp_consumer *consumer, cp_trace *trace, G_GNUC_UNUSED const char *name)
{
	((listener *)consumer)->stream.trace = trace;
	return &((listener *)consumer)->stream;
}

static void add_class(cp_consumer *consumer, cp_event_class *class)
{
	g_ptr_array_add(((listener *)consumer)->classes, class);
	for (size_t index = 0; index < class->fields->len; index++) {
		cp_event_class_request_at(class, index);
	}
	cp_event_class_request_origin(class, CP_ORIGIN_NAME);
}

static void take(listener *self, const cp_record *record)
{
	const cp_event_class *class = record->class;

	g_assert_cmpint(record->time_ns, >=, self->now_ns);
	self->now_ns = record->time_ns;
	g_string_append_printf(self->text, "\n%" G_GINT64_FORMAT " %s", record->time_ns,
			       class->name);
	for (size_t index = 0; index < class->requested->len; index++) {
		g_autofree char *value = cp_field_to_text(&record->slots[index]);

		g_string_append_printf(self->text, " %s", value ? value : "-");
	}
	if (cp_event_class_is_edge(class)) {
		void *number = GSIZE_TO_POINTER(record->slots[class->span - 1].integer);

		g_assert_false(g_hash_table_contains(self->edges[TRUE], number));
		g_assert_true(g_hash_table_add(self->edges[class->kind == CP_EVENT_END], number));
	}
}

static char *read_all(const uint8_t *data, size_t size, size_t memory_bytes)
{
	g_autoptr(GError) error = NULL;
	g_autoptr(GPtrArray) classes =
		g_ptr_array_new_with_free_func((GDestroyNotify)cp_event_class_free);
	g_autoptr(GHashTable) begun = g_hash_table_new(NULL, NULL);
	g_autoptr(GHashTable) ended = g_hash_table_new(NULL, NULL);
	listener self = {
		.consumer = {.add_trace = add_trace,
			     .add_stream = add_stream,
			     .add_class = add_class},
		.classes = classes,
		.now_ns = INT64_MIN,
		.edges = {begun, ended},
		.text = g_string_new(NULL),
	};
	FILE *file = fmemopen((void *)data, size, "r");
	cp_reader *reader =
		cp_chrome_open_stream(file, "trace.json", memory_bytes, &self.consumer, &error);
	cp_batch *batch = cp_batch_new();

	g_assert_nonnull(reader);
	for (cp_flow flow = CP_FLOW_GOES_ON; flow == CP_FLOW_GOES_ON; cp_batch_empty(batch)) {
		flow = reader->fill(reader, batch, &error);
		g_assert_true((flow == CP_FLOW_FAILED) == (error != NULL));
		for (size_t index = 0; index < batch->count; index++) {
			take(&self, &batch->records[index]);
		}
	}
	cp_batch_free(batch);
	cp_reader_free(reader);
	fclose(file);
	return g_string_free(self.text, FALSE);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	g_autofree char *from_memory = size > 0 ? read_all(data, size, G_MAXINT) : NULL;
	g_autofree char *from_file = size > 0 ? read_all(data, size, LITTLE_MEMORY_BYTES) : NULL;

	g_assert_cmpstr(from_memory, ==, from_file);
	return 0;
}
