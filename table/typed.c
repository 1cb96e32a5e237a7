/* SPDX-License-Identifier: MIT */
#include "table/typed.h"

#include <string.h>

#include "table/decode.h"

#define BLANKS " \t"
#define NO_BREAK_SPACE "\u00a0"

GStrv cp_typed_lines(const char *path, cp_warnings *warnings, GError **error)
{
	g_autofree char *text = cp_read_text_file(path, warnings, error);
	char *end = text;
	GStrv lines;

	if (!text) {
		return NULL;
	}
	for (const char *cursor = text; *cursor; cursor++) {
		if (g_str_has_prefix(cursor, NO_BREAK_SPACE)) {
			cursor += strlen(NO_BREAK_SPACE) - 1;
			*end++ = ' ';
		} else if (cursor[0] != '\r' || cursor[1] != '\n') {
			*end++ = *cursor;
		}
	}
	*end = '\0';
	lines = g_strsplit_set(text, "\r\n", -1);
	for (GStrv line = lines; *line; line++) {
		g_strstrip(*line);
		if (**line == '#' || **line == ';') {
			**line = '\0';
		}
	}
	return lines;
}

/* The length of a value in quotes, with them; 0 if none starts here. */
static size_t quoted_length(const char *text)
{
	size_t length = 1;

	if (*text != '"') {
		return 0;
	}
	while (text[length] && text[length] != '"') {
		length += text[length] == '\\' && text[length + 1] ? 2 : 1;
	}
	return length + (text[length] != '\0');
}

char *cp_typed_uncomment(char *line)
{
	/* Before the first pair, a # is part of a query's name. */
	for (char *cursor = line + strcspn(line, "="); *cursor; cursor++) {
		if (*cursor == '#' && g_ascii_isspace(cursor[-1])) {
			*cursor = '\0';
			break;
		}
		if (*cursor == '=') {
			const size_t gap = strspn(cursor + 1, BLANKS);
			const size_t length = quoted_length(cursor + 1 + gap);

			cursor += length > 0 ? gap + length : 0;
		}
	}
	return g_strchomp(line);
}

/* Whether a word is followed by `=`, and so is the name of a pair. */
static gboolean is_name(const char *word)
{
	const char *end = word + strcspn(word, "=\n" BLANKS);

	return *word != '"' && end[strspn(end, BLANKS)] == '=';
}

cp_config *cp_typed_pairs(const char *text, GError **error)
{
	g_autoptr(GString) closed = g_string_new(NULL);

	while (*text) {
		const size_t name_length = strcspn(text, "=\n" BLANKS);
		const char *sign = text + name_length + strspn(text + name_length, BLANKS);
		const char *value;
		size_t length;

		if (name_length == 0 || *sign != '=') {
			length = name_length > 0 ? name_length : MAX(strspn(text, BLANKS), 1);
			g_string_append_len(closed, text, (gssize)length);
			text += length;
			continue;
		}
		value = sign + 1 + strspn(sign + 1, BLANKS);
		/* In `a= b=2` the first value is empty, but in `flags = -Dx=2` it is not. */
		if (sign == text + name_length && is_name(value)) {
			value = sign + 1;
		}
		length = quoted_length(value);
		length += strcspn(value + length, "\n" BLANKS);
		g_string_append_len(closed, text, (gssize)name_length);
		g_string_append_c(closed, '=');
		g_string_append_len(closed, value, (gssize)length);
		text = value + length;
	}
	return cp_config_parse(closed->str, error);
}
