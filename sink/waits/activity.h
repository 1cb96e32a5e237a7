/* SPDX-License-Identifier: MIT */
#pragma once

#include "sink/observer.h"
#include "sink/requests/activity.h"
#include "sink/waits/limits.h"

/* User-space events that mark messages. The lists are of patterns, and end with NULL. */
typedef struct {
	const char *const *send_events;
	const char *const *receive_events;
	/* The field that both have, or NULL if there are no such events. */
	const char *request_id;
} cp_message_events;

/* Records what a queueing model needs. It borrows the text in `events`. */
cp_observer *cp_activity_observer_new(cp_message_events events, cp_time_limits limits);

cp_activity *cp_activity_observer_result(const cp_observer *observer);
