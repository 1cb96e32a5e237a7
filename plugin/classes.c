/* SPDX-License-Identifier: MIT */
#include "plugin/classes.h"

#define NS_PER_S 1000000000

/*
 * Babeltrace 2.1 makes arrays with this under protocol 1, which a graph with a CTF 2 trace speaks.
 * As a weak symbol it is NULL under 2.0, so one binary serves both.
 */
extern bt_field_class *bt_field_class_array_dynamic_without_length_field_location_create(
	bt_trace_class *trace_class, bt_field_class *element_class) __attribute__((weak));

extern bt_field_class *bt_field_class_option_without_selector_field_location_create(
	bt_trace_class *trace_class, bt_field_class *content_class) __attribute__((weak));

/* An event class belongs to one stream class, so each of those has its own list. */
typedef struct {
	bt_stream_class *stream_class;
	/* Borrowed event classes, by the index of ours. */
	GPtrArray *event_classes;
} family;

struct cp_classes {
	char *path;
	uint64_t protocol;
	bt_trace_class *trace_class;
	bt_trace *trace;
	/* NULL if the file has no times. */
	bt_clock_class *clock_class;
	/* For records without a CPU, and with one. */
	family families[2];
};

static void *made(void *object)
{
	CP_MUST(object == NULL);
	return object;
}

static bt_clock_class *create_clock(bt_self_component *component, const cp_file_facts *facts,
				    int64_t offset_ns)
{
	bt_clock_class *clock = made(bt_clock_class_create(component));
	const int64_t total_ns = cp_file_offset_ns(facts, offset_ns);
	const int64_t rest_ns = (total_ns % NS_PER_S + NS_PER_S) % NS_PER_S;
	const char *other_name = facts->is_of_programs ? "program" : "kernel";

	CP_MUST(bt_clock_class_set_name(
		clock, g_strcmp0(facts->clock, "monotonic") == 0 ? "monotonic" : other_name));
	bt_clock_class_set_offset(clock, (total_ns - rest_ns) / NS_PER_S, rest_ns);
	/* Even where the offset is unknown: the muxer would refuse any other origin beside LTTng.
	 */
	bt_clock_class_set_origin_is_unix_epoch(clock, BT_TRUE);
	return clock;
}

static void describe_trace(bt_trace *trace, const char *path, const char *tracer,
			   const cp_file_facts *facts)
{
	const char *const entries[][2] = {
		{"tracer_name", tracer},
		{"domain", facts->is_of_programs ? NULL : "kernel"},
		{"trace_clock", facts->clock ? facts->clock : "unknown"},
		{"hostname", facts->hostname},
		{"kernel_release", facts->kernel_release},
		{"machine", facts->machine},
	};
	g_autofree char *name = g_filename_display_basename(path);

	CP_MUST(bt_trace_set_name(trace, name));
	for (size_t index = 0; index < G_N_ELEMENTS(entries); index++) {
		if (entries[index][1]) {
			CP_MUST(bt_trace_set_environment_entry_string(trace, entries[index][0],
								      entries[index][1]));
		}
	}
}

cp_classes *cp_classes_new(bt_self_component *component, const char *path, const char *tracer,
			   const cp_file_facts *facts, int64_t offset_ns)
{
	cp_classes *classes = g_new0(cp_classes, 1);

	classes->path = g_strdup(path);
	classes->protocol = bt_self_component_get_graph_mip_version(component);
	classes->trace_class = made(bt_trace_class_create(component));
	classes->trace = made(bt_trace_create(classes->trace_class));
	describe_trace(classes->trace, path, tracer, facts);
	if (facts->counts_nanoseconds) {
		classes->clock_class = create_clock(component, facts, offset_ns);
	}
	return classes;
}

void cp_classes_free(cp_classes *classes)
{
	if (classes) {
		for (size_t index = 0; index < G_N_ELEMENTS(classes->families); index++) {
			bt_stream_class_put_ref(classes->families[index].stream_class);
			g_clear_pointer(&classes->families[index].event_classes, g_ptr_array_unref);
		}
		bt_clock_class_put_ref(classes->clock_class);
		bt_trace_put_ref(classes->trace);
		bt_trace_class_put_ref(classes->trace_class);
		g_free(classes->path);
		g_free(classes);
	}
}

static bt_field_class *create_integer(const cp_classes *classes, const cp_field_class *field)
{
	bt_field_class *integer = made(
		field->is_signed ? bt_field_class_integer_signed_create(classes->trace_class)
				 : bt_field_class_integer_unsigned_create(classes->trace_class));

	bt_field_class_integer_set_field_value_range(integer, 8 * field->integer_size);
	if (field->is_address) {
		bt_field_class_integer_set_preferred_display_base(
			integer, BT_FIELD_CLASS_INTEGER_PREFERRED_DISPLAY_BASE_HEXADECIMAL);
	}
	return integer;
}

static bt_field_class *create_value(const cp_classes *classes, const cp_field_class *field)
{
	bt_field_class *integer;
	bt_field_class *array;

	if (field->shape == CP_SHAPE_STRING) {
		return made(bt_field_class_string_create(classes->trace_class));
	}
	if (field->shape == CP_SHAPE_OTHER) {
		return made(bt_field_class_real_double_precision_create(classes->trace_class));
	}
	integer = create_integer(classes, field);
	if (field->shape == CP_SHAPE_INTEGER) {
		return integer;
	}
	array = classes->protocol == 0
			? bt_field_class_array_dynamic_create(classes->trace_class, integer, NULL)
			: bt_field_class_array_dynamic_without_length_field_location_create(
				  classes->trace_class, integer);
	bt_field_class_put_ref(integer);
	return made(array);
}

static bt_field_class *create_field(const cp_classes *classes, const cp_field_class *field)
{
	bt_field_class *value = create_value(classes, field);
	bt_field_class *option;

	if (!field->is_optional) {
		return value;
	}
	option =
		classes->protocol == 0
			? bt_field_class_option_without_selector_create(classes->trace_class, value)
			: bt_field_class_option_without_selector_field_location_create(
				  classes->trace_class, value);
	bt_field_class_put_ref(value);
	return made(option);
}

static bt_field_class *create_structure(const cp_classes *classes, const cp_field_class *fields,
					size_t count)
{
	bt_field_class *structure = made(bt_field_class_structure_create(classes->trace_class));

	for (size_t index = 0; index < count; index++) {
		bt_field_class *member = create_field(classes, &fields[index]);

		CP_MUST(bt_field_class_structure_append_member(structure, fields[index].name,
							       member));
		bt_field_class_put_ref(member);
	}
	return structure;
}

static bt_stream_class *create_stream_class(const cp_classes *classes, gboolean has_cpu)
{
	static const cp_field_class cpu_id = {.name = "cpu_id", .integer_size = 4};
	static const cp_field_class procname = {.name = "procname", .shape = CP_SHAPE_STRING};
	const bt_bool has_time = classes->clock_class != NULL;
	bt_stream_class *stream_class = made(bt_stream_class_create(classes->trace_class));
	bt_field_class *context = create_structure(classes, &procname, 1);

	if (has_time) {
		CP_MUST(bt_stream_class_set_default_clock_class(stream_class,
								classes->clock_class));
	}
	bt_stream_class_set_assigns_automatic_stream_id(stream_class, BT_FALSE);
	bt_stream_class_set_supports_packets(stream_class, BT_TRUE, has_time, has_time);
	bt_stream_class_set_supports_discarded_events(stream_class, BT_TRUE, has_time);
	CP_MUST(bt_stream_class_set_event_common_context_field_class(stream_class, context));
	bt_field_class_put_ref(context);
	if (has_cpu) {
		context = create_structure(classes, &cpu_id, 1);
		CP_MUST(bt_stream_class_set_packet_context_field_class(stream_class, context));
		bt_field_class_put_ref(context);
	}
	return stream_class;
}

static family *family_of(cp_classes *classes, int cpu)
{
	family *found = &classes->families[cpu != CP_NO_CPU];

	if (!found->stream_class) {
		found->stream_class = create_stream_class(classes, cpu != CP_NO_CPU);
		found->event_classes = g_ptr_array_new();
	}
	return found;
}

bt_stream *cp_classes_create_stream(cp_classes *classes, int cpu)
{
	g_autofree char *name = cpu == CP_NO_CPU ? g_strconcat(classes->path, "/any_cpu", NULL)
						 : g_strdup_printf("%s/cpu%d", classes->path, cpu);
	bt_stream *stream = made(bt_stream_create_with_id(family_of(classes, cpu)->stream_class,
							  classes->trace, MAX(cpu, 0)));

	CP_MUST(bt_stream_set_name(stream, name));
	return stream;
}

gboolean cp_is_own_context(const cp_field_class *field)
{
	return field->scope == CP_IN_CONTEXT && !g_str_equal(field->name, "procname");
}

static void add_own_context(const cp_classes *classes, bt_event_class *event_class,
			    const cp_event_class *class)
{
	g_autoptr(GArray) fields = g_array_new(FALSE, FALSE, sizeof(cp_field_class));

	for (size_t index = 0; index < class->fields->len; index++) {
		if (cp_is_own_context(cp_event_class_field(class, index))) {
			g_array_append_vals(fields, cp_event_class_field(class, index), 1);
		}
	}
	if (fields->len > 0) {
		bt_field_class *context = create_structure(
			classes, (const cp_field_class *)fields->data, fields->len);

		CP_MUST(bt_event_class_set_specific_context_field_class(event_class, context));
		bt_field_class_put_ref(context);
	}
}

const bt_event_class *cp_classes_event(cp_classes *classes, const cp_event_class *class, int cpu)
{
	const family *owner = family_of(classes, cpu);
	bt_event_class *event_class;
	bt_field_class *payload;

	if (class->index >= owner->event_classes->len) {
		g_ptr_array_set_size(owner->event_classes, class->index + 1);
	}
	if (owner->event_classes->pdata[class->index]) {
		return owner->event_classes->pdata[class->index];
	}
	event_class = made(bt_event_class_create(owner->stream_class));
	payload = create_structure(classes, (const cp_field_class *)class->fields->data,
				   cp_event_class_payload_count(class));
	CP_MUST(bt_event_class_set_name(event_class, class->name));
	CP_MUST(bt_event_class_set_payload_field_class(event_class, payload));
	bt_field_class_put_ref(payload);
	add_own_context(classes, event_class, class);
	owner->event_classes->pdata[class->index] = event_class;
	/* Its stream class keeps it alive. */
	bt_event_class_put_ref(event_class);
	return event_class;
}
