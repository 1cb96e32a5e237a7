/* SPDX-License-Identifier: MIT */
#pragma once

#include "source/perf/index.h"

/* Opens a perf.data in memory, which must outlive the reader. */
cp_file_reader *cp_perf_open_bytes(const char *path, cp_bytes bytes, GError **error);
/* In file or pipe mode, or the file `data` of a folder that perf wrote. */
cp_file_reader *cp_perf_open_file(const char *path, GError **error);

/* What such a reader knows beyond its records. These live as long as it does. */
typedef struct {
	const cp_perf_header *header;
	const cp_perf_index *index;
	/* Always that of the latest record. */
	const cp_perf_sample *sample;
} cp_perf_state;

cp_perf_state cp_perf_state_of(const cp_file_reader *base);

/* Has it pass on the ordered records that are not samples, each in its turn. */
typedef void (*cp_perf_watcher)(void *data, const cp_perf_record *record);
void cp_perf_watch(cp_file_reader *base, cp_perf_watcher watcher, void *data);
