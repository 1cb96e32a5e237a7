/* SPDX-License-Identifier: MIT */
#include "source/ctf/tokens.h"

#include <errno.h>

static void stop(cp_tokens *tokens)
{
	tokens->kind = CP_TOKEN_END;
	tokens->start = tokens->text_end;
	tokens->length = 0;
}

void cp_tokens_fail(cp_tokens *tokens, const char *expected)
{
	size_t line = 1;

	if (tokens->error) {
		return;
	}
	for (const char *place = tokens->text; place < tokens->start; place++) {
		line += *place == '\n';
	}
	if (tokens->kind != CP_TOKEN_SIGN && tokens->start + tokens->length == tokens->text_end) {
		tokens->error = g_error_new_literal(CP_CTF_ERROR, CP_CTF_ERROR_CUT, "");
	} else {
		cp_ctf_refuse(&tokens->error, "line %zu of its metadata lacks %s%s%s", line,
			      g_ascii_ispunct(*expected) ? "\"" : "", expected,
			      g_ascii_ispunct(*expected) ? "\"" : "");
	}
	stop(tokens);
}

/* NULL if a comment does not end. */
static const char *skip_blanks(const char *place)
{
	for (;;) {
		while (g_ascii_isspace(*place)) {
			place++;
		}
		if (place[0] != '/' || (place[1] != '*' && place[1] != '/')) {
			return place;
		}
		if (place[1] == '/') {
			place += strcspn(place, "\n");
		} else if ((place = strstr(place + 2, "*/"))) {
			place += 2;
		} else {
			return NULL;
		}
	}
}

static const char *end_of_quotation(const char *place)
{
	for (place++; *place != '"'; place += 1 + (place[0] == '\\' && place[1])) {
		if (!*place) {
			return NULL;
		}
	}
	return place + 1;
}

void cp_tokens_next(cp_tokens *tokens)
{
	const char *start = skip_blanks(tokens->start + tokens->length);
	const char *end = start;

	if (!start || start == tokens->text_end) {
		tokens->kind = CP_TOKEN_END;
	} else if (g_ascii_isalnum(*start) || *start == '_') {
		tokens->kind = g_ascii_isdigit(*start) ? CP_TOKEN_NUMBER : CP_TOKEN_WORD;
		while (g_ascii_isalnum(*end) || *end == '_') {
			end++;
		}
	} else if (*start == '"') {
		tokens->kind = CP_TOKEN_QUOTED;
		end = end_of_quotation(start);
	} else {
		tokens->kind = CP_TOKEN_SIGN;
		end += 1 + (start[0] == ':' && start[1] == '=') +
		       2 * (start[0] == '.' && start[1] == '.' && start[2] == '.');
	}
	if (!end) {
		stop(tokens);
		cp_tokens_fail(tokens, "an end");
		return;
	}
	tokens->start = start;
	tokens->length = end - start;
}

cp_tokens cp_tokens_start(const char *text, size_t length)
{
	cp_tokens tokens = {.text = text, .text_end = text + length, .start = text};

	cp_tokens_next(&tokens);
	return tokens;
}

uint64_t cp_tokens_number(cp_tokens *tokens)
{
	const gboolean is_negative = cp_tokens_accept(tokens, "-");
	char *end = NULL;
	uint64_t number;

	if (!is_negative) {
		cp_tokens_accept(tokens, "+");
	}
	errno = 0;
	number = tokens->kind == CP_TOKEN_NUMBER ? g_ascii_strtoull(tokens->start, &end, 0) : 0;
	if (!end || errno || end + strspn(end, "uUlL") != tokens->start + tokens->length) {
		cp_tokens_fail(tokens, "a number");
		return 0;
	}
	cp_tokens_next(tokens);
	return is_negative ? -number : number;
}

static void unquote(cp_tokens *tokens, GString *text)
{
	static const char escapes[] = "abfnrtv\\'\"?";
	static const char meanings[] = "\a\b\f\n\r\t\v\\'\"?";
	const char *end = tokens->start + tokens->length - 1;

	for (const char *place = tokens->start + 1; place < end; place++) {
		const char *escape = *place == '\\' ? strchr(escapes, place[1]) : NULL;

		if (*place == '\\' && !escape) {
			cp_tokens_fail(tokens, "a known escape");
			return;
		}
		g_string_append_c(text, escape ? meanings[escape - escapes] : *place);
		place += escape != NULL;
	}
	cp_tokens_next(tokens);
}

void cp_tokens_text(cp_tokens *tokens, GString *text)
{
	g_string_truncate(text, 0);
	if (tokens->kind == CP_TOKEN_QUOTED) {
		unquote(tokens, text);
		return;
	}
	while (tokens->kind == CP_TOKEN_WORD) {
		g_string_append_len(text, tokens->start, (gssize)tokens->length);
		cp_tokens_next(tokens);
		if (!cp_tokens_accept(tokens, ".")) {
			return;
		}
		g_string_append_c(text, '.');
	}
	cp_tokens_fail(tokens, "a name");
}

size_t cp_tokens_choice(cp_tokens *tokens, const char *const *choices)
{
	const size_t quotes = tokens->kind == CP_TOKEN_QUOTED;
	const size_t length = tokens->length - 2 * quotes;

	for (size_t index = 0; choices[index]; index++) {
		if (strncmp(choices[index], tokens->start + quotes, length) == 0 &&
		    strlen(choices[index]) == length) {
			cp_tokens_next(tokens);
			return index;
		}
	}
	cp_tokens_fail(tokens, "a known value");
	return 0;
}

gboolean cp_tokens_boolean(cp_tokens *tokens)
{
	static const char *const words[] = {"0", "1", "false", "true", "FALSE", "TRUE", NULL};

	return cp_tokens_choice(tokens, words) % 2 == 1;
}

void cp_tokens_skip_value(cp_tokens *tokens)
{
	while (tokens->kind != CP_TOKEN_END && !cp_tokens_is(tokens, ";") &&
	       !cp_tokens_is(tokens, "{") && !cp_tokens_is(tokens, "}")) {
		cp_tokens_next(tokens);
	}
}
