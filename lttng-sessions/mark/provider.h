/* SPDX-License-Identifier: MIT */
#undef LTTNG_UST_TRACEPOINT_PROVIDER
#define LTTNG_UST_TRACEPOINT_PROVIDER causalperf

#undef LTTNG_UST_TRACEPOINT_INCLUDE
#define LTTNG_UST_TRACEPOINT_INCLUDE "lttng-sessions/mark/provider.h"

#if !defined(CAUSALPERF_PROVIDER_H) || defined(LTTNG_UST_TRACEPOINT_HEADER_MULTI_READ)
#define CAUSALPERF_PROVIDER_H

#include <lttng/tracepoint.h>
#include <stdint.h>

/* clang-format off */
LTTNG_UST_TRACEPOINT_EVENT(causalperf, window_begin,
	LTTNG_UST_TP_ARGS(uint64_t, id, const char *, config),
	LTTNG_UST_TP_FIELDS(
		lttng_ust_field_integer(uint64_t, id, id)
		lttng_ust_field_string(config, config)))

LTTNG_UST_TRACEPOINT_EVENT(causalperf, window_end,
	LTTNG_UST_TP_ARGS(uint64_t, id, int32_t, status),
	LTTNG_UST_TP_FIELDS(
		lttng_ust_field_integer(uint64_t, id, id)
		lttng_ust_field_integer(int32_t, status, status)))

LTTNG_UST_TRACEPOINT_EVENT_CLASS(causalperf, measurement,
	LTTNG_UST_TP_ARGS(uint64_t, id, const char *, name, double, value),
	LTTNG_UST_TP_FIELDS(
		lttng_ust_field_integer(uint64_t, id, id)
		lttng_ust_field_string(name, name)
		lttng_ust_field_float(double, value, value)))

LTTNG_UST_TRACEPOINT_EVENT_INSTANCE(causalperf, measurement, causalperf, metric,
	LTTNG_UST_TP_ARGS(uint64_t, id, const char *, name, double, value))

LTTNG_UST_TRACEPOINT_EVENT_INSTANCE(causalperf, measurement, causalperf, counter,
	LTTNG_UST_TP_ARGS(uint64_t, id, const char *, name, double, value))

LTTNG_UST_TRACEPOINT_EVENT(causalperf, describe,
	LTTNG_UST_TP_ARGS(const char *, config),
	LTTNG_UST_TP_FIELDS(
		lttng_ust_field_string(config, config)))
/* clang-format on */

/* Below the default level, so that `record` can take a program's events without its markers. */
LTTNG_UST_TRACEPOINT_LOGLEVEL(causalperf, window_begin, LTTNG_UST_TRACEPOINT_LOGLEVEL_DEBUG)
LTTNG_UST_TRACEPOINT_LOGLEVEL(causalperf, window_end, LTTNG_UST_TRACEPOINT_LOGLEVEL_DEBUG)
LTTNG_UST_TRACEPOINT_LOGLEVEL(causalperf, metric, LTTNG_UST_TRACEPOINT_LOGLEVEL_DEBUG)
LTTNG_UST_TRACEPOINT_LOGLEVEL(causalperf, counter, LTTNG_UST_TRACEPOINT_LOGLEVEL_DEBUG)
LTTNG_UST_TRACEPOINT_LOGLEVEL(causalperf, describe, LTTNG_UST_TRACEPOINT_LOGLEVEL_DEBUG)

#endif

#include <lttng/tracepoint-event.h>
