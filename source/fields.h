/* SPDX-License-Identifier: MIT */
#pragma once

#include "source/bytes.h"
#include "source/record.h"

/* The parts of a record that fields are read from. */
typedef enum {
	/* A tracepoint's data, as the kernel laid it out. */
	CP_AREA_TRACEPOINT,
	/* What perf adds to every sample: a cp_perf_values. */
	CP_AREA_SAMPLE,
	CP_AREA_CALLCHAIN,
	CP_AREA_COUNT,
} cp_area;

typedef enum {
	/* The `size` bytes at `offset`, or with a size of 0 all the rest. */
	CP_PLACE_INLINE,
	/* `offset` holds a length and a place: __data_loc, or __rel_loc, which counts from itself.
	 */
	CP_PLACE_LOCATED,
	CP_PLACE_RELATIVE,
} cp_place;

/* Where a field is and how to read it. */
typedef struct {
	/* Its name is owned, and its `integer_size` is 1, 2, 4 or 8. */
	cp_field_class class;
	cp_area area;
	cp_place place;
	size_t offset;
	size_t size;

} cp_field_layout;

typedef struct {
	char *name;
	/* Distinct and small among the types of one file. */
	size_t index;
	/* Of cp_field_layout, with distinct names. */
	GArray *fields;
} cp_event_type;

cp_event_type *cp_event_type_new(const char *name, size_t index);
void cp_event_type_free(cp_event_type *type);

/* Adds a field under `name`, followed by underscores if that is taken. */
void cp_event_type_add(cp_event_type *type, const char *name, cp_field_layout layout);

struct tep_event;

/* Adds the fields of a format that libtraceevent has parsed, the common ones first. */
void cp_event_type_add_tracepoint(cp_event_type *type, const struct tep_event *format);

/* Copies a field into the batch: as much of it as the record has, and 0 for a missing integer. */
void cp_layout_read(const cp_field_layout *field, const cp_bytes areas[CP_AREA_COUNT],
		    cp_batch *batch, cp_field *value);
