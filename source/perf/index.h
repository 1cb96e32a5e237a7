/* SPDX-License-Identifier: MIT */
#pragma once

#include "source/perf/sample.h"

/*
 * perf writes one CPU's buffer after another, so a file is a series of runs that are each in time
 * order. Merging the runs orders it exactly, with memory per run and none per record. perf's own
 * "rounds" would not do: records do cross them.
 */
typedef struct {
	cp_bytes records;
	/* Of its next record. */
	uint64_t time_ns;
} cp_perf_run;

/* What one pass over the records finds. */
typedef struct {
	/* Of cp_perf_run, in the order of their first records. */
	GArray *runs;
	/* Of cp_file_record, in time order. */
	GArray *losses;
	/* The GMappedFile that runs point into. */
	GPtrArray *files;
	size_t records_read;
	uint64_t throttled_count;
	/* For cp_perf_index_deferred(). */
	GHashTable *deferred;
	/* To report once the records before it have been read; NULL if the file is whole. */
	GError *damage;
} cp_perf_index;

/*
 * Completes `header`. `file` is what its records are in, or NULL if they are not mapped. The index
 * must be cleared even after an error.
 */
gboolean cp_perf_index_build(cp_perf_index *index, const char *path, GMappedFile *file,
			     cp_perf_header *header, GError **error);
void cp_perf_index_clear(cp_perf_index *index);

/* Call this for each record read: now and then it lets go of the pages read so far. */
void cp_perf_index_count_record(cp_perf_index *index);

/* The user frames that the kernel wrote some time after the samples with this cookie, or none. */
cp_bytes cp_perf_index_deferred(const cp_perf_index *index, uint64_t cookie);
