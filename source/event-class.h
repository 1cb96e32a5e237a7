/* SPDX-License-Identifier: MIT */
#pragma once

#include "source/trace.h"

/* Where the records of one class keep a field that was requested. Slots count from 1. */
typedef uint32_t cp_slot;
#define CP_NO_SLOT 0

typedef enum {
	CP_EVENT_INSTANT,
	/* The edges of a span that the format itself pairs. Both have the span's name. */
	CP_EVENT_BEGIN,
	CP_EVENT_END,
	/* Its field CP_STACK_FIELD is an array of addresses, the innermost first. */
	CP_EVENT_SAMPLE,
	/* It tells which binary is loaded where, in the fields of LTTng-UST's state dump. */
	CP_EVENT_MAPPING,
} cp_event_kind;

#define CP_STACK_FIELD "perf_callchain"
/*
 * One of these contexts makes a class an edge, and holds a number that only the span's two edges
 * share. Being fields, they survive Babeltrace's messages and a conversion to CTF.
 */
#define CP_BEGINS_FIELD "begins_span"
#define CP_ENDS_FIELD "ends_span"
/* The spans that have this field need not nest in a thread. Those that share its value do nest. */
#define CP_ASYNC_FIELD "async_id"

typedef enum {
	CP_IN_PAYLOAD,
	CP_IN_CONTEXT,
	CP_IN_PACKET,
} cp_field_scope;

typedef enum {
	CP_SHAPE_INTEGER,
	CP_SHAPE_STRING,
	CP_SHAPE_ARRAY,
	/* A variant or an optional field. */
	CP_SHAPE_VARIANT,
	CP_SHAPE_OTHER,
} cp_shape;

typedef struct {
	const char *name;
	cp_field_scope scope;
	cp_shape shape;
	/* Whether some events may lack it, though its shape is known. */
	gboolean is_optional;
	/* Of an integer or an array's elements. Only a source component needs them. */
	size_t integer_size;
	gboolean is_signed;
	gboolean is_address;

	cp_slot slot;
	/* Whether its label and its preferred base are wanted too, which can be slow to find. */
	gboolean is_wanted_as_text;
} cp_field_class;

/* A reader describes each class, then its consumer requests fields, and only then come records. */
typedef struct {
	/* Counts from 0 within a timeline, so it can index an array. Names may repeat. */
	size_t index;
	char *name;
	cp_event_kind kind;
	cp_trace *trace;
	/* Of cp_field_class: the payload's, then the contexts', then the packet's. */
	GArray *fields;
	/* Of guint: the positions in `fields` of what slots 1, 2, ... hold. A reader skips the
	 * rest. */
	GArray *requested;
	/* The slots that say where an event happened, under any tracer's names. */
	cp_slot cpu;
	cp_slot tid;
	cp_slot pid;
	cp_slot comm;
	/* Of an edge, requested with its thread: its span's number, and CP_ASYNC_FIELD. */
	cp_slot span;
	cp_slot async_id;
} cp_event_class;

static inline gboolean cp_event_class_is_edge(const cp_event_class *class)
{
	return class->kind == CP_EVENT_BEGIN || class->kind == CP_EVENT_END;
}

cp_event_class *cp_event_class_new(const char *name, cp_trace *trace);
void cp_event_class_free(cp_event_class *class);
/* Copies the field's name. */
void cp_event_class_add_field(cp_event_class *class, cp_field_class field);

static inline const cp_field_class *cp_event_class_field(const cp_event_class *class,
							 size_t position)
{
	return &g_array_index(class->fields, cp_field_class, position);
}

/* The payload's fields are the first ones. */
size_t cp_event_class_payload_count(const cp_event_class *class);

/* The slot for the first field of this name; CP_NO_SLOT if there is none or `name` is NULL. */
cp_slot cp_event_class_request(cp_event_class *class, const char *name);
/* The same, for a field that goes to cp_field_label() or cp_field_to_text(). */
cp_slot cp_event_class_request_text(cp_event_class *class, const char *name);
/* The same, but never from the payload: the context `tid` of an event that has its own `tid`. */
cp_slot cp_event_class_request_context(cp_event_class *class, const char *name);
cp_slot cp_event_class_request_at(cp_event_class *class, size_t position);
/* The slot that an earlier request for this name gave. */
cp_slot cp_event_class_slot(const cp_event_class *class, const char *name);

/* Each includes those before it. */
typedef enum {
	CP_ORIGIN_CPU,
	CP_ORIGIN_THREAD,
	CP_ORIGIN_PROCESS,
	CP_ORIGIN_NAME,
} cp_origin_detail;

/* Sets the class's own slots, where it has such fields. */
void cp_event_class_request_origin(cp_event_class *class, cp_origin_detail detail);
