/* SPDX-License-Identifier: MIT */
#pragma once

#include <glib.h>

/* A line on standard error that rewrites itself. It shows on a terminal, after a while. */
typedef struct {
	int64_t due_us;
	gboolean is_shown;
} cp_progress_line;

/* Starts one that, where there is no terminal, takes a new line from time to time. */
cp_progress_line cp_progress_line_start_logged(void);
/* Whether it is time to show it again. The first call starts the clock. */
gboolean cp_progress_line_is_due(cp_progress_line *line);
void cp_progress_line_show(cp_progress_line *line, const char *format, ...) G_GNUC_PRINTF(2, 3);
void cp_progress_line_erase(cp_progress_line *line);

/*
 * While it lives, a thread keeps such a line up for work that does not stop to show one: the stage,
 * its steps and the seconds. It gives way to any other line. There is one at a time, as there is
 * one terminal; without that, or within another, this returns NULL.
 */
typedef struct cp_progress_ticker cp_progress_ticker;

/* `work` is shown between stages, and is not copied. */
cp_progress_ticker *cp_progress_ticker_new(const char *work);
/* Erases the line. */
void cp_progress_ticker_free(cp_progress_ticker *ticker);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(cp_progress_ticker, cp_progress_ticker_free)

/*
 * Any thread may call these, with or without a ticker, and they print nothing. `name` is a literal,
 * or NULL at the stage's end. `step_count` is 0 if that is unknown.
 */
void cp_progress_stage(const char *name, size_t step_count);
void cp_progress_step(void);
