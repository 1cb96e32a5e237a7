/* SPDX-License-Identifier: MIT */
#include "source/babeltrace/fields.h"

static const bt_field *borrow_packet_context(const bt_event *event)
{
	return bt_packet_borrow_context_field_const(bt_event_borrow_packet_const(event));
}

static cp_shape shape_of(bt_field_class_type type)
{
	if (bt_field_class_type_is(type, BT_FIELD_CLASS_TYPE_VARIANT) ||
	    bt_field_class_type_is(type, BT_FIELD_CLASS_TYPE_OPTION)) {
		return CP_SHAPE_VARIANT;
	}
	if (bt_field_class_type_is(type, BT_FIELD_CLASS_TYPE_INTEGER)) {
		return CP_SHAPE_INTEGER;
	}
	if (bt_field_class_type_is(type, BT_FIELD_CLASS_TYPE_ARRAY)) {
		return CP_SHAPE_ARRAY;
	}
	return type == BT_FIELD_CLASS_TYPE_STRING ? CP_SHAPE_STRING : CP_SHAPE_OTHER;
}

static void add_fields(cp_event_class *class, GArray *places, cp_field_scope scope,
		       const bt_field_class *structure,
		       const bt_field *(*borrow_scope)(const bt_event *event))
{
	const uint64_t count = structure ? bt_field_class_structure_get_member_count(structure) : 0;

	for (uint64_t position = 0; position < count; position++) {
		const bt_field_class_structure_member *member =
			bt_field_class_structure_borrow_member_by_index_const(structure, position);
		const bt_field_class_type type = bt_field_class_get_type(
			bt_field_class_structure_member_borrow_field_class_const(member));
		const cp_message_field place = {borrow_scope, position, type, FALSE};
		const char *name = bt_field_class_structure_member_get_name(member);

		g_array_append_val(places, place);
		cp_event_class_add_field(
			class,
			(cp_field_class){.name = name, .scope = scope, .shape = shape_of(type)});
	}
}

const char *cp_message_class_name(const bt_event_class *handle)
{
	const char *name = bt_event_class_get_name(handle);

	return name ? name : "unnamed";
}

cp_event_class *cp_message_class_new(const bt_event_class *handle, cp_trace *trace, GArray *places)
{
	const bt_stream_class *stream = bt_event_class_borrow_stream_class_const(handle);
	cp_event_class *class = cp_event_class_new(cp_message_class_name(handle), trace);

	add_fields(class, places, CP_IN_PAYLOAD,
		   bt_event_class_borrow_payload_field_class_const(handle),
		   bt_event_borrow_payload_field_const);
	add_fields(class, places, CP_IN_CONTEXT,
		   bt_event_class_borrow_specific_context_field_class_const(handle),
		   bt_event_borrow_specific_context_field_const);
	add_fields(class, places, CP_IN_CONTEXT,
		   bt_stream_class_borrow_event_common_context_field_class_const(stream),
		   bt_event_borrow_common_context_field_const);
	add_fields(class, places, CP_IN_PACKET,
		   bt_stream_class_borrow_packet_context_field_class_const(stream),
		   borrow_packet_context);
	return class;
}

static void add_presentation(const bt_field *field, bt_field_class_type type, cp_field *value)
{
	bt_field_class_enumeration_mapping_label_array labels = NULL;
	uint64_t count = 0;

	if (type == BT_FIELD_CLASS_TYPE_UNSIGNED_ENUMERATION) {
		bt_field_enumeration_unsigned_get_mapping_labels(field, &labels, &count);
	} else if (type == BT_FIELD_CLASS_TYPE_SIGNED_ENUMERATION) {
		bt_field_enumeration_signed_get_mapping_labels(field, &labels, &count);
	}
	value->text = count > 0 ? labels[0] : NULL;
	value->is_hexadecimal = bt_field_class_integer_get_preferred_display_base(
					bt_field_borrow_class_const(field)) ==
				BT_FIELD_CLASS_INTEGER_PREFERRED_DISPLAY_BASE_HEXADECIMAL;
}

static void read_any(const bt_field *field, gboolean as_text, cp_batch *batch, cp_field *value);

static void read_structure(const bt_field *field, cp_batch *batch, cp_field *value)
{
	const bt_field_class *class = bt_field_borrow_class_const(field);
	const uint64_t count = bt_field_class_structure_get_member_count(class);
	cp_field *members = cp_batch_allocate(batch, count, sizeof(cp_field));
	const char **names = cp_batch_allocate(batch, count, sizeof(char *));

	*value = (cp_field){.type = CP_FIELD_STRUCTURE,
			    .length = count,
			    .elements = members,
			    .member_names = names};
	for (uint64_t index = 0; index < count; index++) {
		names[index] = bt_field_class_structure_member_get_name(
			bt_field_class_structure_borrow_member_by_index_const(class, index));
		read_any(bt_field_structure_borrow_member_field_by_index_const(field, index), FALSE,
			 batch, &members[index]);
	}
}

static void read_array(const bt_field *field, cp_batch *batch, cp_field *value)
{
	const uint64_t count = bt_field_array_get_length(field);
	cp_field *elements = cp_batch_allocate(batch, count, sizeof(cp_field));

	*value = (cp_field){.type = CP_FIELD_ARRAY, .length = count, .elements = elements};
	for (uint64_t index = 0; index < count; index++) {
		read_any(bt_field_array_borrow_element_field_by_index_const(field, index), FALSE,
			 batch, &elements[index]);
	}
}

static void read_typed(const bt_field *field, bt_field_class_type type, gboolean as_text,
		       cp_batch *batch, cp_field *value)
{
	*value = (cp_field){.type = CP_FIELD_ABSENT};
	if (bt_field_class_type_is(type, BT_FIELD_CLASS_TYPE_SIGNED_INTEGER)) {
		value->type = CP_FIELD_SIGNED;
		value->integer = bt_field_integer_signed_get_value(field);
	} else if (bt_field_class_type_is(type, BT_FIELD_CLASS_TYPE_UNSIGNED_INTEGER)) {
		value->type = CP_FIELD_UNSIGNED;
		value->integer = (int64_t)bt_field_integer_unsigned_get_value(field);
	} else if (type == BT_FIELD_CLASS_TYPE_STRING) {
		/* For an empty string, Babeltrace 2.0.4 has the text of an earlier event: go by
		 * length. */
		*value = cp_batch_copy_string(batch, bt_field_string_get_value(field),
					      bt_field_string_get_length(field));
	} else if (type == BT_FIELD_CLASS_TYPE_BOOL || type == BT_FIELD_CLASS_TYPE_BIT_ARRAY) {
		value->type = CP_FIELD_BITS;
		value->integer = type == BT_FIELD_CLASS_TYPE_BOOL
					 ? bt_field_bool_get_value(field)
					 : (int64_t)bt_field_bit_array_get_value_as_integer(field);
	} else if (bt_field_class_type_is(type, BT_FIELD_CLASS_TYPE_REAL)) {
		value->type = CP_FIELD_REAL;
		value->real = type == BT_FIELD_CLASS_TYPE_DOUBLE_PRECISION_REAL
				      ? bt_field_real_double_precision_get_value(field)
				      : bt_field_real_single_precision_get_value(field);
	} else if (bt_field_class_type_is(type, BT_FIELD_CLASS_TYPE_VARIANT)) {
		read_any(bt_field_variant_borrow_selected_option_field_const(field), as_text, batch,
			 value);
	} else if (bt_field_class_type_is(type, BT_FIELD_CLASS_TYPE_OPTION)) {
		read_any(bt_field_option_borrow_field_const(field), as_text, batch, value);
	} else if (type == BT_FIELD_CLASS_TYPE_STRUCTURE) {
		read_structure(field, batch, value);
	} else if (bt_field_class_type_is(type, BT_FIELD_CLASS_TYPE_ARRAY)) {
		read_array(field, batch, value);
	}
	if (as_text && bt_field_class_type_is(type, BT_FIELD_CLASS_TYPE_INTEGER)) {
		add_presentation(field, type, value);
	}
}

static void read_any(const bt_field *field, gboolean as_text, cp_batch *batch, cp_field *value)
{
	if (field) {
		read_typed(field, bt_field_get_class_type(field), as_text, batch, value);
	} else {
		*value = (cp_field){.type = CP_FIELD_ABSENT};
	}
}

void cp_message_field_read(const cp_message_field *place, const bt_event *event, cp_batch *batch,
			   cp_field *slot)
{
	const bt_field *field = bt_field_structure_borrow_member_field_by_index_const(
		place->borrow_scope(event), place->position);

	/* Most are ids of threads, which are spared the general way. */
	if (place->type == BT_FIELD_CLASS_TYPE_SIGNED_INTEGER && !place->is_wanted_as_text) {
		*slot = (cp_field){.type = CP_FIELD_SIGNED,
				   .integer = bt_field_integer_signed_get_value(field)};
	} else {
		read_typed(field, place->type, place->is_wanted_as_text, batch, slot);
	}
}

int32_t cp_packet_cpu(const bt_packet *packet, cp_batch *batch)
{
	const bt_field *context = bt_packet_borrow_context_field_const(packet);
	cp_field cpu;

	read_any(context ? bt_field_structure_borrow_member_field_by_name_const(context, "cpu_id")
			 : NULL,
		 FALSE, batch, &cpu);
	return (int32_t)cp_field_integer(&cpu, CP_UNKNOWN);
}
