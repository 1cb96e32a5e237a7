/* SPDX-License-Identifier: MIT */

/* The blocks of CTF 1.8 metadata: trace, env, clock, stream and event. */
#include "source/ctf/parsers.h"
#include "source/ctf/tsdl-types.h"

/* Takes the value of `key` for the block's object, or leaves it if it is of no use. */
typedef void (*tsdl_setter)(cp_tsdl_parser *parser, void *object, const char *key);

static void set_scope(cp_tsdl_parser *parser, cp_ctf_type **scope)
{
	if (*scope) {
		cp_tokens_fail(&parser->tokens, "a new scope");
	}
	*scope = cp_tsdl_type(parser);
}

static void set_of_trace(cp_tsdl_parser *parser, void *object, const char *key)
{
	cp_ctf_metadata *metadata = object;

	if (g_str_equal(key, "byte_order=")) {
		metadata->order = cp_tsdl_order(&parser->tokens);
	} else if (g_str_equal(key, "major=")) {
		cp_tokens_choice(&parser->tokens, (const char *const[]){"1", NULL});
	} else if (g_str_equal(key, "minor=")) {
		cp_tokens_choice(&parser->tokens, (const char *const[]){"8", NULL});
	} else if (g_str_equal(key, "packet.header:=")) {
		set_scope(parser, &metadata->packet_header);
	}
}

static void set_of_environment(cp_tsdl_parser *parser, void *object, const char *key)
{
	cp_ctf_metadata *metadata = object;
	char *name = (char *)cp_ctf_keep_text(metadata, key, strlen(key) - 1);

	if (parser->tokens.kind == CP_TOKEN_QUOTED || parser->tokens.kind == CP_TOKEN_WORD) {
		g_hash_table_insert(metadata->texts, name, (void *)cp_tsdl_text(parser));
	} else if (parser->tokens.kind == CP_TOKEN_NUMBER) {
		g_hash_table_insert(
			metadata->numbers, name,
			CP_CTF_NEW(metadata, uint64_t, cp_tokens_number(&parser->tokens)));
	}
}

static void set_of_clock(cp_tsdl_parser *parser, void *object, const char *key)
{
	cp_tokens *tokens = &parser->tokens;
	cp_ctf_clock *clock = object;

	if (g_str_equal(key, "name=")) {
		clock->id = clock->name = cp_tsdl_text(parser);
	} else if (g_str_equal(key, "description=")) {
		clock->description = cp_tsdl_text(parser);
	} else if (g_str_equal(key, "offset_s=")) {
		clock->offset_s = (int64_t)cp_tokens_number(tokens);
	} else if (g_str_equal(key, "absolute=")) {
		clock->counts_from_epoch = cp_tokens_boolean(tokens);
	} else if (cp_tokens_is(tokens, "-")) {
		cp_tokens_fail(tokens, "a positive number");
	} else if (g_str_equal(key, "freq=")) {
		clock->frequency = cp_tokens_number(tokens);
	} else if (g_str_equal(key, "offset=")) {
		clock->offset_cycles = cp_tokens_number(tokens);
	}
}

static void set_of_stream(cp_tsdl_parser *parser, void *object, const char *key)
{
	cp_ctf_stream_class *class = object;

	if (g_str_equal(key, "id=")) {
		class->id = cp_tokens_number(&parser->tokens);
	} else if (g_str_equal(key, "packet.context:=")) {
		set_scope(parser, &class->packet_context);
	} else if (g_str_equal(key, "event.header:=")) {
		set_scope(parser, &class->event_header);
	} else if (g_str_equal(key, "event.context:=")) {
		set_scope(parser, &class->event_context);
	}
}

static void set_of_event(cp_tsdl_parser *parser, void *object, const char *key)
{
	cp_ctf_event_class *class = object;

	if (g_str_equal(key, "name=")) {
		class->name = cp_tsdl_text(parser);
	} else if (g_str_equal(key, "id=")) {
		class->id = cp_tokens_number(&parser->tokens);
	} else if (g_str_equal(key, "stream_id=")) {
		class->stream_class_id = cp_tokens_number(&parser->tokens);
		class->names_stream_class = TRUE;
	} else if (g_str_equal(key, "context:=")) {
		set_scope(parser, &class->context);
	} else if (g_str_equal(key, "fields:=")) {
		set_scope(parser, &class->payload);
	}
}

/* Takes a declaration that only names a type, if one comes next. */
static gboolean accept_declaration(cp_tsdl_parser *parser)
{
	cp_tokens *tokens = &parser->tokens;

	if (!cp_tokens_is(tokens, "struct") && !cp_tokens_is(tokens, "variant") &&
	    !cp_tokens_is(tokens, "enum")) {
		return cp_tsdl_accept_alias(parser);
	}
	cp_tsdl_type(parser);
	cp_tokens_expect(tokens, ";");
	return TRUE;
}

/* `set` may be NULL. Keys end with their operator. */
static void take_block(cp_tsdl_parser *parser, tsdl_setter set, void *object)
{
	g_autoptr(GString) key = g_string_new(NULL);
	cp_tokens *tokens = &parser->tokens;

	cp_tokens_expect(tokens, "{");
	cp_tsdl_enter(parser);
	while (cp_tokens_goes_on(tokens)) {
		const char *value;

		if (accept_declaration(parser)) {
			continue;
		}
		cp_tokens_text(tokens, key);
		g_string_append(key, cp_tokens_is(tokens, ":=") ? ":=" : "=");
		cp_tokens_expect(tokens, cp_tokens_is(tokens, ":=") ? ":=" : "=");
		value = tokens->start;
		if (set) {
			set(parser, object, key->str);
		}
		if (tokens->start == value && g_str_has_suffix(key->str, ":=")) {
			cp_tsdl_type(parser);
		} else if (tokens->start == value) {
			cp_tokens_skip_value(tokens);
		}
		cp_tokens_expect(tokens, ";");
	}
	cp_tsdl_leave(parser);
	cp_tokens_expect(tokens, ";");
}

static void *add_to(GPtrArray *list, void *object)
{
	g_ptr_array_add(list, object);
	return object;
}

static void take_statement(cp_tsdl_parser *parser)
{
	cp_ctf_metadata *metadata = parser->metadata;
	cp_tokens *tokens = &parser->tokens;

	if (cp_tokens_accept(tokens, "event")) {
		take_block(parser, set_of_event,
			   add_to(metadata->events, CP_CTF_NEW(metadata, cp_ctf_event_class, 0)));
	} else if (cp_tokens_accept(tokens, "stream")) {
		take_block(parser, set_of_stream, cp_ctf_add_stream_class(metadata));
	} else if (cp_tokens_accept(tokens, "clock")) {
		take_block(parser, set_of_clock,
			   add_to(metadata->clocks, CP_CTF_NEW(metadata, cp_ctf_clock,
							       .frequency = CP_CTF_NS_PER_S)));
	} else if (cp_tokens_accept(tokens, "trace")) {
		take_block(parser, set_of_trace, metadata);
	} else if (cp_tokens_accept(tokens, "env")) {
		take_block(parser, set_of_environment, metadata);
	} else if (cp_tokens_accept(tokens, "callsite")) {
		take_block(parser, NULL, NULL);
	} else if (!accept_declaration(parser)) {
		cp_tokens_fail(tokens, "a declaration");
	}
}

/* LTTng's clock counts from the epoch without saying so. */
static void complete_clocks(const cp_ctf_metadata *metadata)
{
	const char *tracer = g_hash_table_lookup(metadata->texts, "tracer_name");

	for (size_t index = 0; index < metadata->clocks->len; index++) {
		cp_ctf_clock *clock = metadata->clocks->pdata[index];

		clock->counts_from_epoch |= tracer && g_str_has_prefix(tracer, "lttng") &&
					    g_strcmp0(clock->name, "monotonic") == 0;
	}
}

gboolean cp_tsdl_parse(cp_ctf_metadata *metadata, const char *text, size_t length, GError **error)
{
	g_autoptr(GPtrArray) scopes = g_ptr_array_new();
	g_autoptr(GString) scratch = g_string_new(NULL);
	cp_tsdl_parser parser = {cp_tokens_start(text, length), metadata, scopes, 0, scratch};

	metadata->is_tsdl = TRUE;
	cp_tsdl_enter(&parser);
	while (parser.tokens.kind != CP_TOKEN_END) {
		take_statement(&parser);
	}
	cp_tsdl_leave(&parser);
	if (metadata->order == CP_CTF_ORDER_OF_TRACE) {
		cp_ctf_refuse(&parser.tokens.error, "its metadata gives no byte order");
	}
	if (parser.tokens.error) {
		g_propagate_error(error, parser.tokens.error);
		return FALSE;
	}
	if (metadata->stream_classes->len == 0 && metadata->events->len > 0) {
		cp_ctf_add_stream_class(metadata);
	}
	complete_clocks(metadata);
	return TRUE;
}

char *cp_tsdl_identity(const char *text, size_t length)
{
	cp_tokens tokens = cp_tokens_start(text, length);
	gboolean is_in_trace = FALSE;
	char *uuid = NULL;

	for (ptrdiff_t depth = 0; tokens.kind != CP_TOKEN_END && !uuid; cp_tokens_next(&tokens)) {
		if (depth == 0 && tokens.kind == CP_TOKEN_WORD) {
			is_in_trace = cp_tokens_is(&tokens, "trace");
		}
		if (depth == 1 && is_in_trace && cp_tokens_accept(&tokens, "uuid") &&
		    cp_tokens_accept(&tokens, "=") && tokens.kind == CP_TOKEN_QUOTED) {
			uuid = g_ascii_strdown(tokens.start + 1, (gssize)tokens.length - 2);
		}
		depth += cp_tokens_is(&tokens, "{") - cp_tokens_is(&tokens, "}");
	}
	g_clear_error(&tokens.error);
	return uuid;
}
