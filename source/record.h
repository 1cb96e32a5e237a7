/* SPDX-License-Identifier: MIT */
#pragma once

#include "source/event-class.h"

typedef enum {
	CP_FIELD_ABSENT,
	CP_FIELD_SIGNED,
	CP_FIELD_UNSIGNED,
	/* A boolean or a bit array. */
	CP_FIELD_BITS,
	CP_FIELD_REAL,
	CP_FIELD_STRING,
	CP_FIELD_ARRAY,
	CP_FIELD_STRUCTURE,
} cp_field_type;

/* The value in a slot. A variant or an optional field stands for its content. */
typedef struct cp_field cp_field;
struct cp_field {
	cp_field_type type : 8;
	unsigned is_hexadecimal : 1;
	uint32_t length;
	union {
		int64_t integer;
		double real;
		const cp_field *elements;
	};
	union {
		/* A string, or an enumeration's first label for its value; else NULL. */
		const char *text;
		const char *const *member_names;
	};
};

/* All of these take NULL for a field that is absent, so that calls can be chained. */

static inline gboolean cp_field_is_integer(const cp_field *field)
{
	return field && field->type >= CP_FIELD_SIGNED && field->type <= CP_FIELD_BITS;
}

/* Unsigned values keep their 64 bits. */
static inline int64_t cp_field_integer(const cp_field *field, int64_t fallback)
{
	return cp_field_is_integer(field) ? field->integer : fallback;
}

static inline const char *cp_field_string(const cp_field *field)
{
	return field && field->type == CP_FIELD_STRING ? field->text : NULL;
}

static inline const char *cp_field_label(const cp_field *field)
{
	return cp_field_is_integer(field) ? field->text : NULL;
}

/* The count of an array's elements or a structure's members. */
static inline size_t cp_field_length(const cp_field *field)
{
	return field ? field->length : 0;
}

/* For integers and reals; else NaN. */
double cp_field_number(const cp_field *field);
/* A string, a label or a number (hexadecimal if the trace prefers) as new text; else NULL. */
char *cp_field_to_text(const cp_field *field);
/* An integer itself, or the FNV-1a hash of a string. */
uint64_t cp_field_key(const cp_field *field);
const cp_field *cp_field_member(const cp_field *field, const char *name);

typedef enum {
	/* Its class says which kind. */
	CP_RECORD_EVENT,
	/* Events that the tracer dropped, from this time on. */
	CP_RECORD_LOSS,
	/* Time has passed in a live session. It has no stream. */
	CP_RECORD_IDLE,
	CP_RECORD_END_OF_STREAM,
} cp_record_type;

typedef struct {
	cp_record_type type;
	/* That of its packet or buffer, or CP_UNKNOWN. */
	int32_t cpu;
	/* Before alignment. With CP_NO_TIME it is due at once. */
	int64_t time_ns;
	cp_stream *stream;
	union {
		struct {
			const cp_event_class *class;
			/* Slot 1 is the first. The class says which of them name the thread. */
			const cp_field *slots;
		};
		struct {
			int64_t loss_end_ns;
			/* 0 if it is not known. */
			uint64_t lost_count;
		};
	};
} cp_record;

/*
 * Consecutive records of one reader, and the memory of their slots and text. Batches share nothing
 * that changes, so each may be filled by a thread of its own.
 */
typedef struct {
	cp_record *records;
	size_t count;
	size_t capacity;

	char *block;
	size_t block_size;
	size_t block_used;
	GSList *full_blocks;
} cp_batch;

cp_batch *cp_batch_new(void);
void cp_batch_free(cp_batch *batch);
/* Keeps the memory, so that a batch in steady use allocates nothing. */
void cp_batch_empty(cp_batch *batch);

void cp_batch_grow_records(cp_batch *batch);
void cp_batch_grow_memory(cp_batch *batch, size_t size);

/* Room for one more record, valid until the next. */
static inline cp_record *cp_batch_add(cp_batch *batch)
{
	if (G_UNLIKELY(batch->count == batch->capacity)) {
		cp_batch_grow_records(batch);
	}
	return &batch->records[batch->count++];
}

/* Memory that stays in place until the batch is emptied. */
static inline void *cp_batch_allocate(cp_batch *batch, size_t count, size_t item_size)
{
	const size_t size = (count * item_size + G_ALIGNOF(cp_field) - 1) & -G_ALIGNOF(cp_field);

	if (G_UNLIKELY(size > batch->block_size - batch->block_used)) {
		cp_batch_grow_memory(batch, size);
	}
	batch->block_used += size;
	return batch->block + batch->block_used - size;
}

/* A string field with a copy of these bytes. */
cp_field cp_batch_copy_string(cp_batch *batch, const char *text, size_t length);
