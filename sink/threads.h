/* SPDX-License-Identifier: MIT */
#pragma once

#include "sink/event.h"
#include "source/reader.h"

/* Linux keeps this many characters of a thread's name. */
#define CP_THREAD_NAME_LENGTH 15

/*
 * A cp_threads keeps what kernel events tell of threads, for the events that have no context of
 * their own. Each of these includes those before it, and costs more.
 */
typedef enum {
	CP_TRACK_RUNNING,
	CP_TRACK_NAMES,
	CP_TRACK_PROCESSES,
} cp_thread_tracking;

cp_threads *cp_threads_new(cp_thread_tracking tracking);
void cp_threads_free(cp_threads *threads);

/* Requests fields, and returns whether the class's events are to go to cp_threads_update(). */
gboolean cp_threads_declare(cp_threads *threads, cp_event_class *class);
/* Of a class for which that was TRUE. */
cp_history_need cp_threads_need(const cp_threads *threads);
/* Learns from an event, once everybody else has seen it. */
void cp_threads_update(cp_threads *threads, const cp_event *event);

/* The process of a thread, or CP_UNKNOWN. */
int64_t cp_threads_pid(const cp_threads *threads, size_t host, int64_t tid);
/* Its name, or NULL. */
const char *cp_threads_name(const cp_threads *threads, size_t host, int64_t tid);

/* A switch may have been lost, so nobody knows who runs there. */
void cp_threads_forget_cpu(cp_threads *threads, size_t host, int64_t cpu);
