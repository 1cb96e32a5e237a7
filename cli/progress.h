/* SPDX-License-Identifier: MIT */
#pragma once

#include "base/progress.h"

/* How far a series of runs has come, on standard error: one changing line on a terminal. */
typedef struct {
	size_t done;
	size_t total;
	size_t done_at_start;
	gint64 start_us;
	gint64 last_report_us;
	cp_progress_line line;
} cp_progress;

cp_progress cp_progress_start(size_t done, size_t total);
void cp_progress_step(cp_progress *progress, size_t failure_count);

/* Frees the terminal's line for other text. */
void cp_progress_clear(cp_progress *progress);
