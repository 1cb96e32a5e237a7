/* SPDX-License-Identifier: MIT */
#pragma once

#include "source/classes.h"

/* Turns the records of a file into Babeltrace's messages, a stream per CPU, all in time order. */
typedef struct cp_messages cp_messages;

/* Takes the reader and the classes. */
cp_messages *cp_messages_new(bt_self_message_iterator *iterator, cp_file_reader *reader,
			     cp_classes *classes);
void cp_messages_free(cp_messages *messages);

/* The next message, which the caller owns. NULL at the end, with `error` set after damage. */
const bt_message *cp_messages_next(cp_messages *messages, GError **error);
