/* SPDX-License-Identifier: MIT */
#pragma once

#include "plugin/classes.h"

/* Turns the records of a file into Babeltrace's messages, a stream per CPU, all in time order. */
typedef struct cp_messages cp_messages;

cp_messages *cp_messages_open(const char *format, const char *path, GError **error);
gboolean cp_messages_have_times(const cp_messages *messages);
/* Once, before the first message. `offset_ns` is added to every time. */
void cp_messages_attach(cp_messages *messages, bt_self_message_iterator *iterator,
			int64_t offset_ns);
void cp_messages_free(cp_messages *messages);

/* The next message, which the caller owns. NULL at the end, with `error` set after damage. */
const bt_message *cp_messages_next(cp_messages *messages, GError **error);
