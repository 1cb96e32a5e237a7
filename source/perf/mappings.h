/* SPDX-License-Identifier: MIT */
#pragma once

#include "source/perf/header.h"

/* The code that each process of a perf.data has mapped, as of the records seen so far. */
typedef struct cp_perf_mappings cp_perf_mappings;

typedef struct {
	uint64_t start;
	uint64_t end;
	/* Of `start` in the file. */
	uint64_t offset;
	/* Equal texts have one address, and live as long as the mappings. An unknown ID is "". */
	const char *path;
	const char *build_id;
	/* The consumer's, to remember what it found out. NULL at first. */
	void *note;
} cp_perf_mapping;

/* The header must outlive them. */
cp_perf_mappings *cp_perf_mappings_new(const cp_perf_header *header);
void cp_perf_mappings_free(cp_perf_mappings *mappings);

/* Takes any record, in time order. */
void cp_perf_mappings_see(cp_perf_mappings *mappings, const cp_perf_record *record);

/* NULL if there is none. Valid until the next record. */
cp_perf_mapping *cp_perf_mappings_find(const cp_perf_mappings *mappings, int32_t pid,
				       uint64_t address);

/* It grows whenever they may have changed. */
uint64_t cp_perf_mappings_version(const cp_perf_mappings *mappings);

/* That of the kernel's image, whose path ends in a symbol and whose offset is its address. */
const cp_perf_mapping *cp_perf_mappings_kernel(const cp_perf_mappings *mappings);
