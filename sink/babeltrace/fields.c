/* SPDX-License-Identifier: MIT */
#include "sink/babeltrace/fields.h"

#include <math.h>
#include <string.h>

#include "base/text.h"

/* In the order in which they are searched. */
typedef enum {
	IN_PAYLOAD,
	IN_SPECIFIC_CONTEXT,
	IN_COMMON_CONTEXT,
	IN_PACKET_CONTEXT,
	NOWHERE,
} field_scope;

typedef struct {
	field_scope scope;
	uint64_t position;
	/* Known from the class, which spares asking each field. */
	bt_field_class_type type;
} field_place;

typedef struct {
	char *name;
	field_scope first_scope;
	field_place place;
} named_place;

struct cp_field_index {
	const bt_field_class *scopes[NOWHERE];
	GArray *searched;
	field_place cpu;
	field_place pid;
	field_place tid;
	field_place comm;
	/* A packet object is used again only by its own stream, which LTTng keeps to one CPU. */
	const bt_packet *recent_packet;
	int64_t recent_cpu;
};

static field_place search(const cp_field_index *index, const char *name, field_scope first_scope)
{
	for (field_scope scope = first_scope; scope < NOWHERE; scope++) {
		const bt_field_class *class = index->scopes[scope];
		const uint64_t count = class ? bt_field_class_structure_get_member_count(class) : 0;

		for (uint64_t position = 0; position < count; position++) {
			const bt_field_class_structure_member *member =
				bt_field_class_structure_borrow_member_by_index_const(class,
										      position);

			if (g_str_equal(bt_field_class_structure_member_get_name(member), name)) {
				return (field_place){
					scope, position,
					bt_field_class_get_type(
						bt_field_class_structure_member_borrow_field_class_const(
							member))};
			}
		}
	}
	return (field_place){.scope = NOWHERE};
}

/* A payload's own `tid` or `pid` is mostly another thread's, so only `anywhere` is sought there. */
static field_place search_any(const cp_field_index *index, const char *const *contexts,
			      const char *const *anywhere)
{
	field_place place = {.scope = NOWHERE};

	for (; *contexts && place.scope == NOWHERE; contexts++) {
		place = search(index, *contexts, IN_SPECIFIC_CONTEXT);
	}
	for (; *anywhere && place.scope == NOWHERE; anywhere++) {
		place = search(index, *anywhere, IN_PAYLOAD);
	}
	return place;
}

#define NAMES(...) ((const char *const[]){__VA_ARGS__, NULL})

static void clear_named_place(void *data)
{
	g_free(((named_place *)data)->name);
}

cp_field_index *cp_field_index_new(const bt_event_class *class)
{
	const bt_stream_class *stream = bt_event_class_borrow_stream_class_const(class);
	const gboolean is_switch = g_strcmp0(bt_event_class_get_name(class), "sched_switch") == 0;
	cp_field_index *index = g_new0(cp_field_index, 1);

	index->scopes[IN_PAYLOAD] = bt_event_class_borrow_payload_field_class_const(class);
	index->scopes[IN_SPECIFIC_CONTEXT] =
		bt_event_class_borrow_specific_context_field_class_const(class);
	index->scopes[IN_COMMON_CONTEXT] =
		bt_stream_class_borrow_event_common_context_field_class_const(stream);
	index->scopes[IN_PACKET_CONTEXT] =
		bt_stream_class_borrow_packet_context_field_class_const(stream);
	index->searched = g_array_new(FALSE, FALSE, sizeof(named_place));
	g_array_set_clear_func(index->searched, clear_named_place);

	index->cpu = search_any(index, NAMES("cpu_id"), NAMES("perf_cpu"));
	index->pid = search_any(index, NAMES("pid", "vpid"), NAMES("perf_pid"));
	index->tid = search_any(index, NAMES("tid", "vtid"),
				NAMES("perf_tid", "common_pid", is_switch ? "prev_tid" : NULL));
	index->comm = search_any(index, NAMES("procname", "comm"), NAMES("perf_comm", "prev_comm"));
	return index;
}

void cp_field_index_free(cp_field_index *index)
{
	g_array_unref(index->searched);
	g_free(index);
}

static gboolean is_kind(const bt_field *field, bt_field_class_type kind)
{
	return field && bt_field_class_type_is(bt_field_get_class_type(field), kind);
}

static const cp_field *wrap(const bt_field *field)
{
	while (field) {
		const bt_field_class_type type = bt_field_get_class_type(field);

		if (bt_field_class_type_is(type, BT_FIELD_CLASS_TYPE_VARIANT)) {
			field = bt_field_variant_borrow_selected_option_field_const(field);
		} else if (bt_field_class_type_is(type, BT_FIELD_CLASS_TYPE_OPTION)) {
			field = bt_field_option_borrow_field_const(field);
		} else {
			break;
		}
	}
	return (const cp_field *)field;
}

static const bt_field *unwrap(const cp_field *field)
{
	return (const bt_field *)field;
}

static inline const bt_field *member_at(const cp_event *event, const field_place *place)
{
	const bt_event *decoded = ((const cp_event_record *)event->record)->event;
	const bt_field *scope;

	switch (place->scope) {
	case IN_PAYLOAD:
		scope = bt_event_borrow_payload_field_const(decoded);
		break;
	case IN_SPECIFIC_CONTEXT:
		scope = bt_event_borrow_specific_context_field_const(decoded);
		break;
	case IN_COMMON_CONTEXT:
		scope = bt_event_borrow_common_context_field_const(decoded);
		break;
	case IN_PACKET_CONTEXT:
		scope = bt_packet_borrow_context_field_const(bt_event_borrow_packet_const(decoded));
		break;
	default:
		return NULL;
	}
	return bt_field_structure_borrow_member_field_by_index_const(scope, place->position);
}

static const cp_field *field_at(const cp_event *event, const field_place *place)
{
	const bt_field *field = member_at(event, place);

	return bt_field_class_type_is(place->type, BT_FIELD_CLASS_TYPE_VARIANT) ||
			       bt_field_class_type_is(place->type, BT_FIELD_CLASS_TYPE_OPTION)
		       ? wrap(field)
		       : (const cp_field *)field;
}

static int64_t identifier_at(const cp_event *event, const field_place *place)
{
	if (place->type == BT_FIELD_CLASS_TYPE_SIGNED_INTEGER) {
		return bt_field_integer_signed_get_value(member_at(event, place));
	}
	if (place->type == BT_FIELD_CLASS_TYPE_UNSIGNED_INTEGER) {
		return (int64_t)bt_field_integer_unsigned_get_value(member_at(event, place));
	}
	return cp_field_integer(field_at(event, place), CP_UNKNOWN);
}

static const cp_field *find_field(const cp_event *event, const char *name, field_scope first_scope)
{
	cp_field_index *index = ((const cp_event_record *)event->record)->fields;
	named_place found;

	for (size_t position = 0; position < index->searched->len; position++) {
		const named_place *known = &g_array_index(index->searched, named_place, position);

		if (known->name[0] == name[0] && known->first_scope == first_scope &&
		    strcmp(known->name, name) == 0) {
			return field_at(event, &known->place);
		}
	}
	found = (named_place){g_strdup(name), first_scope, search(index, name, first_scope)};
	g_array_append_val(index->searched, found);
	return field_at(event, &found.place);
}

const cp_field *cp_event_field(const cp_event *event, const char *name)
{
	return find_field(event, name, IN_PAYLOAD);
}

const cp_field *cp_event_context(const cp_event *event, const char *name)
{
	return find_field(event, name, IN_SPECIFIC_CONTEXT);
}

const cp_field *cp_event_payload(const cp_event *event)
{
	const cp_event_record *record = event->record;

	return wrap(bt_event_borrow_payload_field_const(record->event));
}

int64_t cp_packet_cpu(const bt_packet *packet)
{
	const cp_field *context = wrap(bt_packet_borrow_context_field_const(packet));

	return cp_field_integer(cp_field_member(context, "cpu_id"), CP_UNKNOWN);
}

int64_t cp_event_cpu(const cp_event *event)
{
	const cp_event_record *record = event->record;
	cp_field_index *index = record->fields;
	const bt_packet *packet;

	if (index->cpu.scope != IN_PACKET_CONTEXT ||
	    event->class->trace->tracer != CP_TRACER_LTTNG_KERNEL) {
		return identifier_at(event, &index->cpu);
	}
	packet = bt_event_borrow_packet_const(record->event);
	if (packet != index->recent_packet) {
		index->recent_packet = packet;
		index->recent_cpu = identifier_at(event, &index->cpu);
	}
	return index->recent_cpu;
}

int64_t cp_event_tid(const cp_event *event)
{
	const cp_event_record *record = event->record;

	if (record->fields->tid.scope != NOWHERE) {
		return identifier_at(event, &record->fields->tid);
	}
	return cp_threads_running_on(record->threads, event->class->trace->host,
				     cp_event_cpu(event));
}

int64_t cp_event_pid(const cp_event *event)
{
	const cp_event_record *record = event->record;

	if (record->fields->pid.scope != NOWHERE) {
		return identifier_at(event, &record->fields->pid);
	}
	return cp_threads_process(record->threads, event->class->trace->host, cp_event_tid(event));
}

const char *cp_event_comm(const cp_event *event)
{
	const cp_event_record *record = event->record;

	if (record->fields->comm.scope != NOWHERE) {
		return cp_field_string(field_at(event, &record->fields->comm));
	}
	return cp_threads_name(record->threads, event->class->trace->host, cp_event_tid(event));
}

int64_t cp_field_integer(const cp_field *field, int64_t fallback)
{
	const bt_field *value = unwrap(field);
	bt_field_class_type type;

	if (!value) {
		return fallback;
	}
	type = bt_field_get_class_type(value);
	if (bt_field_class_type_is(type, BT_FIELD_CLASS_TYPE_SIGNED_INTEGER)) {
		return bt_field_integer_signed_get_value(value);
	}
	if (bt_field_class_type_is(type, BT_FIELD_CLASS_TYPE_UNSIGNED_INTEGER)) {
		return (int64_t)bt_field_integer_unsigned_get_value(value);
	}
	if (type == BT_FIELD_CLASS_TYPE_BIT_ARRAY) {
		return (int64_t)bt_field_bit_array_get_value_as_integer(value);
	}
	return type == BT_FIELD_CLASS_TYPE_BOOL ? bt_field_bool_get_value(value) : fallback;
}

double cp_field_number(const cp_field *field)
{
	const bt_field *value = unwrap(field);

	if (is_kind(value, BT_FIELD_CLASS_TYPE_UNSIGNED_INTEGER)) {
		return (double)bt_field_integer_unsigned_get_value(value);
	}
	if (is_kind(value, BT_FIELD_CLASS_TYPE_INTEGER) ||
	    is_kind(value, BT_FIELD_CLASS_TYPE_BOOL) ||
	    is_kind(value, BT_FIELD_CLASS_TYPE_BIT_ARRAY)) {
		return (double)cp_field_integer(field, 0);
	}
	if (is_kind(value, BT_FIELD_CLASS_TYPE_DOUBLE_PRECISION_REAL)) {
		return bt_field_real_double_precision_get_value(value);
	}
	if (is_kind(value, BT_FIELD_CLASS_TYPE_SINGLE_PRECISION_REAL)) {
		return bt_field_real_single_precision_get_value(value);
	}
	return NAN;
}

const char *cp_field_string(const cp_field *field)
{
	const bt_field *value = unwrap(field);

	if (!is_kind(value, BT_FIELD_CLASS_TYPE_STRING)) {
		return NULL;
	}
	/* For an empty string, Babeltrace 2.0.4 returns the text of an earlier event. */
	return bt_field_string_get_length(value) > 0 ? bt_field_string_get_value(value) : "";
}

const char *cp_field_label(const cp_field *field)
{
	const bt_field *value = unwrap(field);
	bt_field_class_enumeration_mapping_label_array labels = NULL;
	uint64_t count = 0;

	if (is_kind(value, BT_FIELD_CLASS_TYPE_UNSIGNED_ENUMERATION)) {
		bt_field_enumeration_unsigned_get_mapping_labels(value, &labels, &count);
	} else if (is_kind(value, BT_FIELD_CLASS_TYPE_SIGNED_ENUMERATION)) {
		bt_field_enumeration_signed_get_mapping_labels(value, &labels, &count);
	}
	return count > 0 ? labels[0] : NULL;
}

char *cp_field_to_text(const cp_field *field)
{
	const bt_field *value = unwrap(field);
	const char *text = cp_field_string(field) ? cp_field_string(field) : cp_field_label(field);
	const int64_t integer = cp_field_integer(field, 0);
	char buffer[G_ASCII_DTOSTR_BUF_SIZE];

	if (text || isnan(cp_field_number(field))) {
		return g_strdup(text);
	}
	if (!is_kind(value, BT_FIELD_CLASS_TYPE_INTEGER)) {
		return g_strdup(cp_format_number(cp_field_number(field), buffer));
	}
	if (bt_field_class_integer_get_preferred_display_base(bt_field_borrow_class_const(value)) ==
	    BT_FIELD_CLASS_INTEGER_PREFERRED_DISPLAY_BASE_HEXADECIMAL) {
		return g_strdup_printf("0x%" G_GINT64_MODIFIER "x", (uint64_t)integer);
	}
	if (is_kind(value, BT_FIELD_CLASS_TYPE_UNSIGNED_INTEGER)) {
		return g_strdup_printf("%" G_GUINT64_FORMAT, (uint64_t)integer);
	}
	return g_strdup_printf("%" G_GINT64_FORMAT, integer);
}

size_t cp_field_length(const cp_field *field)
{
	const bt_field *value = unwrap(field);

	if (is_kind(value, BT_FIELD_CLASS_TYPE_STRUCTURE)) {
		return bt_field_class_structure_get_member_count(
			bt_field_borrow_class_const(value));
	}
	return is_kind(value, BT_FIELD_CLASS_TYPE_ARRAY) ? bt_field_array_get_length(value) : 0;
}

const cp_field *cp_field_element(const cp_field *field, size_t index)
{
	const bt_field *value = unwrap(field);

	if (index >= cp_field_length(field)) {
		return NULL;
	}
	return wrap(is_kind(value, BT_FIELD_CLASS_TYPE_STRUCTURE)
			    ? bt_field_structure_borrow_member_field_by_index_const(value, index)
			    : bt_field_array_borrow_element_field_by_index_const(value, index));
}

const cp_field *cp_field_member(const cp_field *field, const char *name)
{
	if (!is_kind(unwrap(field), BT_FIELD_CLASS_TYPE_STRUCTURE)) {
		return NULL;
	}
	return wrap(bt_field_structure_borrow_member_field_by_name_const(unwrap(field), name));
}

const char *cp_field_member_name(const cp_field *field, size_t index)
{
	const bt_field *value = unwrap(field);

	if (!is_kind(value, BT_FIELD_CLASS_TYPE_STRUCTURE) || index >= cp_field_length(field)) {
		return NULL;
	}
	return bt_field_class_structure_member_get_name(
		bt_field_class_structure_borrow_member_by_index_const(
			bt_field_borrow_class_const(value), index));
}
