/* SPDX-License-Identifier: MIT */
#pragma once

#include <glib.h>

#include "lttng-sessions/mark/causalperf-mark.h"

/*
 * The marker library's functions. The command loads it late instead of linking it, because
 * LTTng-UST starts threads and looks for a daemon as soon as it is loaded.
 */
typedef struct {
	typeof(causalperf_begin_with_id) *begin;
	typeof(causalperf_metric) *metric;
	typeof(causalperf_counter) *counter;
	typeof(causalperf_end) *end;
	typeof(causalperf_describe) *describe;
	typeof(causalperf_is_recording) *is_recording;
} cp_markers;

/* Loads the library for good, which registers this process with the daemons that are running. */
gboolean cp_markers_load(cp_markers *markers, GError **error);
