/* SPDX-License-Identifier: MIT */
#include "cli/progress.h"

#include <stdio.h>
#include <unistd.h>

#include "base/units.h"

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
	cp_progress_line_erase(&progress->line);
}

void cp_progress_step(cp_progress *progress, size_t failure_count)
{
	const gint64 now_us = g_get_monotonic_time();
	const gboolean is_terminal = isatty(STDERR_FILENO);
	g_autofree char *text = NULL;
	double ns_per_run;

	progress->done++;
	if (progress->done >= progress->total ||
	    (is_terminal ? !cp_progress_line_is_due(&progress->line)
			 : now_us < progress->last_report_us + LOG_INTERVAL_US)) {
		return;
	}
	ns_per_run =
		1e3 * (now_us - progress->start_us) / (progress->done - progress->done_at_start);
	text = g_strdup_printf(
		"%zu of %zu runs done, %zu failed, about %s left", progress->done, progress->total,
		failure_count,
		cp_figure_duration(ns_per_run * (progress->total - progress->done)).text);
	if (is_terminal) {
		cp_progress_line_show(&progress->line, "%s", text);
	} else {
		fprintf(stderr, "%s\n", text);
	}
	progress->last_report_us = now_us;
}
