/* SPDX-License-Identifier: MIT */

/*
 * The input is metadata, a NUL and a stream. Plans that want no field, every other one or all must
 * find events at the same times, and every field that they give can be read.
 */
#include <glib/gstdio.h>

#include "source/ctf/ctf.h"
#include "tests/fuzz/target.h"

typedef struct {
	cp_consumer consumer;
	cp_trace trace;
	cp_stream stream;
	GPtrArray *classes;
	/* 0 for none. */
	size_t stride;
} collector;

static cp_trace *add_trace(cp_consumer *consumer, G_GNUC_UNUSED const cp_trace *description)
{
	return &((collector *)consumer)->trace;
}

static cp_stream *add_stream(cp_consumer *consumer, G_GNUC_UNUSED cp_trace *trace,
			     G_GNUC_UNUSED const char *name)
{
	return &((collector *)consumer)->stream;
}

static void add_event_name(G_GNUC_UNUSED cp_consumer *consumer, G_GNUC_UNUSED cp_trace *trace,
			   const char *name)
{
	g_assert_nonnull(name);
}

static void add_class(cp_consumer *consumer, cp_event_class *class)
{
	collector *self = (collector *)consumer;

	g_ptr_array_add(self->classes, class);
	for (size_t position = 0; self->stride && position < class->fields->len;
	     position += self->stride) {
		cp_event_class_request_at(class, position);
		g_array_index(class->fields, cp_field_class, position).is_wanted_as_text =
			self->stride == 1;
	}
}

static void read_fields(const cp_field *fields, size_t count)
{
	for (size_t index = 0; index < count; index++) {
		g_assert_cmpuint(fields[index].type, <=, CP_FIELD_STRUCTURE);
		if (fields[index].type >= CP_FIELD_ARRAY) {
			read_fields(fields[index].elements, fields[index].length);
		} else if (fields[index].type != CP_FIELD_REAL) {
			g_free(cp_field_to_text(&fields[index]));
		}
	}
}

/* A digest of the records' times, or 0 if the stream is damaged. */
static uint64_t read_stream(const cp_ctf_index *index, size_t stride)
{
	g_autoptr(GPtrArray) classes =
		g_ptr_array_new_with_free_func((GDestroyNotify)cp_event_class_free);
	collector self = {{add_trace, add_stream, add_event_name, .add_class = add_class},
			  .classes = classes,
			  .stride = stride};
	cp_ctf_pool *pool = cp_ctf_pool_new(1);
	g_autoptr(GPtrArray) readers = cp_ctf_readers_new(index, pool, &self.consumer);
	cp_reader *reader = readers->pdata[0];
	g_autoptr(GError) error = NULL;
	cp_batch *batch = cp_batch_new();
	uint64_t digest = 1;

	for (cp_flow flow = CP_FLOW_GOES_ON; flow == CP_FLOW_GOES_ON; cp_batch_empty(batch)) {
		flow = reader->fill(reader, batch, &error);
		g_assert_true((flow == CP_FLOW_FAILED) == (error != NULL));
		for (size_t place = 0; place < batch->count; place++) {
			const cp_record *record = &batch->records[place];

			digest = 31 * digest + (uint64_t)record->time_ns;
			if (record->type == CP_RECORD_EVENT) {
				read_fields(record->slots, record->class->requested->len);
			}
		}
	}
	cp_batch_free(batch);
	cp_reader_free(reader);
	cp_ctf_pool_free(pool);
	return error ? 0 : digest;
}

static void read_trace(char *folder)
{
	g_autoptr(GPtrArray) folders = g_ptr_array_new();
	g_autoptr(cp_ctf_index) index = NULL;
	uint64_t expected;

	g_ptr_array_add(folders, folder);
	index = cp_ctf_index_new(folders, NULL);
	if (!index || index->streams->len == 0) {
		return;
	}
	cp_ctf_index_end_ns(index);
	expected = read_stream(index, 0);
	for (size_t stride = 1; stride <= 2; stride++) {
		const uint64_t digest = read_stream(index, stride);

		/* Wanting an array can use up the budget of elements. */
		g_assert_true(digest == expected || digest == 0 || expected == 0);
	}
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	const char *text = (const char *)data;
	const size_t length = strnlen(text, size);
	g_autofree char *folder = length < size ? g_dir_make_tmp("causalperf-XXXXXX", NULL) : NULL;
	g_autofree char *metadata = folder ? g_build_filename(folder, "metadata", NULL) : NULL;
	g_autofree char *stream = folder ? g_build_filename(folder, "stream", NULL) : NULL;

	if (!folder) {
		return 0;
	}
	g_assert_true(g_file_set_contents_full(metadata, text, (gssize)length,
					       G_FILE_SET_CONTENTS_NONE, 0600, NULL));
	g_assert_true(g_file_set_contents_full(stream, text + length + 1,
					       (gssize)(size - length - 1),
					       G_FILE_SET_CONTENTS_NONE, 0600, NULL));
	read_trace(folder);
	g_remove(metadata);
	g_remove(stream);
	g_remove(folder);
	return 0;
}
