/* SPDX-License-Identifier: MIT */
#include "source/record.h"

#include <math.h>
#include <string.h>

#include "base/text.h"

/* Small, since a trace can have thousands of streams. Both double as needed. */
#define FIRST_RECORD_COUNT 16
#define FIRST_BLOCK_BYTES 512

double cp_field_number(const cp_field *field)
{
	if (!cp_field_is_integer(field)) {
		return field && field->type == CP_FIELD_REAL ? field->real : NAN;
	}
	return field->type == CP_FIELD_UNSIGNED ? (double)(uint64_t)field->integer
						: (double)field->integer;
}

char *cp_field_to_text(const cp_field *field)
{
	const char *text = cp_field_string(field) ? cp_field_string(field) : cp_field_label(field);
	char buffer[G_ASCII_DTOSTR_BUF_SIZE];

	if (!field || text || isnan(cp_field_number(field))) {
		return g_strdup(text);
	}
	if (field->is_hexadecimal) {
		return g_strdup_printf("0x%" G_GINT64_MODIFIER "x", (uint64_t)field->integer);
	}
	if (field->type == CP_FIELD_UNSIGNED) {
		return g_strdup_printf("%" G_GUINT64_FORMAT, (uint64_t)field->integer);
	}
	if (field->type == CP_FIELD_SIGNED) {
		return g_strdup_printf("%" G_GINT64_FORMAT, field->integer);
	}
	return g_strdup(cp_format_number(cp_field_number(field), buffer));
}

uint64_t cp_field_key(const cp_field *field)
{
	const char *text = cp_field_string(field);
	uint64_t hash = 0xcbf29ce484222325;

	if (!text) {
		return cp_field_integer(field, 0);
	}
	for (; *text; text++) {
		hash = (hash ^ (guchar)*text) * 0x100000001b3;
	}
	return hash;
}

const cp_field *cp_field_member(const cp_field *field, const char *name)
{
	for (size_t index = 0; field && field->type == CP_FIELD_STRUCTURE && index < field->length;
	     index++) {
		if (g_str_equal(field->member_names[index], name)) {
			return field->elements[index].type == CP_FIELD_ABSENT
				       ? NULL
				       : &field->elements[index];
		}
	}
	return NULL;
}

cp_batch *cp_batch_new(void)
{
	cp_batch *batch = g_new0(cp_batch, 1);

	batch->block = g_malloc(FIRST_BLOCK_BYTES);
	batch->block_size = FIRST_BLOCK_BYTES;
	return batch;
}

void cp_batch_empty(cp_batch *batch)
{
	if (batch->full_blocks) {
		g_slist_free_full(g_steal_pointer(&batch->full_blocks), g_free);
	}
	batch->block_used = 0;
	batch->count = 0;
}

void cp_batch_free(cp_batch *batch)
{
	cp_batch_empty(batch);
	g_free(batch->block);
	g_free(batch->records);
	g_free(batch);
}

void cp_batch_grow_records(cp_batch *batch)
{
	batch->capacity = MAX(FIRST_RECORD_COUNT, 2 * batch->capacity);
	batch->records = g_renew(cp_record, batch->records, batch->capacity);
}

void cp_batch_grow_memory(cp_batch *batch, size_t size)
{
	batch->full_blocks = g_slist_prepend(batch->full_blocks, batch->block);
	batch->block_size = MAX(size, 2 * batch->block_size);
	batch->block = g_malloc(batch->block_size);
	batch->block_used = 0;
}

cp_field cp_batch_copy_string(cp_batch *batch, const char *text, size_t length)
{
	char *copy = cp_batch_allocate(batch, length + 1, 1);

	if (length > 0) {
		memcpy(copy, text, length);
	}
	copy[length] = '\0';
	return (cp_field){.type = CP_FIELD_STRING, .text = copy};
}
