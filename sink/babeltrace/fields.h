/* SPDX-License-Identifier: MIT */
#pragma once

#include <babeltrace2/babeltrace.h>

#include "sink/threads.h"

/* The functions of sink/event.h, for events that Babeltrace decoded. */

/* Remembers where the events of one class keep the fields that were asked for. */
typedef struct cp_field_index cp_field_index;

cp_field_index *cp_field_index_new(const bt_event_class *class);
void cp_field_index_free(cp_field_index *index);

/* What `record` of a cp_event points to. */
typedef struct {
	const bt_event *event;
	cp_field_index *fields;
	cp_threads *threads;
} cp_event_record;

/* The `cpu_id` of a packet, or CP_UNKNOWN. */
int64_t cp_packet_cpu(const bt_packet *packet);
