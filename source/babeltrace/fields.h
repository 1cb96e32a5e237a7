/* SPDX-License-Identifier: MIT */
#pragma once

#include <babeltrace2/babeltrace.h>

#include "source/record.h"

/* Where Babeltrace keeps one field of a class. */
typedef struct {
	/* Gives the structure that it is a member of. */
	const bt_field *(*borrow_scope)(const bt_event *event);
	uint64_t position;
	/* Known from the class, which spares asking each field. */
	bt_field_class_type type;
	gboolean is_wanted_as_text;
} cp_message_field;

/* Describes a class, and adds a cp_message_field to `places` for each of its fields. */
cp_event_class *cp_message_class_new(const bt_event_class *handle, cp_trace *trace, GArray *places);
const char *cp_message_class_name(const bt_event_class *handle);

/* Copies the value into the batch. Labels and the names of members stay with Babeltrace's class. */
void cp_message_field_read(const cp_message_field *place, const bt_event *event, cp_batch *batch,
			   cp_field *slot);

/* The `cpu_id` of a packet, or CP_UNKNOWN. */
int32_t cp_packet_cpu(const bt_packet *packet, cp_batch *batch);
