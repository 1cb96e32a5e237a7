/* SPDX-License-Identifier: MIT */
#pragma once

#include "sink/event.h"

/* What kernel events tell of threads, for the events that have no context of their own. */
typedef struct cp_threads cp_threads;

cp_threads *cp_threads_new(void);
void cp_threads_free(cp_threads *threads);

/* Learns from an event, once everybody else has seen it. */
typedef void (*cp_threads_lesson)(cp_threads *threads, const cp_event *event);

/* What somebody may ask. Each includes those before it, and costs more. */
typedef enum {
	CP_CURIOUS_ABOUT_THREADS,
	CP_CURIOUS_ABOUT_NAMES,
	CP_CURIOUS_ABOUT_PROCESSES,
} cp_curiosity;

/* NULL for a class that tells nothing. */
cp_threads_lesson cp_threads_lesson_for(const cp_event_class *class, cp_curiosity curiosity);

/* A switch may have been lost, so nobody knows who runs there. */
void cp_threads_forget_cpu(cp_threads *threads, size_t host, int64_t cpu);

/* CP_UNKNOWN or NULL where the trace has not told. */
int64_t cp_threads_running_on(const cp_threads *threads, size_t host, int64_t cpu);
int64_t cp_threads_process(const cp_threads *threads, size_t host, int64_t tid);
const char *cp_threads_name(const cp_threads *threads, size_t host, int64_t tid);
