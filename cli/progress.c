/* SPDX-License-Identifier: MIT */
#include "cli/progress.h"

#include <stdio.h>
#include <unistd.h>

#include "report/units.h"

#define LOG_INTERVAL_US (10 * G_USEC_PER_SEC)

cp_progress cp_progress_start(size_t done, size_t total)
{
	const gint64 now_us = g_get_monotonic_time();

	return (cp_progress){
		.done = done,
		.total = total,
		.done_at_start = done,
		.start_us = now_us,
		.last_report_us = now_us,
	};
}

void cp_progress_clear(cp_progress *progress)
{
	if (progress->has_open_line) {
		fputs("\r\033[K", stderr);
		progress->has_open_line = FALSE;
	}
}

void cp_progress_step(cp_progress *progress, size_t failure_count)
{
	const gint64 now_us = g_get_monotonic_time();
	const gboolean is_terminal = isatty(STDERR_FILENO);
	double ns_per_run;

	progress->done++;
	if (progress->done >= progress->total ||
	    (!is_terminal && now_us < progress->last_report_us + LOG_INTERVAL_US)) {
		return;
	}
	ns_per_run =
		1e3 * (now_us - progress->start_us) / (progress->done - progress->done_at_start);
	cp_progress_clear(progress);
	fprintf(stderr, "%zu of %zu runs done, %zu failed, about %s left%s", progress->done,
		progress->total, failure_count,
		cp_figure_duration(ns_per_run * (progress->total - progress->done)).text,
		is_terminal ? "" : "\n");
	progress->has_open_line = is_terminal;
	progress->last_report_us = now_us;
}
