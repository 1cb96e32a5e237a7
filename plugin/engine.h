/* SPDX-License-Identifier: MIT */
#pragma once

#include <babeltrace2/babeltrace.h>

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

/*
 * Babeltrace loads every plugin at each start, so ours is a thin front that needs no library but
 * Babeltrace's. All else is in the engine, which it loads when one of its components is used.
 */
typedef struct {
	/* The plugin refuses the engine of another release. This stays the first member. */
	const char *version;
	/* The name of the component's class says which job it is. */
	bt_component_class_sink_initialize_method sink_initialize;
	bt_component_class_sink_consume_method sink_consume;
	bt_component_class_sink_finalize_method sink_finalize;
	const cp_source_methods *source;
} cp_engine_interface;

/* The one symbol that the engine exports. */
extern const cp_engine_interface cp_engine;
