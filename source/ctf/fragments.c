/* SPDX-License-Identifier: MIT */

/* The JSON fragments of CTF 2 metadata (CTF2-SPEC-2.0). */
#include <jansson.h>
#include <string.h>

#include "source/ctf/parsers.h"

/* The first failure is kept, and what is read after it means nothing. */
typedef struct {
	cp_ctf_metadata *metadata;
	GHashTable *aliases;
	GError *error;
} fragment_parser;

static const char *const scope_names[] = {
	[CP_CTF_PACKET_HEADER] = "packet-header",
	[CP_CTF_PACKET_CONTEXT] = "packet-context",
	[CP_CTF_EVENT_HEADER] = "event-record-header",
	[CP_CTF_COMMON_CONTEXT] = "event-record-common-context",
	[CP_CTF_SPECIFIC_CONTEXT] = "event-record-specific-context",
	[CP_CTF_PAYLOAD] = "event-record-payload",
	NULL,
};

static const char *const role_names[] = {
	[CP_CTF_MAGIC] = "packet-magic-number",
	[CP_CTF_STREAM_CLASS] = "data-stream-class-id",
	[CP_CTF_STREAM_ID] = "data-stream-id",
	[CP_CTF_PACKET_SIZE] = "packet-total-length",
	[CP_CTF_CONTENT_SIZE] = "packet-content-length",
	[CP_CTF_END_TIME] = "packet-end-default-clock-timestamp",
	[CP_CTF_LOST_EVENTS] = "discarded-event-record-counter-snapshot",
	[CP_CTF_SEQUENCE_NUMBER] = "packet-sequence-number",
	[CP_CTF_EVENT_CLASS] = "event-record-class-id",
	[CP_CTF_TIME] = "default-clock-timestamp",
	NULL,
};

/* Without a `value_type` they are no integers. */
static const struct {
	const char *name;
	cp_ctf_kind kind;
	cp_field_type value_type;
} field_classes[] = {
	{"fixed-length-unsigned-integer", CP_CTF_INTEGER, CP_FIELD_UNSIGNED},
	{"fixed-length-signed-integer", CP_CTF_INTEGER, CP_FIELD_SIGNED},
	{"fixed-length-boolean", CP_CTF_INTEGER, CP_FIELD_BITS},
	{"fixed-length-bit-array", CP_CTF_INTEGER, CP_FIELD_BITS},
	{"fixed-length-bit-map", CP_CTF_INTEGER, CP_FIELD_BITS},
	{"variable-length-unsigned-integer", CP_CTF_VARIABLE_INTEGER, CP_FIELD_UNSIGNED},
	{"variable-length-signed-integer", CP_CTF_VARIABLE_INTEGER, CP_FIELD_SIGNED},
	{"fixed-length-floating-point-number", CP_CTF_REAL, CP_FIELD_ABSENT},
	{"null-terminated-string", CP_CTF_STRING, CP_FIELD_ABSENT},
	{"static-length-string", CP_CTF_TEXT, CP_FIELD_ABSENT},
	{"dynamic-length-string", CP_CTF_TEXT, CP_FIELD_ABSENT},
	{"static-length-blob", CP_CTF_BLOB, CP_FIELD_ABSENT},
	{"dynamic-length-blob", CP_CTF_BLOB, CP_FIELD_ABSENT},
	{"static-length-array", CP_CTF_ARRAY, CP_FIELD_ABSENT},
	{"dynamic-length-array", CP_CTF_ARRAY, CP_FIELD_ABSENT},
	{"structure", CP_CTF_STRUCTURE, CP_FIELD_ABSENT},
	{"variant", CP_CTF_VARIANT, CP_FIELD_ABSENT},
	{"optional", CP_CTF_VARIANT, CP_FIELD_ABSENT},
};

static void refuse_property(fragment_parser *parser, const char *key)
{
	cp_ctf_refuse(&parser->error, "its metadata lacks a \"%s\" that is known here", key);
}

static gboolean has_text(const json_t *object, const char *key, const char *text)
{
	return g_strcmp0(json_string_value(json_object_get(object, key)), text) == 0;
}

static uint64_t number_or(fragment_parser *parser, const json_t *object, const char *key,
			  uint64_t fallback)
{
	const json_t *value = json_object_get(object, key);

	if (value && !json_is_integer(value)) {
		refuse_property(parser, key);
	}
	return value ? (uint64_t)json_integer_value(value) : fallback;
}

static uint32_t size_or(fragment_parser *parser, const json_t *object, const char *key,
			uint32_t fallback)
{
	const uint64_t size = number_or(parser, object, key, fallback);

	return MIN(size, G_MAXINT32);
}

/* NULL if it is no string. */
static const char *keep_string(const fragment_parser *parser, const json_t *value)
{
	return json_is_string(value) ? cp_ctf_keep_text(parser->metadata, json_string_value(value),
							json_string_length(value))
				     : NULL;
}

static size_t choose(fragment_parser *parser, const json_t *value, const char *key,
		     const char *const *choices)
{
	for (size_t index = 0; choices[index]; index++) {
		if (g_strcmp0(json_string_value(value), choices[index]) == 0) {
			return index;
		}
	}
	refuse_property(parser, key);
	return 0;
}

static const cp_ctf_location *read_location(fragment_parser *parser, const json_t *object,
					    const char *key)
{
	const json_t *origin = json_object_get(json_object_get(object, key), "origin");
	const json_t *path = json_object_get(json_object_get(object, key), "path");
	cp_ctf_location *location =
		CP_CTF_NEW(parser->metadata, cp_ctf_location, .count = json_array_size(path));

	location->origin = origin ? choose(parser, origin, "origin", scope_names) : CP_CTF_RELATIVE;
	location->names = cp_ctf_keep(parser->metadata, NULL, location->count * sizeof(char *));
	for (size_t index = 0; index < location->count; index++) {
		location->names[index] = keep_string(parser, json_array_get(path, index));
	}
	if (location->count == 0) {
		refuse_property(parser, key);
	}
	return location;
}

/* Adds a copy of `model` for each pair of bounds. */
static void add_ranges(fragment_parser *parser, GArray *ranges, const json_t *pairs,
		       cp_ctf_range model)
{
	for (size_t index = 0; index < json_array_size(pairs); index++) {
		const json_t *low = json_array_get(json_array_get(pairs, index), 0);
		const json_t *high = json_array_get(json_array_get(pairs, index), 1);

		if (!json_is_integer(low) || !json_is_integer(high)) {
			refuse_property(parser, "range");
		}
		model.low = (uint64_t)json_integer_value(low);
		model.high = (uint64_t)json_integer_value(high);
		g_array_append_val(ranges, model);
	}
}

static void keep_ranges(const fragment_parser *parser, cp_ctf_type *type, const GArray *ranges)
{
	type->range_count = ranges->len;
	type->ranges =
		cp_ctf_keep(parser->metadata, ranges->data, ranges->len * sizeof(cp_ctf_range));
}

static void read_meaning(fragment_parser *parser, cp_ctf_type *type, const json_t *object)
{
	g_autoptr(GArray) ranges = g_array_new(FALSE, FALSE, sizeof(cp_ctf_range));
	const json_t *roles = json_object_get(object, "roles");
	json_t *mappings = json_object_get(object, "mappings");
	const char *label;
	json_t *pairs;

	type->is_boolean = has_text(object, "type", "fixed-length-boolean");
	type->is_hexadecimal = number_or(parser, object, "preferred-display-base", 10) == 16;
	for (size_t index = 0; index < json_array_size(roles); index++) {
		type->roles |= CP_CTF_BIT(
			choose(parser, json_array_get(roles, index), "role", role_names));
	}
	json_object_foreach(mappings, label, pairs)
	{
		add_ranges(parser, ranges, pairs,
			   (cp_ctf_range){.label = cp_ctf_keep_text(parser->metadata, label,
								    strlen(label))});
	}
	keep_ranges(parser, type, ranges);
}

static void read_layout(fragment_parser *parser, cp_ctf_type *type, const json_t *object)
{
	static const char *const byte_orders[] = {"little-endian", "big-endian", NULL};
	static const char *const usual_bit_orders[] = {"first-to-last", "last-to-first"};
	const size_t order =
		choose(parser, json_object_get(object, "byte-order"), "byte-order", byte_orders);

	type->order = CP_CTF_LITTLE_ENDIAN + order;
	type->size = size_or(parser, object, "length", 0);
	type->alignment = size_or(parser, object, "alignment", 1);
	if (json_object_get(object, "bit-order") &&
	    !has_text(object, "bit-order", usual_bit_orders[order])) {
		refuse_property(parser, "bit-order");
	}
}

static cp_ctf_type *read_type(fragment_parser *parser, const json_t *object, size_t depth);

static void make_room(const fragment_parser *parser, cp_ctf_type *type, size_t count)
{
	type->count = count;
	type->members = cp_ctf_keep(parser->metadata, NULL, count * sizeof(void *));
	type->names = cp_ctf_keep(parser->metadata, NULL, count * sizeof(void *));
}

/* A structure's members or a variant's options. An optional field is its own one option. */
static void read_members(fragment_parser *parser, cp_ctf_type *type, const json_t *object,
			 size_t depth)
{
	const gboolean is_structure = type->kind == CP_CTF_STRUCTURE;
	const json_t *list = json_object_get(object, is_structure ? "member-classes" : "options");
	g_autoptr(GArray) ranges = g_array_new(FALSE, FALSE, sizeof(cp_ctf_range));

	type->is_optional = has_text(object, "type", "optional");
	type->alignment = is_structure ? size_or(parser, object, "minimum-alignment", 1) : 1;
	type->location =
		is_structure ? NULL : read_location(parser, object, "selector-field-location");
	make_room(parser, type, type->is_optional ? 1 : json_array_size(list));
	for (size_t index = 0; index < type->count; index++) {
		const json_t *member = type->is_optional ? object : json_array_get(list, index);

		type->names[index] = keep_string(parser, json_object_get(member, "name"));
		type->members[index] =
			read_type(parser, json_object_get(member, "field-class"), depth + 1);
		add_ranges(parser, ranges, json_object_get(member, "selector-field-ranges"),
			   (cp_ctf_range){.option = index});
		if (is_structure && !type->names[index]) {
			refuse_property(parser, "name");
		}
	}
	/* Then its selector is a boolean. */
	if (type->is_optional && ranges->len == 0) {
		g_array_append_vals(ranges, &(cp_ctf_range){.low = 1, .high = UINT64_MAX}, 1);
	}
	keep_ranges(parser, type, ranges);
}

static void read_sequence(fragment_parser *parser, cp_ctf_type *type, const json_t *object,
			  size_t depth)
{
	if (json_object_get(object, "length")) {
		type->length = number_or(parser, object, "length", 0);
	} else {
		type->location = read_location(parser, object, "length-field-location");
	}
	if (type->kind == CP_CTF_ARRAY) {
		type->alignment = size_or(parser, object, "minimum-alignment", 1);
		make_room(parser, type, 1);
		type->members[0] = read_type(parser, json_object_get(object, "element-field-class"),
					     depth + 1);
	}
}

static cp_ctf_type *read_type(fragment_parser *parser, const json_t *object, size_t depth)
{
	cp_ctf_type *type = json_is_string(object) ? g_hash_table_lookup(parser->aliases,
									 json_string_value(object))
						   : NULL;
	size_t index = 0;

	if (type) {
		return type;
	}
	type = CP_CTF_NEW(parser->metadata, cp_ctf_type, .alignment = 8);
	while (index < G_N_ELEMENTS(field_classes) &&
	       !has_text(object, "type", field_classes[index].name)) {
		index++;
	}
	if (index == G_N_ELEMENTS(field_classes) || depth > CP_CTF_MAX_DEPTH) {
		refuse_property(parser, "field-class");
		return type;
	}
	type->kind = field_classes[index].kind;
	type->value_type = field_classes[index].value_type;
	if (type->value_type != CP_FIELD_ABSENT) {
		read_meaning(parser, type, object);
	}
	if (json_object_get(object, "encoding") && !has_text(object, "encoding", "utf-8")) {
		refuse_property(parser, "encoding");
	}
	if (type->kind == CP_CTF_INTEGER || type->kind == CP_CTF_REAL) {
		read_layout(parser, type, object);
	} else if (type->kind == CP_CTF_STRUCTURE || type->kind == CP_CTF_VARIANT) {
		read_members(parser, type, object, depth);
	} else if (type->kind >= CP_CTF_TEXT) {
		read_sequence(parser, type, object, depth);
	}
	return type;
}

static cp_ctf_type *read_scope(fragment_parser *parser, const json_t *fragment, const char *key)
{
	const json_t *object = json_object_get(fragment, key);

	return object ? read_type(parser, object, 0) : NULL;
}

static void read_trace_class(fragment_parser *parser, const json_t *fragment)
{
	cp_ctf_metadata *metadata = parser->metadata;
	json_t *environment = json_object_get(fragment, "environment");
	const char *name;
	json_t *value;

	metadata->packet_header = read_scope(parser, fragment, "packet-header-field-class");
	json_object_foreach(environment, name, value)
	{
		if (json_is_string(value)) {
			g_hash_table_insert(metadata->texts,
					    (void *)cp_ctf_keep_text(metadata, name, strlen(name)),
					    (void *)keep_string(parser, value));
		}
	}
}

static void read_clock_class(fragment_parser *parser, const json_t *fragment)
{
	const json_t *offset = json_object_get(fragment, "offset-from-origin");
	cp_ctf_clock *clock = CP_CTF_NEW(parser->metadata, cp_ctf_clock, 0);

	clock->id = keep_string(parser, json_object_get(fragment, "id"));
	clock->name = keep_string(parser, json_object_get(fragment, "name"));
	clock->description = keep_string(parser, json_object_get(fragment, "description"));
	clock->frequency = number_or(parser, fragment, "frequency", 0);
	clock->offset_s = (int64_t)number_or(parser, offset, "seconds", 0);
	clock->offset_cycles = number_or(parser, offset, "cycles", 0);
	clock->counts_from_epoch = has_text(fragment, "origin", "unix-epoch");
	g_ptr_array_add(parser->metadata->clocks, clock);
}

static void read_stream_class(fragment_parser *parser, const json_t *fragment)
{
	cp_ctf_stream_class *class = cp_ctf_add_stream_class(parser->metadata);

	class->id = number_or(parser, fragment, "id", 0);
	class->clock_id = keep_string(parser, json_object_get(fragment, "default-clock-class-id"));
	class->packet_context = read_scope(parser, fragment, "packet-context-field-class");
	class->event_header = read_scope(parser, fragment, "event-record-header-field-class");
	class->event_context =
		read_scope(parser, fragment, "event-record-common-context-field-class");
}

static void read_event_class(fragment_parser *parser, const json_t *fragment)
{
	cp_ctf_event_class *class =
		CP_CTF_NEW(parser->metadata, cp_ctf_event_class, .names_stream_class = TRUE);

	class->id = number_or(parser, fragment, "id", 0);
	class->stream_class_id = number_or(parser, fragment, "data-stream-class-id", 0);
	class->name = keep_string(parser, json_object_get(fragment, "name"));
	class->context = read_scope(parser, fragment, "specific-context-field-class");
	class->payload = read_scope(parser, fragment, "payload-field-class");
	g_ptr_array_add(parser->metadata->events, class);
}

static void read_fragment(fragment_parser *parser, const json_t *fragment, gboolean is_first)
{
	if (is_first) {
		/* An extension may change the meaning of anything. */
		if (!has_text(fragment, "type", "preamble") ||
		    number_or(parser, fragment, "version", 0) != 2 ||
		    json_object_size(json_object_get(fragment, "extensions")) > 0) {
			refuse_property(parser, "preamble");
		}
	} else if (has_text(fragment, "type", "event-record-class")) {
		read_event_class(parser, fragment);
	} else if (has_text(fragment, "type", "data-stream-class")) {
		read_stream_class(parser, fragment);
	} else if (has_text(fragment, "type", "clock-class")) {
		read_clock_class(parser, fragment);
	} else if (has_text(fragment, "type", "trace-class")) {
		read_trace_class(parser, fragment);
	} else if (has_text(fragment, "type", "field-class-alias") &&
		   json_is_string(json_object_get(fragment, "name"))) {
		cp_ctf_type *type = read_type(parser, json_object_get(fragment, "field-class"), 0);

		g_hash_table_insert(parser->aliases,
				    (void *)keep_string(parser, json_object_get(fragment, "name")),
				    type);
	} else {
		refuse_property(parser, "type");
	}
}

/* Jansson stops at 2^63, so larger integers become the negative ones that have the same bits. */
static GString *wrap_large_integers(const char *text, const char *end)
{
	GString *wrapped = g_string_sized_new(end - text);
	gboolean is_quoted = FALSE;

	while (text < end) {
		const size_t digit_count = is_quoted ? 0 : strspn(text, "0123456789");
		const size_t length =
			digit_count ? digit_count : 1U + (*text == '\\' && text + 1 < end);
		const uint64_t number = digit_count ? g_ascii_strtoull(text, NULL, 10) : 0;

		is_quoted ^= *text == '"';
		if (number > INT64_MAX && wrapped->len > 0 &&
		    !strchr(".-", wrapped->str[wrapped->len - 1])) {
			g_string_append_printf(wrapped, "%" G_GINT64_FORMAT, (int64_t)number);
		} else {
			g_string_append_len(wrapped, text, (gssize)length);
		}
		text += length;
	}
	return wrapped;
}

/* Reads the next fragment, if there is one, and moves past it. */
static json_t *take_fragment(const char **place, const char *end, GError **error)
{
	const char *start = *place + strspn(*place, " \t\r\n\036");
	const char *separator = memchr(start, CP_CTF_SEPARATOR, end - start);
	json_error_t cause;
	json_t *fragment;

	*place = separator ? separator : end;
	if (start == end) {
		return NULL;
	}
	fragment = json_loadb(start, *place - start, 0, &cause);
	if (!fragment && json_error_code(&cause) == json_error_numeric_overflow) {
		g_autoptr(GString) wrapped = wrap_large_integers(start, *place);

		fragment = json_loadb(wrapped->str, wrapped->len, 0, &cause);
	}
	if (!fragment && !separator && cause.position >= end - start) {
		g_set_error_literal(error, CP_CTF_ERROR, CP_CTF_ERROR_CUT, "");
	} else if (!fragment) {
		cp_ctf_refuse(error, "its metadata is not JSON (%s)", cause.text);
	}
	return fragment;
}

gboolean cp_fragments_parse(cp_ctf_metadata *metadata, const char *text, size_t length,
			    GError **error)
{
	g_autoptr(GHashTable) aliases = g_hash_table_new(g_str_hash, g_str_equal);
	fragment_parser parser = {metadata, aliases, NULL};

	for (const char *place = text; !parser.error && place < text + length;) {
		const gboolean is_first = place == text;
		json_t *fragment = take_fragment(&place, text + length, &parser.error);

		if (fragment) {
			read_fragment(&parser, fragment, is_first);
			json_decref(fragment);
		}
	}
	if (parser.error) {
		g_propagate_error(error, parser.error);
		return FALSE;
	}
	return TRUE;
}

char *cp_fragments_identity(const char *text, size_t length)
{
	const char *place = text;
	GString *uuid = g_string_new(NULL);
	gboolean is_done = FALSE;
	json_t *fragment;

	while (!is_done && (fragment = take_fragment(&place, text + length, NULL))) {
		const json_t *bytes = json_object_get(fragment, "uuid");
		const char *uid = json_string_value(json_object_get(fragment, "uid"));

		for (size_t index = 0; index < json_array_size(bytes); index++) {
			g_string_append_printf(
				uuid, "%02x",
				(unsigned)json_integer_value(json_array_get(bytes, index)));
		}
		if (uid && has_text(fragment, "type", "trace-class")) {
			g_string_assign(uuid, uid);
		}
		is_done = has_text(fragment, "type", "trace-class") ||
			  has_text(fragment, "type", "data-stream-class");
		json_decref(fragment);
	}
	return g_string_free(uuid, uuid->len == 0);
}
