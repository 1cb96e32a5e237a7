/* SPDX-License-Identifier: MIT */
#include "sink/calls/classes.h"

#include <string.h>

#include "sink/calls/columns.h"
#include "sink/calls/symbols.h"
#include "sink/pairs.h"

/* LTTng's compact header, and the process and thread ids. */
#define EVENT_OVERHEAD_BYTES 12
#define NUMBER_BYTES 8

struct cp_call_classes {
	cp_call_tree *tree;
	/* Of cp_call_class, by the index of the event class. */
	GArray *known;
	GHashTable *span_of_stem;
};

cp_call_classes *cp_call_classes_new(cp_call_tree *tree)
{
	cp_call_classes *classes = g_new(cp_call_classes, 1);

	classes->tree = tree;
	classes->known = g_array_new(FALSE, TRUE, sizeof(cp_call_class));
	classes->span_of_stem = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, g_free);
	return classes;
}

void cp_call_classes_free(cp_call_classes *classes)
{
	if (classes) {
		g_array_unref(classes->known);
		g_hash_table_unref(classes->span_of_stem);
		g_free(classes);
	}
}

static double estimate_bytes(const cp_event *event)
{
	const cp_field *payload = cp_event_payload(event);
	double bytes = EVENT_OVERHEAD_BYTES + (cp_event_context(event, "ip") ? NUMBER_BYTES : 0);

	for (size_t index = 0; index < cp_field_length(payload); index++) {
		const char *text = cp_field_string(cp_field_element(payload, index));

		bytes += text ? strlen(text) + 1 : NUMBER_BYTES;
	}
	return bytes;
}

void cp_routine_add_class(cp_routine *routine, const cp_call_class *class)
{
	if (!g_ptr_array_find(routine->events, class->name, NULL)) {
		g_ptr_array_add(routine->events, (char *)class->name);
		routine->bytes += class->bytes;
	}
}

static cp_call_role role_by_name(const char *name)
{
	if (cp_is_function_event(name)) {
		return g_str_has_suffix(name, "entry") ? CP_CALL_FUNCTION_ENTRY
						       : CP_CALL_FUNCTION_EXIT;
	}
	if (g_str_equal(name, "lttng_ust_statedump:start")) {
		return CP_CALL_NEW_PROCESS;
	}
	if (cp_event_describes_binaries(name)) {
		return CP_CALL_BINARIES;
	}
	if (g_str_has_prefix(name, "causalperf:") || g_str_has_prefix(name, "lttng_statedump_")) {
		return CP_CALL_IGNORED;
	}
	return CP_CALL_EVENT;
}

/* What the kernel starts, such as a timer, ends elsewhere; only what it enters is a call. */
static gboolean nests_in_kernel(const char *name)
{
	return strstr(name, "entry") || strstr(name, "enter") || strstr(name, "exit");
}

static void find_span(cp_call_classes *classes, cp_call_class *class, gboolean is_kernel)
{
	g_autofree char *stem = NULL;
	const cp_pair_side side = cp_pair_side_of(class->name, &stem);

	if (side == CP_PAIR_NONE || (is_kernel && !nests_in_kernel(class->name))) {
		return;
	}
	class->role = side == CP_PAIR_ENTRY ? CP_CALL_SPAN_ENTRY : CP_CALL_SPAN_EXIT;
	class->span = g_hash_table_lookup(classes->span_of_stem, stem);
	if (!class->span) {
		class->span = g_new0(cp_event_pair, 1);
		g_hash_table_insert(classes->span_of_stem, g_steal_pointer(&stem), class->span);
	}
}

static cp_call_class classify(cp_call_classes *classes, const cp_event *event)
{
	const cp_tracer tracer = event->class->trace->tracer;
	const gboolean is_kernel = tracer != CP_TRACER_LTTNG_UST && tracer != CP_TRACER_OTHER;
	cp_call_class class = {
		.role = role_by_name(event->class->name),
		.name = cp_call_tree_intern(classes->tree, event->class->name),
		.bytes = estimate_bytes(event),
	};
	cp_routine *routine;

	if (class.role != CP_CALL_EVENT) {
		return class;
	}
	find_span(classes, &class, is_kernel);
	class.routine = cp_call_tree_ensure_routine(
		classes->tree, class.name,
		class.role == CP_CALL_SPAN_ENTRY ? CP_ROUTINE_SPAN : CP_ROUTINE_EVENT);
	if (class.role == CP_CALL_SPAN_ENTRY) {
		class.span->routine = class.routine;
	}
	routine = cp_call_tree_routine(classes->tree, class.routine);
	routine->is_kernel = is_kernel;
	cp_routine_add_class(routine, &class);
	return class;
}

const cp_call_class *cp_call_classes_find(cp_call_classes *classes, const cp_event *event)
{
	cp_call_class *class;

	if (event->class->index >= classes->known->len) {
		g_array_set_size(classes->known, event->class->index + 1);
	}
	class = &g_array_index(classes->known, cp_call_class, event->class->index);
	if (class->role == CP_CALL_UNSEEN) {
		*class = classify(classes, event);
	}
	if (class->role == CP_CALL_SPAN_EXIT && class->span->routine != CP_ROOT &&
	    !class->span->has_exited) {
		class->span->has_exited = TRUE;
		cp_call_tree_routine(classes->tree, class->span->routine)->exit = class->name;
	}
	return class;
}

void cp_call_classes_end_timeline(cp_call_classes *classes)
{
	g_array_set_size(classes->known, 0);
}
