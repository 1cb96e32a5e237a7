/* SPDX-License-Identifier: MIT */
#pragma once

#include <glib.h>

/* A line on standard error that rewrites itself. It shows only on a terminal, and only after a
 * while. */
typedef struct {
	int64_t due_us;
	gboolean is_shown;
} cp_progress_line;

/* Whether it is time to show it again. The first call starts the clock. */
gboolean cp_progress_line_is_due(cp_progress_line *line);
void cp_progress_line_show(cp_progress_line *line, const char *format, ...) G_GNUC_PRINTF(2, 3);
void cp_progress_line_erase(cp_progress_line *line);
