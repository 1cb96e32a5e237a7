/* SPDX-License-Identifier: MIT */
#pragma once

#include <babeltrace2/babeltrace.h>

/*
 * The methods of a source component class. The plugin forwards to them, and the command makes a
 * class of its own from them. A component takes the parameter `inputs`, an array of paths.
 */
typedef struct {
	bt_component_class_source_initialize_method initialize;
	bt_component_class_source_finalize_method finalize;
	bt_message_iterator_class_initialize_method iterator_initialize;
	bt_message_iterator_class_finalize_method iterator_finalize;
	bt_message_iterator_class_next_method iterator_next;
} cp_source_methods;

extern const cp_source_methods cp_perf_source;
extern const cp_source_methods cp_ftrace_source;
