/* SPDX-License-Identifier: MIT */
#pragma once

#include "source/record.h"

/* What windows and observers know of a trace. Nothing here depends on who decoded it. */

typedef struct cp_threads cp_threads;

/* A record in its turn. It, its fields and their text are valid only during the call. */
typedef struct {
	const cp_event_class *class;
	/* On the timeline's common clock, or CP_NO_TIME. */
	int64_t time_ns;
	const cp_record *record;
	const cp_threads *threads;
} cp_event;

/* Events that the tracer dropped. A loss is announced at its beginning. */
typedef struct {
	const cp_trace *trace;
	int64_t cpu;
	/* Both are CP_NO_TIME if the trace does not say. */
	int64_t begin_ns;
	int64_t end_ns;
	/* At least 1: a lost packet, or a loss of unknown size, counts as one event. */
	uint64_t count;
} cp_loss;

/* The field in a slot that the event's class gave. NULL for CP_NO_SLOT, or if it is absent. */
static inline const cp_field *cp_event_field(const cp_event *event, cp_slot slot)
{
	const cp_field *field = slot ? &event->record->slots[slot - 1] : NULL;

	return field && field->type != CP_FIELD_ABSENT ? field : NULL;
}

static inline int64_t cp_event_integer(const cp_event *event, cp_slot slot, int64_t fallback)
{
	return cp_field_integer(cp_event_field(event, slot), fallback);
}

static inline const char *cp_event_string(const cp_event *event, cp_slot slot)
{
	return cp_field_string(cp_event_field(event, slot));
}

/*
 * Where an event happened, or CP_UNKNOWN; see cp_event_class_request_origin(). An event without
 * contexts belongs to the thread that LTTng's last sched_switch put on its CPU; a sched_switch
 * belongs to the thread that leaves.
 */
static inline int64_t cp_event_cpu(const cp_event *event)
{
	return cp_event_integer(event, event->class->cpu, event->record->cpu);
}

int64_t cp_event_running_tid(const cp_event *event);

static inline int64_t cp_event_tid(const cp_event *event)
{
	return event->class->tid ? cp_event_integer(event, event->class->tid, CP_UNKNOWN)
				 : cp_event_running_tid(event);
}

int64_t cp_event_pid(const cp_event *event);
/* The thread's name, or NULL. */
const char *cp_event_comm(const cp_event *event);
