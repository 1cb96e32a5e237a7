/* SPDX-License-Identifier: MIT */
#include "source/file.h"

/* Enough to make a call's cost vanish, and few enough to stay in the cache. */
#define RECORDS_PER_BATCH 256

typedef struct {
	cp_reader base;
	cp_file_reader *file;
	cp_consumer *consumer;
	char *path;
	cp_tracer tracer;
	/* NULL before the first record. */
	cp_trace *trace;
	/* By CPU + 1, and by the index of their type. */
	GPtrArray *streams;
	GPtrArray *classes;
	uint64_t now_ns;
} batch_reader;

static void **place_in(GPtrArray *array, size_t index)
{
	if (G_UNLIKELY(index >= array->len)) {
		g_ptr_array_set_size(array, (int)index + 1);
	}
	return &array->pdata[index];
}

static cp_trace *add_trace(const batch_reader *reader)
{
	const cp_file_facts *facts = &reader->file->facts;
	const char *clock = facts->clock ? facts->clock : "";
	const cp_trace description = {
		.tracer = reader->tracer,
		.hostname = facts->hostname ? facts->hostname : "",
		.session = "",
		.location = reader->path,
		.clock_name = facts->counts_nanoseconds ? clock : NULL,
		.counts_from_epoch = facts->counts_nanoseconds,
		.offset_ns = facts->counts_nanoseconds ? cp_file_offset_ns(facts, 0) : 0,
	};

	return reader->consumer->add_trace(reader->consumer, &description);
}

static cp_stream *stream_of(batch_reader *reader, int cpu)
{
	void **stream = place_in(reader->streams, cpu + 1);

	if (G_UNLIKELY(!*stream)) {
		reader->trace = reader->trace ? reader->trace : add_trace(reader);
		*stream = reader->consumer->add_stream(reader->consumer, reader->trace, NULL);
		cp_reader_reach(&reader->base, *stream);
	}
	return *stream;
}

/* The fields of the type, then `procname` and `cpu_id`. */
static cp_event_class *add_class(const batch_reader *reader, const cp_event_type *type)
{
	cp_event_class *class = cp_event_class_new(type->name, reader->trace);

	for (size_t index = 0; index < type->fields->len; index++) {
		cp_event_class_add_field(class,
					 g_array_index(type->fields, cp_field_layout, index).class);
	}
	cp_event_class_add_field(class, (cp_field_class){.name = "procname",
							 .scope = CP_IN_CONTEXT,
							 .shape = CP_SHAPE_STRING});
	cp_event_class_add_field(class, (cp_field_class){.name = "cpu_id", .scope = CP_IN_PACKET});
	reader->consumer->add_class(reader->consumer, class);
	return class;
}

static void fill_slot(cp_field *slot, size_t position, const cp_file_record *read, cp_batch *batch)
{
	const GArray *layouts = read->type->fields;

	if (position < layouts->len) {
		cp_layout_read(&g_array_index(layouts, cp_field_layout, position), read->areas,
			       batch, slot);
	} else if (position == layouts->len) {
		*slot = cp_batch_copy_string(batch, read->procname, strlen(read->procname));
	} else {
		*slot = (cp_field){.type = read->cpu == CP_NO_CPU ? CP_FIELD_ABSENT
								  : CP_FIELD_UNSIGNED,
				   .integer = read->cpu};
	}
}

static int64_t time_of(const batch_reader *reader, uint64_t raw_ns)
{
	if (reader->base.keeps_raw_times) {
		return (int64_t)raw_ns;
	}
	return reader->file->facts.counts_nanoseconds ? (int64_t)raw_ns + reader->trace->offset_ns
						      : CP_NO_TIME;
}

static void add_record(batch_reader *reader, const cp_file_record *read, cp_batch *batch)
{
	cp_record *record = cp_batch_add(batch);
	const GArray *requested;
	cp_field *slots;
	void **class;

	/* ftrace's default clock can step back a little. */
	reader->now_ns = MAX(reader->now_ns, read->time_ns);
	record->type = read->type ? CP_RECORD_EVENT : CP_RECORD_LOSS;
	record->cpu = read->cpu;
	record->stream = stream_of(reader, read->cpu);
	record->time_ns = time_of(reader, reader->now_ns);
	if (!read->type) {
		record->loss_end_ns = time_of(reader, MAX(read->loss_end_ns, reader->now_ns));
		record->lost_count = read->lost_count;
		return;
	}
	class = place_in(reader->classes, read->type->index);
	record->class = *class = *class ? *class : add_class(reader, read->type);
	requested = record->class->requested;
	record->slots = slots = cp_batch_allocate(batch, requested->len, sizeof(cp_field));
	for (size_t index = 0; index < requested->len; index++) {
		fill_slot(&slots[index], g_array_index(requested, guint, index), read, batch);
	}
}

static cp_flow fill(cp_reader *base, cp_batch *batch, GError **error)
{
	batch_reader *reader = (batch_reader *)base;
	GError *damage = NULL;
	cp_file_record read;

	while (reader->file->next(reader->file, &read, &damage)) {
		add_record(reader, &read, batch);
		if (batch->count == RECORDS_PER_BATCH) {
			return CP_FLOW_GOES_ON;
		}
	}
	if (!damage) {
		return CP_FLOW_ENDED;
	}
	g_propagate_error(error, damage);
	return CP_FLOW_FAILED;
}

static void free_reader(cp_reader *base)
{
	batch_reader *reader = (batch_reader *)base;

	cp_file_reader_free(reader->file);
	g_ptr_array_unref(reader->streams);
	g_ptr_array_unref(reader->classes);
	g_free(reader->path);
	g_free(reader);
}

cp_reader *cp_file_batches_new(cp_file_reader *file, const char *path, cp_tracer tracer,
			       cp_consumer *consumer)
{
	batch_reader *reader;

	if (!file) {
		return NULL;
	}
	reader = g_new0(batch_reader, 1);
	reader->base = (cp_reader){.fill = fill, .free = free_reader, .facts = &file->facts};
	reader->file = file;
	reader->consumer = consumer;
	reader->path = g_strdup(path);
	reader->tracer = tracer;
	reader->streams = g_ptr_array_new();
	reader->classes = g_ptr_array_new();
	return &reader->base;
}

int64_t cp_file_offset_ns(const cp_file_facts *facts, int64_t extra_ns)
{
	int64_t total_ns;

	if (__builtin_add_overflow(facts->epoch_offset_ns, extra_ns, &total_ns) ||
	    total_ns > INT64_MAX / 2 || total_ns < INT64_MIN / 2) {
		return 0;
	}
	return total_ns;
}
