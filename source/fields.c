/* SPDX-License-Identifier: MIT */
#include "source/fields.h"

#include <event-parse.h>

static void clear_layout(void *layout)
{
	g_free((char *)((cp_field_layout *)layout)->class.name);
}

cp_event_type *cp_event_type_new(const char *name, size_t index)
{
	cp_event_type *type = g_new0(cp_event_type, 1);

	type->name = g_utf8_make_valid(name, -1);
	type->index = index;
	type->fields = g_array_new(FALSE, FALSE, sizeof(cp_field_layout));
	g_array_set_clear_func(type->fields, clear_layout);
	return type;
}

void cp_event_type_free(cp_event_type *type)
{
	if (type) {
		g_array_unref(type->fields);
		g_free(type->name);
		g_free(type);
	}
}

static gboolean has_field(const cp_event_type *type, const char *name)
{
	for (size_t index = 0; index < type->fields->len; index++) {
		if (g_str_equal(g_array_index(type->fields, cp_field_layout, index).class.name,
				name)) {
			return TRUE;
		}
	}
	return FALSE;
}

void cp_event_type_add(cp_event_type *type, const char *name, cp_field_layout layout)
{
	GString *distinct = g_string_new(name);

	while (has_field(type, distinct->str)) {
		g_string_append_c(distinct, '_');
	}
	layout.class.name = g_string_free(distinct, FALSE);
	g_array_append_val(type->fields, layout);
}

static gboolean is_integer_size(size_t size)
{
	return size == 1 || size == 2 || size == 4 || size == 8;
}

static gboolean holds_address(const struct tep_format_field *field)
{
	static const char *const names[] = {"ip",        "parent_ip", "__probe_ip",
					    "call_site", "caller",    "func",
					    "addr",      "address",   NULL};

	return (field->flags & TEP_FIELD_IS_POINTER) || g_strv_contains(names, field->name);
}

/* libtraceevent also takes `u8 address[4]` for a string, which would end it at the first zero. */
static gboolean holds_text(const struct tep_format_field *field)
{
	return strstr(field->type, "char") && !strstr(field->type, "unsigned") &&
	       !strchr(field->type, '*');
}

static cp_field_layout layout_of(const struct tep_format_field *field)
{
	cp_field_layout layout = {
		.area = CP_AREA_TRACEPOINT,
		.offset = field->offset,
		.size = field->size,
		.class.integer_size = field->size,
		.class.is_signed = (field->flags & TEP_FIELD_IS_SIGNED) != 0,
		.class.is_address = holds_address(field),
	};

	if (g_str_has_prefix(field->type, "__rel_loc")) {
		layout.place = CP_PLACE_RELATIVE;
	} else if (g_str_has_prefix(field->type, "__data_loc")) {
		layout.place = CP_PLACE_LOCATED;
	} else if (!(field->flags & TEP_FIELD_IS_ARRAY) && is_integer_size(layout.size)) {
		return layout;
	}
	/* Whatever else it is, such as a structure, its bytes can be shown. */
	layout.class.shape = holds_text(field) ? CP_SHAPE_STRING : CP_SHAPE_ARRAY;
	layout.class.integer_size =
		(field->flags & TEP_FIELD_IS_ARRAY) && is_integer_size(field->elementsize)
			? field->elementsize
			: 1;
	return layout;
}

void cp_event_type_add_tracepoint(cp_event_type *type, const struct tep_event *format)
{
	const struct tep_format_field *const lists[] = {format->format.common_fields,
							format->format.fields};

	for (size_t list = 0; list < G_N_ELEMENTS(lists); list++) {
		for (const struct tep_format_field *field = lists[list]; field;
		     field = field->next) {
			if (field->name && field->type && field->offset >= 0 && field->size >= 0) {
				cp_event_type_add(type, field->name, layout_of(field));
			}
		}
	}
}

static cp_bytes bytes_of(const cp_field_layout *field, const cp_bytes areas[CP_AREA_COUNT])
{
	const cp_bytes *area = &areas[field->area];
	size_t offset = field->offset;
	size_t size = field->size ? field->size : SIZE_MAX;
	cp_bytes bytes;

	if (field->place != CP_PLACE_INLINE) {
		/* Before Linux 2.6.32 the location had two bytes, and no length. */
		const size_t location_size = field->size == 2 ? 2 : 4;
		const uint64_t location = cp_bytes_peek(area, field->offset, location_size);

		size = location_size == 2 ? SIZE_MAX : location >> 16;
		offset = location & 0xffff;
		offset += field->place == CP_PLACE_RELATIVE ? field->offset + location_size : 0;
	}
	bytes = cp_bytes_from(area, offset);
	bytes.size = MIN(bytes.size, size);
	return bytes;
}

/* It writes in place: to copy a structure that was just put together stalls the processor. */
static void read_integer(const cp_field_layout *field, const cp_bytes *bytes, size_t offset,
			 cp_field *result)
{
	const uint64_t value = cp_bytes_peek(bytes, offset, field->class.integer_size);
	const uint64_t sign = (uint64_t)field->class.is_signed
			      << (8 * field->class.integer_size - 1);

	*result = (cp_field){
		.type = field->class.is_signed ? CP_FIELD_SIGNED : CP_FIELD_UNSIGNED,
		.is_hexadecimal = field->class.is_address,
		.integer = (int64_t)((value ^ sign) - sign),
	};
}

void cp_layout_read(const cp_field_layout *field, const cp_bytes areas[CP_AREA_COUNT],
		    cp_batch *batch, cp_field *value)
{
	cp_field *elements;
	cp_bytes bytes;
	size_t count;

	if (field->class.shape == CP_SHAPE_INTEGER) {
		read_integer(field, &areas[field->area], field->offset, value);
		return;
	}
	bytes = bytes_of(field, areas);
	if (field->class.shape == CP_SHAPE_STRING) {
		const char *text = bytes.size > 0 ? (const char *)bytes.data : "";

		*value = cp_batch_copy_string(batch, text, strnlen(text, bytes.size));
		return;
	}
	count = bytes.size / field->class.integer_size;
	elements = cp_batch_allocate(batch, count, sizeof(cp_field));
	*value = (cp_field){.type = CP_FIELD_ARRAY, .length = count, .elements = elements};
	for (size_t index = 0; index < count; index++) {
		read_integer(field, &bytes, index * field->class.integer_size, &elements[index]);
	}
}
