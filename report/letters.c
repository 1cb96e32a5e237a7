/* SPDX-License-Identifier: MIT */
#include "report/letters.h"

#include <locale.h>

/* One of these in a name would reverse the rest of its sentence, figures included. */
static gboolean changes_direction(gunichar character)
{
	return (character >= 0x202a && character <= 0x202e) ||
	       (character >= 0x2066 && character <= 0x2069);
}

static char *replace_letters(const char *text, gboolean (*is_unsafe)(gunichar))
{
	g_autofree char *valid = g_utf8_make_valid(text, -1);
	GString *safe = g_string_new(NULL);

	for (const char *letter = valid; *letter; letter = g_utf8_next_char(letter)) {
		const gunichar character = g_utf8_get_char(letter);

		g_string_append_unichar(safe, is_unsafe(character) ? '?' : character);
	}
	return g_string_free(safe, FALSE);
}

char *cp_format_plainly(char *(*print)(const char *format, va_list arguments), const char *format,
			va_list arguments)
{
	/* The program that loaded the plugin may have chosen a locale with decimal commas. */
	locale_t plain_numbers = newlocale(LC_NUMERIC_MASK, "C", (locale_t)0);
	locale_t previous = uselocale(plain_numbers);
	g_autofree char *text = print(format, arguments);

	uselocale(previous);
	if (plain_numbers) {
		freelocale(plain_numbers);
	}
	return replace_letters(text, changes_direction);
}

char *cp_format_printable(const char *format, va_list arguments)
{
	g_autofree char *text = cp_format_plainly(g_strdup_vprintf, format, arguments);

	return cp_text_printable(text);
}

char *cp_text_printable(const char *text)
{
	return replace_letters(text, g_unichar_iscntrl);
}

size_t cp_character_width(gunichar character)
{
	return g_unichar_iszerowidth(character) ? 0 : 1 + g_unichar_iswide(character);
}

size_t cp_text_width(const char *text)
{
	size_t width = 0;

	for (; *text; text = g_utf8_next_char(text)) {
		width += cp_character_width(g_utf8_get_char(text));
	}
	return width;
}
