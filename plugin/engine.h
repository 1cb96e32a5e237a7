/* SPDX-License-Identifier: MIT */
#pragma once

#include <babeltrace2/babeltrace.h>

#include "plugin/source.h"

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
