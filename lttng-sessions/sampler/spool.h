/* SPDX-License-Identifier: MIT */
#pragma once

#include <glib.h>
#include <linux/perf_event.h>

#include "lttng-sessions/sampler/machine.h"

/*
 * The records of a perf.data, held in memory of a fixed size. When that is full, every other
 * sample goes and the rest count double, so a long run is covered evenly from start to end.
 */
typedef struct cp_spool cp_spool;

cp_spool *cp_spool_new(size_t capacity, GError **error);
void cp_spool_free(cp_spool *spool);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(cp_spool, cp_spool_free)

/* The event whose records it holds. Its period is CP_SAMPLE_PERIOD_NS until another is set. */
struct perf_event_attr cp_spool_event(const cp_spool *spool);
void cp_spool_set_period(cp_spool *spool, uint64_t period_ns);

/* Adds a whole record that the kernel wrote for that event. */
void cp_spool_add_record(cp_spool *spool, const struct perf_event_header *record);

/* These make such records. `stack_size` is at most CP_SAMPLE_STACK_BYTES. */
void cp_spool_add_sample(cp_spool *spool, const cp_thread_snapshot *thread, const void *stack,
			 size_t stack_size);
void cp_spool_add_program(cp_spool *spool, const cp_thread_snapshot *thread, const char *name);
/* Takes a line of /proc/PID/maps. */
void cp_spool_add_mapping(cp_spool *spool, const cp_thread_snapshot *thread, const char *line);
void cp_spool_add_loss(cp_spool *spool, uint64_t count);

/* The CPU time that the samples stand for. */
double cp_spool_sampled_ms(const cp_spool *spool);

gboolean cp_spool_write(const cp_spool *spool, const char *path, GError **error);

/* Keeps the processes and their mappings, which later samples need. */
void cp_spool_drop_samples(cp_spool *spool);
void cp_spool_clear(cp_spool *spool);
