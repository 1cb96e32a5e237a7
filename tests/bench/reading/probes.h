/* SPDX-License-Identifier: MIT */
#undef LTTNG_UST_TRACEPOINT_PROVIDER
#define LTTNG_UST_TRACEPOINT_PROVIDER store
#undef LTTNG_UST_TRACEPOINT_INCLUDE
#define LTTNG_UST_TRACEPOINT_INCLUDE "tests/bench/reading/probes.h"

#if !defined(STORE_PROBES_H) || defined(LTTNG_UST_TRACEPOINT_HEADER_MULTI_READ)
#define STORE_PROBES_H

#include <lttng/tracepoint.h>

/* clang-format off */
LTTNG_UST_TRACEPOINT_EVENT(store, request_entry, LTTNG_UST_TP_ARGS(unsigned, key),
	LTTNG_UST_TP_FIELDS(lttng_ust_field_integer(unsigned, key, key)))
LTTNG_UST_TRACEPOINT_EVENT(store, request_exit, LTTNG_UST_TP_ARGS(int, status),
	LTTNG_UST_TP_FIELDS(lttng_ust_field_integer(int, status, status)))
LTTNG_UST_TRACEPOINT_EVENT(store, read, LTTNG_UST_TP_ARGS(long, offset, unsigned, bytes),
	LTTNG_UST_TP_FIELDS(lttng_ust_field_integer(long, offset, offset)
			    lttng_ust_field_integer(unsigned, bytes, bytes)))
LTTNG_UST_TRACEPOINT_EVENT(store, open, LTTNG_UST_TP_ARGS(const char *, path),
	LTTNG_UST_TP_FIELDS(lttng_ust_field_string(path, path)))
/* clang-format on */

#endif

#include <lttng/tracepoint-event.h>
