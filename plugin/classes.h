/* SPDX-License-Identifier: MIT */
#pragma once

#include <babeltrace2/babeltrace.h>

#include "source/file.h"

/*
 * Babeltrace's description of one file: a trace, with classes made as its records need them.
 * Like GLib, these abort when memory runs out.
 */
typedef struct cp_classes cp_classes;

/* `offset_ns` is added to the clock's own offset. */
cp_classes *cp_classes_new(bt_self_component *component, const char *path, const char *tracer,
			   const cp_file_facts *facts, int64_t offset_ns);
void cp_classes_free(cp_classes *classes);

/* The stream of a CPU has `cpu_id` in its packets' context; that of CP_NO_CPU has no context. */
bt_stream *cp_classes_create_stream(cp_classes *classes, int cpu);
const bt_event_class *cp_classes_event(cp_classes *classes, const cp_event_class *class, int cpu);

/* Whether a field goes in the event class's own context. The thread's name is common to all. */
gboolean cp_is_own_context(const cp_field_class *field);

#define CP_MUST(call)                                                                              \
	do {                                                                                       \
		if (G_UNLIKELY((call) != 0)) {                                                     \
			g_error("Babeltrace ran out of memory.");                                  \
		}                                                                                  \
	} while (0)
