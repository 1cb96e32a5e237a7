/* SPDX-License-Identifier: MIT */
#pragma once

#include "source/fields.h"
#include "source/reader.h"

/* For formats whose events are laid out as the kernel's tracepoints are. */

#define CP_MAX_CPUS 65536
#define CP_NO_CPU CP_UNKNOWN

/* An event, or where `type` is NULL a loss of events. Valid until the next one is read. */
typedef struct {
	const cp_event_type *type;
	uint64_t time_ns;
	int cpu;
	/* "" if the file does not say. */
	const char *procname;
	cp_bytes areas[CP_AREA_COUNT];

	/* A loss lasts from `time_ns` to here. A count of 0 is an unknown one. */
	uint64_t loss_end_ns;
	uint64_t lost_count;
} cp_file_record;

/* Gives the records of one file in time order. Each format embeds this first in its own state. */
typedef struct cp_file_reader cp_file_reader;
struct cp_file_reader {
	cp_file_facts facts;
	/* FALSE at the end, with `error` set if the file is damaged from there on. */
	gboolean (*next)(cp_file_reader *reader, cp_file_record *record, GError **error);
	void (*free)(cp_file_reader *reader);
};

/* Takes the file, and fills batches from it, with a stream per CPU. NULL if `file` is. */
cp_reader *cp_file_batches_new(cp_file_reader *file, const char *path, cp_tracer tracer,
			       cp_consumer *consumer);

/* The clock's offset plus `extra_ns`; 0 if that leaves less than half of the range for the times.
 */
int64_t cp_file_offset_ns(const cp_file_facts *facts, int64_t extra_ns);

static inline void cp_file_facts_clear(cp_file_facts *facts)
{
	g_free(facts->hostname);
	g_free(facts->kernel_release);
	g_free(facts->machine);
	g_free(facts->clock);
}

static inline void cp_file_reader_free(cp_file_reader *reader)
{
	if (reader) {
		reader->free(reader);
	}
}

G_DEFINE_AUTOPTR_CLEANUP_FUNC(cp_file_reader, cp_file_reader_free)
