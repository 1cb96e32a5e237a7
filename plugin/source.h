/* SPDX-License-Identifier: MIT */
#pragma once

#include <babeltrace2/babeltrace.h>

/* The methods of all source component classes. Each is named after its format, and has a port
 * "out". */
typedef struct {
	bt_component_class_source_initialize_method initialize;
	bt_component_class_source_finalize_method finalize;
	bt_message_iterator_class_initialize_method iterator_initialize;
	bt_message_iterator_class_next_method iterator_next;
	/* --begin and --end need this. */
	bt_message_iterator_class_seek_beginning_method iterator_seek_beginning;
	bt_message_iterator_class_finalize_method iterator_finalize;
} cp_source_methods;

extern const cp_source_methods cp_source;
