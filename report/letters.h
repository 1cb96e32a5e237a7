/* SPDX-License-Identifier: MIT */
#pragma once

#include <glib.h>

/* Text that is safe to show, whatever bytes a trace held, and the room that it takes. */

typedef enum {
	CP_TONE_PLAIN,
	CP_TONE_STRONG,
	CP_TONE_FAINT,
	CP_TONE_GOOD,
	CP_TONE_BAD,
} cp_tone;

/* Formats with a decimal point in any locale, as UTF-8 that cannot change its direction. */
char *cp_format_plainly(char *(*print)(const char *format, va_list arguments), const char *format,
			va_list arguments) G_GNUC_PRINTF(2, 0);
/* These two also replace control characters. */
char *cp_format_printable(const char *format, va_list arguments) G_GNUC_PRINTF(1, 0);
char *cp_text_printable(const char *text);

/* In columns of a terminal. The text must be UTF-8. */
size_t cp_character_width(gunichar character);
size_t cp_text_width(const char *text);
