/* SPDX-License-Identifier: MIT */
#ifndef CAUSALPERF_MARK_H
#define CAUSALPERF_MARK_H

/*
 * Marks windows, which are stretches of work under one configuration, in an LTTng trace:
 *
 *	uint64_t window = causalperf_begin("threads=%d @rows=%d", threads, rows);
 *	int status = do_the_work();
 *	causalperf_metric(window, "latency_ms", latency_ms);
 *	causalperf_end(window, status);
 *
 * Build with `pkg-config --cflags --libs causalperf-mark`. Any thread may call any function. While
 * no session records `causalperf:*`, the calls do next to nothing.
 */

#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif

/*
 * Begins a window and returns its id, which no other window of this process has. The format gives
 * `name=value` pairs with spaces between them; a value with a space goes in double quotes. `@name`
 * describes the work or the machine: it is adjusted for, and never recommended.
 */
uint64_t causalperf_begin(const char *format, ...) __attribute__((format(printf, 1, 2)));

/* The same with an id of your own, such as a request's, and for callers that lack varargs. */
void causalperf_begin_with_id(uint64_t window, const char *config);

/* A result of the window, which can be an objective. */
void causalperf_metric(uint64_t window, const char *name, double value);

/* How often something happened in the window, which can explain a result. */
void causalperf_counter(uint64_t window, const char *name, double value);

/* Any status but 0 marks the window as failed. */
void causalperf_end(uint64_t window, int32_t status);

/*
 * Gives the defaults of the analyses of this trace, as in "minimize=cpu_ms,rss maximize=rate
 * fixed=rows". One call, anywhere in the trace, is enough.
 */
void causalperf_describe(const char *roles);

/* Whether a running session records the beginnings of windows. */
int causalperf_is_recording(void);

#ifdef __cplusplus
}
#endif

#endif
