/* SPDX-License-Identifier: MIT */
#include "source/ctf/metadata.h"

#include <string.h>

G_DEFINE_QUARK(cp_ctf_error_quark, cp_ctf_error)

static void clear_stream_class(void *data)
{
	cp_ctf_stream_class *class = data;

	g_ptr_array_unref(class->events);
	g_ptr_array_unref(class->event_of_id);
}

cp_ctf_metadata *cp_ctf_metadata_new(void)
{
	cp_ctf_metadata *metadata = g_new0(cp_ctf_metadata, 1);

	metadata->memory = cp_batch_new();
	metadata->texts = g_hash_table_new(g_str_hash, g_str_equal);
	metadata->numbers = g_hash_table_new(g_str_hash, g_str_equal);
	metadata->clocks = g_ptr_array_new();
	metadata->stream_classes = g_ptr_array_new_with_free_func(clear_stream_class);
	metadata->events = g_ptr_array_new();
	metadata->max_alignment = 8;
	return metadata;
}

void cp_ctf_metadata_free(cp_ctf_metadata *metadata)
{
	if (metadata) {
		g_hash_table_unref(metadata->texts);
		g_hash_table_unref(metadata->numbers);
		g_ptr_array_unref(metadata->clocks);
		g_ptr_array_unref(metadata->stream_classes);
		g_ptr_array_unref(metadata->events);
		cp_batch_free(metadata->memory);
		g_free(metadata);
	}
}

void *cp_ctf_keep(cp_ctf_metadata *metadata, const void *bytes, size_t size)
{
	void *kept = cp_batch_allocate(metadata->memory, size, 1);

	return bytes ? memcpy(kept, bytes, size) : memset(kept, 0, size);
}

const char *cp_ctf_keep_text(cp_ctf_metadata *metadata, const char *text, size_t length)
{
	return cp_batch_copy_string(metadata->memory, text, length).text;
}

gboolean cp_ctf_refuse(GError **error, const char *format, ...)
{
	va_list arguments;

	va_start(arguments, format);
	if (error && !*error) {
		*error = g_error_new_valist(CP_CTF_ERROR, CP_CTF_ERROR_UNSUPPORTED, format,
					    arguments);
	}
	va_end(arguments);
	return FALSE;
}

cp_ctf_stream_class *cp_ctf_add_stream_class(cp_ctf_metadata *metadata)
{
	cp_ctf_stream_class *class =
		CP_CTF_NEW(metadata, cp_ctf_stream_class, .events = g_ptr_array_new(),
			   .event_of_id = g_ptr_array_new());

	g_ptr_array_add(metadata->stream_classes, class);
	return class;
}

cp_ctf_stream_class *cp_ctf_find_stream_class(const cp_ctf_metadata *metadata, uint64_t id)
{
	for (size_t index = 0; index < metadata->stream_classes->len; index++) {
		cp_ctf_stream_class *class = metadata->stream_classes->pdata[index];

		if (class->id == id) {
			return class;
		}
	}
	return NULL;
}

const cp_ctf_range *cp_ctf_find_range(const cp_ctf_type *type, uint64_t value)
{
	for (size_t index = 0; index < type->range_count; index++) {
		const cp_ctf_range *range = &type->ranges[index];

		/* The differences are right for signed values too. */
		if (value - range->low <= range->high - range->low) {
			return range;
		}
	}
	return NULL;
}
