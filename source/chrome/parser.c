/* SPDX-License-Identifier: MIT */
#include "source/chrome/parser.h"

#include <math.h>
#include <string.h>
#include <yajl/yajl_parse.h>

#include "base/error.h"

#define MAX_DEPTH 128
#define USUAL_READ_BYTES (64 << 10)
/* yajl holds a whole string, and Chrome can put all of a system trace in one. */
#define MAX_STRING_MIB 256
/* Until the year 2096, and three years before 0: with any offset, the sum fits 63 bits. */
#define LATEST_NS 4000000000000000000
#define EARLIEST_NS (-100000000000000000)
#define BYTE_ORDER_MARK "\xef\xbb\xbf"

/* What an open object or array is. */
typedef enum {
	IN_NOTHING,
	IN_FILE,
	IN_EVENTS,
	IN_EVENT,
	IN_ID,
	IN_ARGUMENTS,
	/* An array among the arguments, or anything within it. */
	IN_LIST,
	IN_OTHER,
} place;

typedef struct {
	place place;
	/* In the arguments, how much of `path` names this object. */
	size_t path_length;
} level;

struct cp_chrome_parser {
	yajl_handle json;
	cp_chrome_visitor visit;
	void *data;
	GError *error;

	level levels[MAX_DEPTH + 1];
	size_t depth;
	GString *key;
	GString *path;
	GString *list;

	cp_chrome_event event;
	cp_chrome_argument arguments[CP_CHROME_MAX_ARGUMENTS];
	GStringChunk *texts;

	size_t event_count;
	uint64_t offset;
	/* The bytes since yajl last gave anything. */
	size_t silent_size;
	gboolean is_done;
	int64_t origin_ns;
};

gboolean cp_chrome_parse_microseconds(const char *text, int64_t *time_ns)
{
	char *end;
	const int64_t whole = g_ascii_strtoll(text, &end, 10);
	const gboolean has_exponent = strpbrk(text, "eE") != NULL;
	double rest_ns = 0;

	if (end == text || whole > LATEST_NS / 1000 || whole < EARLIEST_NS / 1000) {
		return FALSE;
	}
	if (has_exponent) {
		rest_ns = g_ascii_strtod(text, &end) * 1000;
	} else if (*end == '.') {
		rest_ns = g_ascii_strtod(end, &end) * (*text == '-' ? -1000 : 1000);
	}
	if (*end || !(rest_ns <= (double)LATEST_NS && rest_ns >= (double)EARLIEST_NS)) {
		return FALSE;
	}
	*time_ns = (has_exponent ? 0 : whole * 1000) + llround(rest_ns);
	return TRUE;
}

static place place_of(const cp_chrome_parser *parser)
{
	return parser->levels[parser->depth].place;
}

static gboolean key_is(const cp_chrome_parser *parser, const char *name)
{
	return *parser->key->str == *name && strcmp(parser->key->str, name) == 0;
}

/* A text is cut between two characters. */
static const char *keep(cp_chrome_parser *parser, const char *text, size_t length)
{
	size_t kept = MIN(length, CP_CHROME_MAX_TEXT);

	while (kept > 0 && kept < length && (text[kept] & 0xc0) == 0x80) {
		kept--;
	}
	return g_string_chunk_insert_len(parser->texts, text, (gssize)kept);
}

static void add_argument(cp_chrome_parser *parser, const char *text, size_t length,
			 gboolean is_number)
{
	if (parser->event.argument_count < CP_CHROME_MAX_ARGUMENTS) {
		parser->arguments[parser->event.argument_count++] = (cp_chrome_argument){
			keep(parser, parser->path->str, parser->path->len),
			keep(parser, text, length),
			is_number,
		};
	}
}

static void add_to_list(cp_chrome_parser *parser, const char *text, size_t length)
{
	GString *list = parser->list;

	if (list->len > CP_CHROME_MAX_TEXT) {
		return;
	}
	if (list->len > 0 && !strchr("[{:", list->str[list->len - 1])) {
		g_string_append_c(list, ',');
	}
	g_string_append_len(list, text, (gssize)MIN(length, CP_CHROME_MAX_TEXT));
}

static void set_member(cp_chrome_parser *parser, const char *text, size_t length)
{
	static const struct {
		const char *key;
		place place;
		cp_chrome_member member;
	} members[] = {
		{"ph", IN_EVENT, CP_CHROME_PHASE},     {"name", IN_EVENT, CP_CHROME_NAME},
		{"cat", IN_EVENT, CP_CHROME_CATEGORY}, {"ts", IN_EVENT, CP_CHROME_TIME},
		{"dur", IN_EVENT, CP_CHROME_DURATION}, {"pid", IN_EVENT, CP_CHROME_PID},
		{"tid", IN_EVENT, CP_CHROME_TID},      {"id", IN_EVENT, CP_CHROME_ID},
		{"local", IN_ID, CP_CHROME_ID},        {"global", IN_ID, CP_CHROME_GLOBAL_ID},
	};

	for (size_t index = 0; index < G_N_ELEMENTS(members); index++) {
		if (members[index].place == place_of(parser) &&
		    key_is(parser, members[index].key)) {
			parser->event.members[members[index].member] = keep(parser, text, length);
			return;
		}
	}
}

static void set_origin(cp_chrome_parser *parser, const char *text, size_t length)
{
	g_autofree char *number = g_strndup(text, length);

	if (key_is(parser, "beginningOfTime")) {
		cp_chrome_parse_microseconds(number, &parser->origin_ns);
	} else if (key_is(parser, "baseTimeNanoseconds")) {
		g_ascii_string_to_signed(number, 10, 0, LATEST_NS, &parser->origin_ns, NULL);
	}
}

static int take_value(cp_chrome_parser *parser, const char *text, size_t length, gboolean is_number)
{
	const place here = place_of(parser);

	parser->silent_size = 0;
	if (here == IN_EVENT || here == IN_ID) {
		set_member(parser, text, length);
	} else if (here == IN_ARGUMENTS) {
		add_argument(parser, text, length, is_number);
	} else if (here == IN_LIST) {
		add_to_list(parser, text, length);
	} else if (here == IN_FILE && is_number) {
		set_origin(parser, text, length);
	}
	return TRUE;
}

static int on_null(void *data)
{
	cp_chrome_parser *parser = data;

	parser->silent_size = 0;
	return place_of(parser) != IN_LIST || take_value(parser, "null", strlen("null"), FALSE);
}

static int on_boolean(void *parser, int value)
{
	const char *text = value ? "true" : "false";

	return take_value(parser, text, strlen(text), FALSE);
}

static int on_number(void *parser, const char *text, size_t length)
{
	return take_value(parser, text, length, TRUE);
}

static int on_string(void *parser, const unsigned char *text, size_t length)
{
	return take_value(parser, (const char *)text, length, FALSE);
}

static int on_key(void *data, const unsigned char *text, size_t length)
{
	cp_chrome_parser *parser = data;
	const level *here = &parser->levels[parser->depth];

	parser->silent_size = 0;
	g_string_truncate(parser->key, 0);
	g_string_append_len(parser->key, (const char *)text,
			    (gssize)MIN(length, CP_CHROME_MAX_TEXT));
	if (here->place == IN_ARGUMENTS) {
		g_string_truncate(parser->path, here->path_length);
		g_string_append(parser->path, here->path_length > 0 ? "_" : "");
		/* In a flag, a dot comes before a field's name. */
		g_string_append(parser->path, g_strdelimit(parser->key->str, ".", '_'));
	} else if (here->place == IN_LIST) {
		g_string_append_c(parser->key, ':');
		add_to_list(parser, parser->key->str, parser->key->len);
	}
	return TRUE;
}

static place place_within(const cp_chrome_parser *parser, gboolean is_array)
{
	switch (place_of(parser)) {
	case IN_NOTHING:
		return is_array ? IN_EVENTS : IN_FILE;
	case IN_FILE:
		return is_array && key_is(parser, "traceEvents") ? IN_EVENTS : IN_OTHER;
	case IN_EVENTS:
		return is_array ? IN_OTHER : IN_EVENT;
	case IN_EVENT:
		if (!is_array && key_is(parser, "args")) {
			return IN_ARGUMENTS;
		}
		return !is_array && key_is(parser, "id2") ? IN_ID : IN_OTHER;
	case IN_ARGUMENTS:
		return is_array ? IN_LIST : IN_ARGUMENTS;
	case IN_LIST:
		return IN_LIST;
	default:
		return IN_OTHER;
	}
}

static int open_level(cp_chrome_parser *parser, gboolean is_array)
{
	const place outer = place_of(parser);
	const place inner = place_within(parser, is_array);

	parser->silent_size = 0;
	if (parser->depth == MAX_DEPTH) {
		return cp_fail_input(&parser->error, "its JSON is nested more than %d deep",
				     MAX_DEPTH);
	}
	parser->levels[++parser->depth] =
		(level){inner, outer == IN_ARGUMENTS ? parser->path->len : 0};
	if (inner == IN_EVENT) {
		parser->event = (cp_chrome_event){.arguments = parser->arguments};
		g_string_chunk_clear(parser->texts);
	} else if (inner == IN_LIST) {
		g_string_truncate(parser->list, outer == IN_LIST ? parser->list->len : 0);
		add_to_list(parser, is_array ? "[" : "{", 1);
	}
	return TRUE;
}

static int close_level(cp_chrome_parser *parser, char bracket)
{
	const place inner = parser->levels[parser->depth--].place;

	parser->silent_size = 0;
	parser->is_done = parser->depth == 0;
	if (inner == IN_LIST && parser->list->len <= CP_CHROME_MAX_TEXT) {
		g_string_append_c(parser->list, bracket);
	}
	if (inner == IN_LIST && place_of(parser) == IN_ARGUMENTS) {
		add_argument(parser, parser->list->str, parser->list->len, FALSE);
	}
	parser->event_count += inner == IN_EVENT;
	if (inner == IN_EVENT && !parser->visit(&parser->event, parser->data, &parser->error)) {
		g_prefix_error(&parser->error, "event %zu ", parser->event_count);
		return FALSE;
	}
	return TRUE;
}

static int on_object(void *parser)
{
	return open_level(parser, FALSE);
}

static int on_object_end(void *parser)
{
	return close_level(parser, '}');
}

static int on_array(void *parser)
{
	return open_level(parser, TRUE);
}

static int on_array_end(void *parser)
{
	return close_level(parser, ']');
}

cp_chrome_parser *cp_chrome_parser_new(cp_chrome_visitor visit, void *data)
{
	static const yajl_callbacks callbacks = {
		.yajl_null = on_null,
		.yajl_boolean = on_boolean,
		.yajl_number = on_number,
		.yajl_string = on_string,
		.yajl_start_map = on_object,
		.yajl_map_key = on_key,
		.yajl_end_map = on_object_end,
		.yajl_start_array = on_array,
		.yajl_end_array = on_array_end,
	};
	cp_chrome_parser *parser = g_new0(cp_chrome_parser, 1);

	parser->json = yajl_alloc(&callbacks, NULL, parser);
	/* Writers copy the bytes of file names, whatever their encoding. */
	yajl_config(parser->json, yajl_dont_validate_strings, 1);
	parser->visit = visit;
	parser->data = data;
	parser->key = g_string_new(NULL);
	parser->path = g_string_new(NULL);
	parser->list = g_string_new(NULL);
	parser->texts = g_string_chunk_new(CP_CHROME_MAX_TEXT);
	return parser;
}

void cp_chrome_parser_free(cp_chrome_parser *parser)
{
	if (parser) {
		g_clear_pointer(&parser->json, yajl_free);
		g_clear_error(&parser->error);
		g_string_free(parser->key, TRUE);
		g_string_free(parser->path, TRUE);
		g_string_free(parser->list, TRUE);
		g_string_chunk_free(parser->texts);
		g_free(parser);
	}
}

size_t cp_chrome_parser_wanted_size(const cp_chrome_parser *parser)
{
	return MAX(USUAL_READ_BYTES, parser->silent_size / 2);
}

int64_t cp_chrome_parser_origin_ns(const cp_chrome_parser *parser)
{
	return parser->origin_ns;
}

/* The format lets a bare array lack its bracket, for programs that cannot finish their file. */
static gboolean check_end(const cp_chrome_parser *parser, GError **error)
{
	return parser->is_done || (parser->depth == 1 && place_of(parser) == IN_EVENTS) ||
	       cp_fail_input(error, "it ends too soon, after %zu events", parser->event_count);
}

static gboolean handle_refusal(cp_chrome_parser *parser, const guint8 *bytes, GError **error)
{
	const size_t used = yajl_get_bytes_consumed(parser->json);

	if (parser->error) {
		g_propagate_error(error, g_steal_pointer(&parser->error));
		return FALSE;
	}
	/* Many writers put a comma after the last event too. */
	if (place_of(parser) == IN_EVENTS && used > 0 && bytes[used - 1] == ']') {
		parser->is_done = TRUE;
		g_clear_pointer(&parser->json, yajl_free);
		return TRUE;
	}
	return cp_fail_input(error,
			     "it is not JSON at byte %" G_GUINT64_FORMAT ", after %zu events",
			     parser->offset + used, parser->event_count);
}

gboolean cp_chrome_parser_feed(cp_chrome_parser *parser, const guint8 *bytes, size_t size,
			       GError **error)
{
	const size_t mark_size = strlen(BYTE_ORDER_MARK);

	if (size == 0 || !parser->json) {
		return check_end(parser, error);
	}
	if (parser->offset == 0 && size >= mark_size &&
	    memcmp(bytes, BYTE_ORDER_MARK, mark_size) == 0) {
		parser->offset = mark_size;
		bytes += mark_size;
		size -= mark_size;
	}
	if (parser->silent_size > (size_t)MAX_STRING_MIB << 20) {
		return cp_fail_input(error, "it has a string of more than %d MiB", MAX_STRING_MIB);
	}
	parser->silent_size += size;
	if (yajl_parse(parser->json, bytes, size) != yajl_status_ok) {
		return handle_refusal(parser, bytes, error);
	}
	parser->offset += size;
	return TRUE;
}
