/* SPDX-License-Identifier: MIT */
#pragma once

#include <babeltrace2/babeltrace.h>

#include "source/reader.h"

/* Turns Babeltrace's messages into records. Keep it for as long as those are in use. */
typedef struct cp_decoder cp_decoder;

cp_decoder *cp_decoder_new(cp_consumer *consumer);
void cp_decoder_free(cp_decoder *decoder);

/* Takes the messages, and adds a record for each that needs one. `reader` learns of their streams.
 */
void cp_decoder_take(cp_decoder *decoder, bt_message_array_const messages, size_t count,
		     cp_reader *reader, cp_batch *batch);
