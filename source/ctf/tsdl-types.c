/* SPDX-License-Identifier: MIT */
#include "source/ctf/tsdl-types.h"

#define NEW_TYPE(parser, ...) CP_CTF_NEW((parser)->metadata, cp_ctf_type, __VA_ARGS__)

void cp_tsdl_enter(cp_tsdl_parser *parser)
{
	g_ptr_array_add(parser->scopes, NULL);
}

void cp_tsdl_leave(cp_tsdl_parser *parser)
{
	GHashTable *names = g_ptr_array_steal_index(parser->scopes, parser->scopes->len - 1);

	g_clear_pointer(&names, g_hash_table_unref);
}

static const char *keep_scratch(const cp_tsdl_parser *parser)
{
	return cp_ctf_keep_text(parser->metadata, parser->scratch->str, parser->scratch->len);
}

const char *cp_tsdl_text(cp_tsdl_parser *parser)
{
	cp_tokens_text(&parser->tokens, parser->scratch);
	return keep_scratch(parser);
}

/* `name` may be NULL. */
static cp_ctf_type *define(cp_tsdl_parser *parser, const char *name, cp_ctf_type *type)
{
	void **names = &parser->scopes->pdata[parser->scopes->len - 1];

	if (name) {
		*names = *names ? *names : g_hash_table_new(g_str_hash, g_str_equal);
		if (!g_hash_table_insert(*names, (void *)name, type)) {
			cp_tokens_fail(&parser->tokens, "a new name for its type");
		}
	}
	return type;
}

static cp_ctf_type *look_up(cp_tsdl_parser *parser, const char *name)
{
	for (size_t index = parser->scopes->len; name && index-- > 0;) {
		GHashTable *names = parser->scopes->pdata[index];
		cp_ctf_type *type = names ? g_hash_table_lookup(names, name) : NULL;

		if (type) {
			return type;
		}
	}
	cp_tokens_fail(&parser->tokens, "a known type");
	return NEW_TYPE(parser, .kind = CP_CTF_STRUCTURE);
}

static void take_word(cp_tsdl_parser *parser)
{
	cp_tokens *tokens = &parser->tokens;

	if (tokens->kind != CP_TOKEN_WORD) {
		cp_tokens_fail(tokens, "a name");
	}
	g_string_append_len(parser->scratch, tokens->start, (gssize)tokens->length);
	cp_tokens_next(tokens);
}

static const char *take_name(cp_tsdl_parser *parser, const char *prefix)
{
	g_string_assign(parser->scratch, prefix);
	take_word(parser);
	return keep_scratch(parser);
}

/* The name after `struct`, `variant` or `enum`, or NULL. */
static const char *take_tag(cp_tsdl_parser *parser, const char *prefix)
{
	return parser->tokens.kind == CP_TOKEN_WORD ? take_name(parser, prefix) : NULL;
}

static gboolean is_word_of_c(const cp_tokens *tokens)
{
	static const char *const words[] = {"char",   "short",  "int",      "long", "float",
					    "double", "signed", "unsigned", "void", "_Bool"};

	for (size_t index = 0; index < G_N_ELEMENTS(words); index++) {
		if (cp_tokens_is(tokens, words[index])) {
			return TRUE;
		}
	}
	return FALSE;
}

/* Leaves one name in the scratch text, or several words such as "unsigned long". */
static void take_alias(cp_tsdl_parser *parser)
{
	const gboolean may_go_on = is_word_of_c(&parser->tokens);

	g_string_truncate(parser->scratch, 0);
	take_word(parser);
	while (may_go_on && is_word_of_c(&parser->tokens)) {
		g_string_append_c(parser->scratch, ' ');
		take_word(parser);
	}
}

cp_ctf_order cp_tsdl_order(cp_tokens *tokens)
{
	static const char *const words[] = {"native", "le", "be", "network", NULL};
	const size_t choice = cp_tokens_choice(tokens, words);

	return MIN(choice, CP_CTF_BIG_ENDIAN);
}

static uint32_t take_size(cp_tokens *tokens)
{
	const uint64_t size = cp_tokens_number(tokens);

	if (size == 0 || size > G_MAXINT32) {
		cp_tokens_fail(tokens, "a usable size");
	}
	return size;
}

static gboolean accept_attribute(cp_tokens *tokens, const char *name)
{
	if (!cp_tokens_accept(tokens, name)) {
		return FALSE;
	}
	cp_tokens_expect(tokens, "=");
	return TRUE;
}

static const char *take_mapped_clock(cp_tsdl_parser *parser)
{
	const char *name;

	cp_tokens_expect(&parser->tokens, "clock");
	cp_tokens_expect(&parser->tokens, ".");
	name = take_name(parser, "");
	cp_tokens_expect(&parser->tokens, ".");
	cp_tokens_expect(&parser->tokens, "value");
	return name;
}

/* Integers, reals and strings take the same kind of list. */
static void take_attribute(cp_tsdl_parser *parser, cp_ctf_type *type, uint32_t *exponent_size)
{
	enum {
		HEXADECIMAL_COUNT = 6
	};
	static const char *const bases[] = {
		"16", "hexadecimal", "hex", "x",     "X",   "p", "10", "decimal", "dec", "d",
		"i",  "u",           "8",   "octal", "oct", "o", "2",  "binary",  "b",   NULL};
	static const char *const encodings[] = {"none",  "UTF8",  "utf8",  "UTF-8",
						"utf-8", "ASCII", "ascii", NULL};
	cp_tokens *tokens = &parser->tokens;

	if (accept_attribute(tokens, "size") || accept_attribute(tokens, "mant_dig")) {
		type->size = take_size(tokens);
	} else if (accept_attribute(tokens, "align")) {
		type->alignment = take_size(tokens);
	} else if (accept_attribute(tokens, "signed")) {
		type->value_type = cp_tokens_boolean(tokens) ? CP_FIELD_SIGNED : CP_FIELD_UNSIGNED;
	} else if (accept_attribute(tokens, "encoding")) {
		type->is_character = cp_tokens_choice(tokens, encodings) > 0;
	} else if (accept_attribute(tokens, "base")) {
		type->is_hexadecimal = cp_tokens_choice(tokens, bases) < HEXADECIMAL_COUNT;
	} else if (accept_attribute(tokens, "byte_order")) {
		type->order = cp_tsdl_order(tokens);
	} else if (accept_attribute(tokens, "map")) {
		type->clock = take_mapped_clock(parser);
	} else if (accept_attribute(tokens, "exp_dig")) {
		*exponent_size = take_size(tokens);
	} else {
		/* The format tells readers to pass over attributes that they do not know. */
		cp_tokens_skip_value(tokens);
	}
	cp_tokens_expect(tokens, ";");
}

static cp_ctf_type *take_basic(cp_tsdl_parser *parser, cp_ctf_kind kind)
{
	cp_ctf_type *type = NEW_TYPE(parser, .kind = kind, .value_type = CP_FIELD_UNSIGNED);
	uint32_t exponent_size = 0;

	if (kind != CP_CTF_STRING || cp_tokens_is(&parser->tokens, "{")) {
		cp_tokens_expect(&parser->tokens, "{");
		while (cp_tokens_goes_on(&parser->tokens)) {
			take_attribute(parser, type, &exponent_size);
		}
	}
	if (kind == CP_CTF_REAL && !(exponent_size == 8 && type->size == 24) &&
	    !(exponent_size == 11 && type->size == 53)) {
		cp_tokens_fail(&parser->tokens, "the sizes of a float or a double");
	}
	type->size += kind == CP_CTF_REAL ? exponent_size : 0;
	if (!type->alignment || kind == CP_CTF_STRING) {
		type->alignment = type->size % 8 == 0 || kind == CP_CTF_STRING ? 8 : 1;
	}
	return type;
}

static const cp_ctf_location *take_location(cp_tsdl_parser *parser)
{
	static const char *const prefixes[] = {
		[CP_CTF_PACKET_HEADER] = "trace.packet.header.",
		[CP_CTF_PACKET_CONTEXT] = "stream.packet.context.",
		[CP_CTF_EVENT_HEADER] = "stream.event.header.",
		[CP_CTF_COMMON_CONTEXT] = "stream.event.context.",
		[CP_CTF_SPECIFIC_CONTEXT] = "event.context.",
		[CP_CTF_PAYLOAD] = "event.fields.",
		[CP_CTF_ENVIRONMENT] = "env.",
	};
	char *path = (char *)cp_tsdl_text(parser);
	cp_ctf_location *location =
		CP_CTF_NEW(parser->metadata, cp_ctf_location, .origin = CP_CTF_RELATIVE);
	const char *names[CP_CTF_MAX_DEPTH];

	for (size_t scope = 0; scope < G_N_ELEMENTS(prefixes); scope++) {
		if (prefixes[scope] && g_str_has_prefix(path, prefixes[scope])) {
			location->origin = scope;
			path += strlen(prefixes[scope]);
			break;
		}
	}
	while (path && location->count < CP_CTF_MAX_DEPTH) {
		names[location->count++] = strsep(&path, ".");
	}
	if (path) {
		cp_tokens_fail(&parser->tokens, "a shorter path");
	}
	location->names = cp_ctf_keep(parser->metadata, names, location->count * sizeof(*names));
	return location;
}

/* Any lengths in brackets. As in C, the first is that of the outermost array. */
static cp_ctf_type *take_dimensions(cp_tsdl_parser *parser, cp_ctf_type *element)
{
	cp_ctf_type *outermost = element;
	cp_ctf_type **place = &outermost;

	while (cp_tokens_accept(&parser->tokens, "[")) {
		cp_ctf_type *array =
			NEW_TYPE(parser, .kind = CP_CTF_ARRAY, .alignment = 1, .count = 1);

		if (parser->tokens.kind == CP_TOKEN_NUMBER) {
			array->length = cp_tokens_number(&parser->tokens);
		} else {
			array->location = take_location(parser);
		}
		cp_tokens_expect(&parser->tokens, "]");
		array->members = cp_ctf_keep(parser->metadata, &element, sizeof(void *));
		*place = array;
		place = array->members;
	}
	return outermost;
}

static void take_members(cp_tsdl_parser *parser, cp_ctf_type *compound)
{
	g_autoptr(GPtrArray) names = g_ptr_array_new();
	g_autoptr(GPtrArray) members = g_ptr_array_new();
	cp_tokens *tokens = &parser->tokens;

	cp_tsdl_enter(parser);
	while (cp_tokens_goes_on(tokens)) {
		cp_ctf_type *type = cp_tsdl_accept_alias(parser) ? NULL : cp_tsdl_type(parser);

		if (!type || cp_tokens_accept(tokens, ";")) {
			continue;
		}
		do {
			g_ptr_array_add(names, (void *)take_name(parser, ""));
			g_ptr_array_add(members, take_dimensions(parser, type));
		} while (cp_tokens_accept(tokens, ","));
		cp_tokens_expect(tokens, ";");
	}
	cp_tsdl_leave(parser);
	compound->count = names->len;
	compound->names = cp_ctf_keep(parser->metadata, names->pdata, names->len * sizeof(void *));
	compound->members =
		cp_ctf_keep(parser->metadata, members->pdata, names->len * sizeof(void *));
}

static cp_ctf_type *take_structure(cp_tsdl_parser *parser)
{
	const char *name = take_tag(parser, "struct ");
	cp_ctf_type *type;

	if (!cp_tokens_accept(&parser->tokens, "{")) {
		return look_up(parser, name);
	}
	type = NEW_TYPE(parser, .kind = CP_CTF_STRUCTURE, .alignment = 1);
	take_members(parser, type);
	if (cp_tokens_accept(&parser->tokens, "align")) {
		cp_tokens_expect(&parser->tokens, "(");
		type->alignment = take_size(&parser->tokens);
		cp_tokens_expect(&parser->tokens, ")");
	}
	return define(parser, name, type);
}

static cp_ctf_type *take_variant(cp_tsdl_parser *parser)
{
	const char *name = take_tag(parser, "variant ");
	cp_ctf_type *type = NEW_TYPE(parser, .kind = CP_CTF_VARIANT, .alignment = 1);
	const cp_ctf_location *selector = NULL;

	if (cp_tokens_accept(&parser->tokens, "<")) {
		selector = take_location(parser);
		cp_tokens_expect(&parser->tokens, ">");
	}
	if (cp_tokens_accept(&parser->tokens, "{")) {
		take_members(parser, type);
		define(parser, name, type);
	} else {
		*type = *look_up(parser, name);
	}
	type->location = selector;
	return type;
}

static int compare_first_places(const void *left, const void *right, void *places)
{
	return GPOINTER_TO_INT(g_hash_table_lookup(places, ((const cp_ctf_range *)left)->label)) -
	       GPOINTER_TO_INT(g_hash_table_lookup(places, ((const cp_ctf_range *)right)->label));
}

/* Where ranges overlap, Babeltrace gives the label that was named first. */
static void gather_labels(GArray *ranges)
{
	g_autoptr(GHashTable) places = g_hash_table_new(g_str_hash, g_str_equal);

	for (guint index = ranges->len; index-- > 0;) {
		g_hash_table_insert(places,
				    (void *)g_array_index(ranges, cp_ctf_range, index).label,
				    GINT_TO_POINTER(index));
	}
	if (g_hash_table_size(places) < ranges->len) {
		g_array_sort_with_data(ranges, compare_first_places, places);
	}
}

static void take_labels(cp_tsdl_parser *parser, cp_ctf_type *type)
{
	g_autoptr(GArray) ranges = g_array_new(FALSE, FALSE, sizeof(cp_ctf_range));
	cp_tokens *tokens = &parser->tokens;
	cp_ctf_range range = {.high = UINT64_MAX};

	while (cp_tokens_goes_on(tokens)) {
		range.label = cp_tsdl_text(parser);
		range.low =
			cp_tokens_accept(tokens, "=") ? cp_tokens_number(tokens) : range.high + 1;
		range.high = cp_tokens_accept(tokens, "...") ? cp_tokens_number(tokens) : range.low;
		g_array_append_val(ranges, range);
		if (!cp_tokens_is(tokens, "}")) {
			cp_tokens_expect(tokens, ",");
		}
	}
	gather_labels(ranges);
	type->range_count = ranges->len;
	type->ranges = cp_ctf_keep(parser->metadata, ranges->data, ranges->len * sizeof(range));
}

static cp_ctf_type *take_enumeration(cp_tsdl_parser *parser)
{
	const char *name = take_tag(parser, "enum ");
	cp_tokens *tokens = &parser->tokens;
	cp_ctf_type *type;

	if (!cp_tokens_is(tokens, ":") && !cp_tokens_is(tokens, "{")) {
		return look_up(parser, name);
	}
	type = cp_tokens_accept(tokens, ":") ? cp_tsdl_type(parser) : look_up(parser, "int");
	type = cp_ctf_keep(parser->metadata, type, sizeof(*type));
	if (type->kind != CP_CTF_INTEGER) {
		cp_tokens_fail(tokens, "an integer");
	}
	cp_tokens_expect(tokens, "{");
	take_labels(parser, type);
	return define(parser, name, type);
}

cp_ctf_type *cp_tsdl_type(cp_tsdl_parser *parser)
{
	cp_tokens *tokens = &parser->tokens;
	cp_ctf_type *type;

	if (++parser->depth > CP_CTF_MAX_DEPTH) {
		cp_tokens_fail(tokens, "an end to its nested types");
	}
	if (cp_tokens_accept(tokens, "integer")) {
		type = take_basic(parser, CP_CTF_INTEGER);
	} else if (cp_tokens_accept(tokens, "floating_point")) {
		type = take_basic(parser, CP_CTF_REAL);
	} else if (cp_tokens_accept(tokens, "string")) {
		type = take_basic(parser, CP_CTF_STRING);
	} else if (cp_tokens_accept(tokens, "struct")) {
		type = take_structure(parser);
	} else if (cp_tokens_accept(tokens, "variant")) {
		type = take_variant(parser);
	} else if (cp_tokens_accept(tokens, "enum")) {
		type = take_enumeration(parser);
	} else {
		take_alias(parser);
		type = look_up(parser, parser->scratch->str);
	}
	parser->depth--;
	return type;
}

gboolean cp_tsdl_accept_alias(cp_tsdl_parser *parser)
{
	cp_tokens *tokens = &parser->tokens;
	cp_ctf_type *type;

	if (cp_tokens_accept(tokens, "typealias")) {
		type = take_dimensions(parser, cp_tsdl_type(parser));
		cp_tokens_expect(tokens, ":=");
		take_alias(parser);
		define(parser, keep_scratch(parser), type);
	} else if (cp_tokens_accept(tokens, "typedef")) {
		type = cp_tsdl_type(parser);
		do {
			const char *name = take_name(parser, "");

			define(parser, name, take_dimensions(parser, type));
		} while (cp_tokens_accept(tokens, ","));
	} else {
		return FALSE;
	}
	cp_tokens_expect(tokens, ";");
	return TRUE;
}
