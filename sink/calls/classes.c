/* SPDX-License-Identifier: MIT */
#include "sink/calls/classes.h"

#include <string.h>

#include "sink/calls/columns.h"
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

static gboolean may_be_text(const cp_field_class *field)
{
	return field->scope == CP_IN_PAYLOAD &&
	       (field->shape == CP_SHAPE_STRING || field->shape == CP_SHAPE_VARIANT);
}

void cp_call_classes_declare(cp_call_classes *classes, cp_event_class *class)
{
	cp_call_class known = {0};

	if (cp_is_function_event(class->name)) {
		known.ip = cp_event_class_request_context(class, "ip");
		known.address = cp_event_class_request(class, "addr");
		known.call_site = cp_event_class_request(class, "call_site");
	} else if (class->kind == CP_EVENT_MAPPING) {
		known.mapping = cp_mapping_slots_request(class);
	}
	g_array_append_val(classes->known, known);
}

void cp_call_classes_request_costs(cp_call_classes *classes, cp_event_class *class,
				   const char *weight)
{
	cp_call_class *known = &g_array_index(classes->known, cp_call_class, class->index);

	known->ip = cp_event_class_request_context(class, "ip");
	known->weight = cp_event_class_request(class, weight);
	known->texts[0] = cp_event_class_request(class, "msg");
	known->texts[1] = cp_event_class_request(class, "buf");
	for (size_t index = 0; index < class->fields->len; index++) {
		if (may_be_text(cp_event_class_field(class, index))) {
			cp_event_class_request_at(class, index);
		}
	}
}

static double estimate_bytes(const cp_call_class *class, const cp_event *event)
{
	const size_t count = cp_event_class_payload_count(event->class);
	double bytes = EVENT_OVERHEAD_BYTES + (class->ip ? NUMBER_BYTES : 0);

	for (size_t index = 0; index < count; index++) {
		const char *text =
			cp_event_string(event, cp_event_class_field(event->class, index)->slot);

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

static cp_call_role role_of(const cp_event_class *class)
{
	const char *name = class->name;

	if (cp_is_function_event(name)) {
		return g_str_has_suffix(name, "entry") ? CP_CALL_FUNCTION_ENTRY
						       : CP_CALL_FUNCTION_EXIT;
	}
	if (g_str_equal(name, "lttng_ust_statedump:start")) {
		return CP_CALL_NEW_PROCESS;
	}
	if (class->kind == CP_EVENT_MAPPING) {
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

static void find_span(cp_call_classes *classes, cp_call_class *class, const cp_event *event,
		      gboolean is_kernel)
{
	g_autofree char *stem = NULL;
	const cp_pair_side side = cp_pair_side_of_class(event->class, &stem);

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

static void classify(cp_call_classes *classes, cp_call_class *class, const cp_event *event)
{
	const gboolean is_kernel = cp_class_is_kernel(event->class);
	cp_routine *routine;

	class->role = role_of(event->class);
	class->name = cp_call_tree_intern(classes->tree, event->class->name);
	class->bytes = estimate_bytes(class, event);
	if (class->role != CP_CALL_EVENT) {
		return;
	}
	find_span(classes, class, event, is_kernel);
	class->routine = cp_call_tree_ensure_routine(
		classes->tree, class->name,
		class->role == CP_CALL_SPAN_ENTRY ? CP_ROUTINE_SPAN : CP_ROUTINE_EVENT);
	if (class->role == CP_CALL_SPAN_ENTRY) {
		class->span->routine = class->routine;
	}
	routine = cp_call_tree_routine(classes->tree, class->routine);
	routine->is_kernel = is_kernel;
	cp_routine_add_class(routine, class);
}

const cp_call_class *cp_call_classes_find(cp_call_classes *classes, const cp_event *event)
{
	cp_call_class *class = &g_array_index(classes->known, cp_call_class, event->class->index);

	if (class->role == CP_CALL_UNSEEN) {
		classify(classes, class, event);
	}
	/* A format that pairs its spans need not show an exit first. */
	if ((class->role == CP_CALL_SPAN_EXIT || event->class->kind == CP_EVENT_BEGIN) &&
	    class->span && class->span->routine != CP_ROOT && !class->span->has_exited) {
		class->span->has_exited = TRUE;
		cp_call_tree_routine(classes->tree, class->span->routine)->exit = class->name;
	}
	return class;
}

void cp_call_classes_end_timeline(cp_call_classes *classes)
{
	g_array_set_size(classes->known, 0);
}
