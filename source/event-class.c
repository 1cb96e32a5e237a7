/* SPDX-License-Identifier: MIT */
#include "source/event-class.h"

#define NOWHERE SIZE_MAX
#define NAMES(...) ((const char *const[]){__VA_ARGS__, NULL})

static void clear_field(void *field)
{
	g_free((char *)((cp_field_class *)field)->name);
}

cp_event_class *cp_event_class_new(const char *name, cp_trace *trace)
{
	cp_event_class *class = g_new0(cp_event_class, 1);

	class->name = g_strdup(name);
	class->trace = trace;
	class->fields = g_array_new(FALSE, FALSE, sizeof(cp_field_class));
	g_array_set_clear_func(class->fields, clear_field);
	class->requested = g_array_new(FALSE, FALSE, sizeof(guint));
	if (g_str_has_prefix(name, "lttng_ust_statedump:") ||
	    g_str_has_prefix(name, "lttng_ust_lib:") || g_str_has_prefix(name, "lttng_ust_dl:")) {
		class->kind = CP_EVENT_MAPPING;
	}
	return class;
}

void cp_event_class_free(cp_event_class *class)
{
	g_array_unref(class->fields);
	g_array_unref(class->requested);
	g_free(class->name);
	g_free(class);
}

void cp_event_class_add_field(cp_event_class *class, cp_field_class field)
{
	field.name = g_strdup(field.name);
	g_array_append_val(class->fields, field);
	if (g_str_equal(field.name, CP_STACK_FIELD)) {
		class->kind = CP_EVENT_SAMPLE;
	} else if (field.scope == CP_IN_CONTEXT && g_str_equal(field.name, CP_BEGINS_FIELD)) {
		class->kind = CP_EVENT_BEGIN;
	} else if (field.scope == CP_IN_CONTEXT && g_str_equal(field.name, CP_ENDS_FIELD)) {
		class->kind = CP_EVENT_END;
	}
}

size_t cp_event_class_payload_count(const cp_event_class *class)
{
	size_t count = 0;

	while (count < class->fields->len &&
	       cp_event_class_field(class, count)->scope == CP_IN_PAYLOAD) {
		count++;
	}
	return count;
}

static size_t find(const cp_event_class *class, const char *name, cp_field_scope first_scope)
{
	for (size_t position = 0; name && position < class->fields->len; position++) {
		const cp_field_class *field = cp_event_class_field(class, position);

		if (field->scope >= first_scope && g_str_equal(field->name, name)) {
			return position;
		}
	}
	return NOWHERE;
}

cp_slot cp_event_class_request_at(cp_event_class *class, size_t position)
{
	cp_field_class *field;

	if (position == NOWHERE) {
		return CP_NO_SLOT;
	}
	field = &g_array_index(class->fields, cp_field_class, position);
	if (!field->slot) {
		field->slot = g_array_append_vals(class->requested, &(guint){position}, 1)->len;
	}
	return field->slot;
}

cp_slot cp_event_class_request(cp_event_class *class, const char *name)
{
	return cp_event_class_request_at(class, find(class, name, CP_IN_PAYLOAD));
}

cp_slot cp_event_class_request_text(cp_event_class *class, const char *name)
{
	const size_t position = find(class, name, CP_IN_PAYLOAD);

	if (position != NOWHERE) {
		g_array_index(class->fields, cp_field_class, position).is_wanted_as_text = TRUE;
	}
	return cp_event_class_request_at(class, position);
}

cp_slot cp_event_class_request_context(cp_event_class *class, const char *name)
{
	return cp_event_class_request_at(class, find(class, name, CP_IN_CONTEXT));
}

cp_slot cp_event_class_slot(const cp_event_class *class, const char *name)
{
	const size_t position = find(class, name, CP_IN_PAYLOAD);

	if (position == NOWHERE) {
		return CP_NO_SLOT;
	}
	g_assert(cp_event_class_field(class, position)->slot);
	return cp_event_class_field(class, position)->slot;
}

/* A payload's own `tid` or `pid` is mostly another thread's, so only `anywhere` is sought there. */
static cp_slot request_any(cp_event_class *class, const char *const *contexts,
			   const char *const *anywhere)
{
	cp_slot slot = CP_NO_SLOT;

	for (; *contexts && !slot; contexts++) {
		slot = cp_event_class_request_context(class, *contexts);
	}
	for (; *anywhere && !slot; anywhere++) {
		slot = cp_event_class_request(class, *anywhere);
	}
	return slot;
}

void cp_event_class_request_origin(cp_event_class *class, cp_origin_detail detail)
{
	const size_t cpu = find(class, "cpu_id", CP_IN_CONTEXT);
	const char *leaver = g_str_equal(class->name, "sched_switch") ? "prev_tid" : NULL;

	/* A record has its packet's CPU already. */
	if (cpu == NOWHERE || cp_event_class_field(class, cpu)->scope != CP_IN_PACKET) {
		class->cpu = request_any(class, NAMES("cpu_id"), NAMES("perf_cpu"));
	}
	if (detail >= CP_ORIGIN_THREAD) {
		class->tid = request_any(class, NAMES("tid", "vtid"),
					 NAMES("perf_tid", "common_pid", leaver));
	}
	if (detail >= CP_ORIGIN_THREAD && cp_event_class_is_edge(class)) {
		class->span =
			request_any(class, NAMES(CP_BEGINS_FIELD, CP_ENDS_FIELD), NAMES(NULL));
		class->async_id = cp_event_class_request(class, CP_ASYNC_FIELD);
	}
	if (detail >= CP_ORIGIN_PROCESS) {
		class->pid = request_any(class, NAMES("pid", "vpid"), NAMES("perf_pid"));
	}
	if (detail >= CP_ORIGIN_NAME) {
		class->comm = request_any(class, NAMES("procname", "comm"),
					  NAMES("perf_comm", "prev_comm"));
	}
}
