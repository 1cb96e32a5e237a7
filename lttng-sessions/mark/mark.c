/* SPDX-License-Identifier: MIT */
#include "lttng-sessions/mark/causalperf-mark.h"

#include <stdarg.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>

#define LTTNG_UST_TRACEPOINT_CREATE_PROBES
#define LTTNG_UST_TRACEPOINT_DEFINE
#include "lttng-sessions/mark/provider.h"

uint64_t causalperf_begin(const char *format, ...)
{
	static atomic_uint_least64_t last_window;
	const uint64_t window = atomic_fetch_add(&last_window, 1) + 1;
	va_list arguments;
	char *config = NULL;

	if (!causalperf_is_recording()) {
		return window;
	}
	va_start(arguments, format);
	/* Out of memory, the window has no beginning, which the analysis reports. */
	if (vasprintf(&config, format, arguments) >= 0) {
		causalperf_begin_with_id(window, config);
		free(config);
	}
	va_end(arguments);
	return window;
}

void causalperf_begin_with_id(uint64_t window, const char *config)
{
	lttng_ust_tracepoint(causalperf, window_begin, window, config ? config : "");
}

void causalperf_metric(uint64_t window, const char *name, double value)
{
	lttng_ust_tracepoint(causalperf, metric, window, name, value);
}

void causalperf_counter(uint64_t window, const char *name, double value)
{
	lttng_ust_tracepoint(causalperf, counter, window, name, value);
}

void causalperf_end(uint64_t window, int32_t status)
{
	lttng_ust_tracepoint(causalperf, window_end, window, status);
}

void causalperf_describe(const char *roles)
{
	lttng_ust_tracepoint(causalperf, describe, roles ? roles : "");
}

int causalperf_is_recording(void)
{
	return lttng_ust_tracepoint_enabled(causalperf, window_begin) != 0;
}
