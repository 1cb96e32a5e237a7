/* SPDX-License-Identifier: MIT */
#pragma once

#include <babeltrace2/babeltrace.h>

/* Lost events and lost packets, which Babeltrace gives functions of different names. */
typedef struct {
	const bt_stream *(*stream)(const bt_message *message);
	bt_bool (*has_times)(const bt_stream_class *class);
	const bt_clock_snapshot *(*begin)(const bt_message *message);
	const bt_clock_snapshot *(*end)(const bt_message *message);
	bt_property_availability (*count)(const bt_message *message, uint64_t *count);
} cp_loss_kind;

extern const cp_loss_kind cp_lost_events;
extern const cp_loss_kind cp_lost_packets;
