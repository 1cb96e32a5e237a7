/* SPDX-License-Identifier: MIT */
#undef LTTNG_UST_TRACEPOINT_PROVIDER
#define LTTNG_UST_TRACEPOINT_PROVIDER toy

#undef LTTNG_UST_TRACEPOINT_INCLUDE
#define LTTNG_UST_TRACEPOINT_INCLUDE "tests/programs/worker.h"

#if !defined(WORKER_H) || defined(LTTNG_UST_TRACEPOINT_HEADER_MULTI_READ)
#define WORKER_H

#include <lttng/tracepoint.h>

/* clang-format off */
LTTNG_UST_TRACEPOINT_EVENT(toy, job_begin,
	LTTNG_UST_TP_ARGS(int, size),
	LTTNG_UST_TP_FIELDS(lttng_ust_field_integer(int, size, size)))

LTTNG_UST_TRACEPOINT_EVENT(toy, job_end, LTTNG_UST_TP_ARGS(), LTTNG_UST_TP_FIELDS())
/* clang-format on */

#endif

#include <lttng/tracepoint-event.h>
