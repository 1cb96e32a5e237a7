/* SPDX-License-Identifier: MIT */
#pragma once

#include "sink/observer.h"

/*
 * What `lami` needs while a trace is read: its span of time, lines of progress, and the critical
 * paths if the trace has the events for them.
 */
typedef struct {
	cp_observer observer;
	/* The observer of `waits`, or NULL; and why it found nothing, or NULL. */
	cp_observer *paths;
	GError *paths_error;
	gboolean has_scheduler_events;
	/* CP_NO_TIME until an event has a time. */
	int64_t first_ns;
	int64_t last_ns;

	gboolean shows_progress;
	uint64_t event_count;
	int64_t progress_due_us;
} cp_lami_watcher;

/* Takes `paths`. */
cp_observer *cp_lami_watcher_new(cp_observer *paths, gboolean shows_progress);

/* Prints a line of progress, if they were asked for. */
void cp_lami_show_progress(const cp_lami_watcher *watcher, double share, const char *message);
