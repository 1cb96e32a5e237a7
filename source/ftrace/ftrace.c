/* SPDX-License-Identifier: MIT */
#include <stdlib.h>
#include <trace-cmd.h>

#include "base/error.h"
#include "base/heap.h"
#include "source/dry-run.h"
#include "source/ftrace/header.h"
#include "source/open.h"

/* One CPU's part of one buffer. */
typedef struct {
	struct tracecmd_input *buffer;
	int slot;
	struct tep_record *next;
	/* Whether the loss before `next` is still to be told. */
	gboolean has_loss;
} cpu_buffer;

typedef struct {
	cp_file_reader base;
	/* The top buffer, then those of the instances. */
	GPtrArray *buffers;
	struct tep_handle *formats;
	GHashTable *type_of_id;
	GArray *cpu_buffers;
	cp_heap *queue;
	/* The record that the caller is looking at. */
	struct tep_record *current;
} ftrace_reader;

/* The library adds the offset of `trace-cmd record --date`, which belongs to the clock here. */
static uint64_t time_of(const ftrace_reader *reader, const struct tep_record *record)
{
	return MIN(record->ts - reader->base.facts.epoch_offset_ns, (uint64_t)INT64_MAX / 2);
}

static const cp_event_type *type_of(ftrace_reader *reader, int id)
{
	cp_event_type *type = g_hash_table_lookup(reader->type_of_id, GINT_TO_POINTER(id));
	const struct tep_event *format;
	g_autofree char *name = NULL;

	if (type) {
		return type;
	}
	format = tep_find_event(reader->formats, id);
	name = format ? g_strconcat(format->system, ":", format->name, NULL)
		      : g_strdup_printf("tracepoint:%d", id);
	type = cp_event_type_new(name, g_hash_table_size(reader->type_of_id));
	if (format) {
		cp_event_type_add_tracepoint(type, format);
	}
	g_hash_table_insert(reader->type_of_id, GINT_TO_POINTER(id), type);
	return type;
}

static void describe_event(ftrace_reader *reader, const struct tep_record *event,
			   cp_file_record *record)
{
	const cp_bytes data = {
		.data = event->data,
		.size = MAX(event->size, 0),
		.is_big_endian = tep_is_file_bigendian(reader->formats),
	};
	/* Every event starts with common_type, two bytes of flags, and common_pid. */
	const int32_t tid = cp_bytes_peek(&data, 4, 4);
	const char *name = tep_data_comm_from_pid(reader->formats, tid);

	record->type = type_of(reader, cp_bytes_peek(&data, 0, 2));
	record->procname = tid == 0 ? "swapper" : g_str_equal(name, "<...>") ? "" : name;
	record->areas[CP_AREA_TRACEPOINT] = data;
}

static gboolean next_record(cp_file_reader *base, cp_file_record *record,
			    G_GNUC_UNUSED GError **error)
{
	ftrace_reader *reader = (ftrace_reader *)base;
	const cp_heap_item *first = cp_heap_first(reader->queue);
	cpu_buffer *from;

	g_clear_pointer(&reader->current, tracecmd_free_record);
	if (!first) {
		return FALSE;
	}
	from = &g_array_index(reader->cpu_buffers, cpu_buffer, first->order);
	record->time_ns = (uint64_t)first->key;
	record->cpu = from->next->cpu;
	if (from->has_loss) {
		record->type = NULL;
		record->lost_count = MAX(from->next->missed_events, 0);
		record->loss_end_ns = time_of(reader, from->next);
		from->has_loss = FALSE;
		cp_heap_postpone(reader->queue, (int64_t)record->loss_end_ns);
		return TRUE;
	}
	reader->current = from->next;
	describe_event(reader, reader->current, record);
	from->next = tracecmd_read_data(from->buffer, from->slot);
	if (!from->next) {
		cp_heap_pop(reader->queue);
	} else if (from->next->missed_events != 0) {
		/* The loss begins here, so the cpu_buffer keeps its place in the queue. */
		from->has_loss = TRUE;
	} else {
		cp_heap_postpone(reader->queue, (int64_t)time_of(reader, from->next));
	}
	return TRUE;
}

static void free_reader(cp_file_reader *base)
{
	ftrace_reader *reader = (ftrace_reader *)base;

	tracecmd_free_record(reader->current);
	for (size_t index = 0; index < reader->cpu_buffers->len; index++) {
		tracecmd_free_record(g_array_index(reader->cpu_buffers, cpu_buffer, index).next);
	}
	g_array_unref(reader->cpu_buffers);
	cp_heap_free(reader->queue);
	g_hash_table_unref(reader->type_of_id);
	g_ptr_array_unref(reader->buffers);
	cp_file_facts_clear(&base->facts);
	g_free(reader);
}

static gboolean add_buffer(ftrace_reader *reader, struct tracecmd_input *buffer)
{
	if (!buffer) {
		return FALSE;
	}
	g_ptr_array_add(reader->buffers, buffer);
	/* The library does not say how many CPUs a buffer has, but gives nothing past the last. */
	for (int slot = 0; slot < CP_MAX_CPUS; slot++) {
		cpu_buffer found = {
			.buffer = buffer, .slot = slot, .next = tracecmd_read_data(buffer, slot)};

		if (found.next) {
			found.has_loss = found.next->missed_events != 0;
			g_array_append_val(reader->cpu_buffers, found);
		}
	}
	return TRUE;
}

static gboolean open_buffers(ftrace_reader *reader, const char *path)
{
	struct tracecmd_input *top = tracecmd_open(path, TRACECMD_FL_LOAD_NO_PLUGINS);

	if (!add_buffer(reader, top)) {
		return FALSE;
	}
	reader->formats = tracecmd_get_tep(top);
	for (int index = 0; index < tracecmd_buffer_instances(top); index++) {
		if (!add_buffer(reader, tracecmd_buffer_instance_handle(top, index))) {
			return FALSE;
		}
	}
	return TRUE;
}

/* A CPU whose oldest events were overwritten lacks them from the start of the whole trace. */
static void queue_cpu_buffers(ftrace_reader *reader)
{
	uint64_t start_ns = UINT64_MAX;

	for (size_t index = 0; index < reader->cpu_buffers->len; index++) {
		start_ns = MIN(start_ns,
			       time_of(reader,
				       g_array_index(reader->cpu_buffers, cpu_buffer, index).next));
	}
	for (size_t index = 0; index < reader->cpu_buffers->len; index++) {
		const cpu_buffer *each = &g_array_index(reader->cpu_buffers, cpu_buffer, index);

		cp_heap_push(reader->queue,
			     (cp_heap_item){.key = (int64_t)(each->has_loss
								     ? start_ns
								     : time_of(reader, each->next)),
					    .order = index});
	}
}

typedef struct {
	ftrace_reader *reader;
	const char *path;
} unopened_file;

static gboolean read_through(void *data)
{
	const unopened_file *file = data;
	const gboolean is_open = open_buffers(file->reader, file->path);
	cp_file_record record;

	queue_cpu_buffers(file->reader);
	while (is_open && next_record(&file->reader->base, &record, NULL)) {
	}
	free_reader(&file->reader->base);
	return is_open;
}

/* Version 6 or 7, with the buffers of all its instances. */
cp_reader *cp_ftrace_open(const char *path, cp_consumer *consumer, GError **error)
{
	ftrace_reader *reader = g_new0(ftrace_reader, 1);
	g_autoptr(cp_file_reader) base = &reader->base;
	g_autoptr(GMappedFile) file = cp_map_file(path, error);

	base->next = next_record;
	base->free = free_reader;
	reader->buffers = g_ptr_array_new_with_free_func((GDestroyNotify)tracecmd_close);
	reader->type_of_id =
		g_hash_table_new_full(NULL, NULL, NULL, (GDestroyNotify)cp_event_type_free);
	reader->cpu_buffers = g_array_new(FALSE, FALSE, sizeof(cpu_buffer));
	reader->queue = cp_heap_new();

	if (!file ||
	    !cp_ftrace_read_header(path, cp_bytes_of_file(file, FALSE), &base->facts, error)) {
		return NULL;
	}
	tracecmd_set_loglevel(TEP_LOG_NONE);
	tep_set_loglevel(TEP_LOG_NONE);
	if (!cp_survives_dry_run(read_through, &(unopened_file){reader, path}) ||
	    !open_buffers(reader, path)) {
		cp_fail_input(
			error,
			"libtracecmd cannot read %s: it is damaged, or compressed in a way that "
			"this build of the library lacks. `trace-cmd report` may say more.",
			path);
		return NULL;
	}
	queue_cpu_buffers(reader);
	return cp_file_batches_new(g_steal_pointer(&base), path, CP_TRACER_FTRACE, consumer);
}
