/* SPDX-License-Identifier: MIT */
#include "base/progress.h"

#include <stdio.h>
#include <unistd.h>

#define FIRST_DELAY_US 500000
#define PERIOD_US 200000
#define ERASE_LINE "\r\033[K"

gboolean cp_progress_line_is_due(cp_progress_line *line)
{
	if (line->due_us == 0) {
		const gboolean is_terminal =
			isatty(STDERR_FILENO) && g_strcmp0(g_getenv("TERM"), "dumb") != 0;

		line->due_us = is_terminal ? g_get_monotonic_time() + FIRST_DELAY_US : G_MAXINT64;
	}
	return g_get_monotonic_time() >= line->due_us;
}

void cp_progress_line_show(cp_progress_line *line, const char *format, ...)
{
	g_autofree char *text = NULL;
	va_list arguments;

	va_start(arguments, format);
	text = g_strdup_vprintf(format, arguments);
	va_end(arguments);
	fprintf(stderr, ERASE_LINE "%s", text);
	line->is_shown = TRUE;
	line->due_us = g_get_monotonic_time() + PERIOD_US;
}

void cp_progress_line_erase(cp_progress_line *line)
{
	if (line->is_shown) {
		fputs(ERASE_LINE, stderr);
		line->is_shown = FALSE;
	}
}
