/* SPDX-License-Identifier: MIT */
#pragma once

#include <linux/perf_event.h>

#include "source/perf/header.h"

/* The numbers of a sample, which are its CP_AREA_SAMPLE. */
typedef struct {
	uint64_t ip;
	uint64_t address;
	uint64_t id;
	uint64_t stream_id;
	uint64_t period;
	uint64_t weight;
	uint64_t data_source;
	int32_t pid;
	int32_t tid;
} cp_perf_values;

/* A sample, or what another record of the kernel's says of when and where it was written. */
typedef struct {
	const cp_perf_attribute *attribute;
	gboolean has_time;
	uint64_t time_ns;
	int cpu;
	cp_perf_values values;

	/* Entries that start with a counter's total and have its id at `reading_id_offset`. */
	cp_bytes readings;
	size_t reading_size;
	size_t reading_id_offset;

	cp_bytes callchain;
	cp_bytes raw;
	/* PERF_RECORD_MISC_KERNEL, _USER or another of those. */
	unsigned mode;
	/* Of user space. Both are empty unless they were recorded, and of a 64-bit process. */
	cp_bytes registers;
	cp_bytes stack;
} cp_perf_sample;

/* FALSE if the record is too short for its event, or names none that the file has. */
gboolean cp_perf_sample_read(cp_perf_sample *sample, const cp_perf_header *header,
			     const cp_perf_record *record);

/* The same, but only as far as the time and the CPU. */
gboolean cp_perf_sample_locate(cp_perf_sample *sample, const cp_perf_header *header,
			       const cp_perf_record *record);

/* Whether records of this type are put in order: samples, and what names their threads and code. */
static inline gboolean cp_perf_is_ordered(uint32_t record_type)
{
	return record_type == PERF_RECORD_SAMPLE || record_type == PERF_RECORD_COMM ||
	       record_type == PERF_RECORD_FORK || record_type == PERF_RECORD_MMAP ||
	       record_type == PERF_RECORD_MMAP2;
}

/* Drops the records before the next such one, and raises `time_ns` to its time. FALSE if none is.
 */
gboolean cp_perf_skip_to_ordered(cp_bytes *records, const cp_perf_header *header,
				 uint64_t *time_ns);

/* Adds the fields, named as by `perf data convert`, that samples of this type have. */
void cp_perf_sample_describe(cp_event_type *type, uint64_t sample_type);
