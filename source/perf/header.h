/* SPDX-License-Identifier: MIT */
#pragma once

#include "source/file.h"
#include "source/perf/attribute.h"

#define CP_PERF_RECORD_HEADER_SIZE 8
/* Only a record tells where the next one is, so the processor cannot fetch them ahead by itself. */
#define CP_PERF_RECORDS_AHEAD 16

/* The types of record that perf itself adds to the kernel's. */
typedef enum {
	CP_PERF_RECORD_ATTRIBUTE = 64,
	CP_PERF_RECORD_EVENT_TYPE = 65,
	CP_PERF_RECORD_TRACING_DATA = 66,
	CP_PERF_RECORD_BUILD_ID = 67,
	CP_PERF_RECORD_ID_INDEX = 69,
	CP_PERF_RECORD_AUXTRACE = 71,
	CP_PERF_RECORD_EVENT_UPDATE = 78,
	CP_PERF_RECORD_FEATURE = 80,
	CP_PERF_RECORD_COMPRESSED = 81,
	CP_PERF_RECORD_COMPRESSED2 = 83,
} cp_perf_record_type;

typedef struct {
	uint32_t type;
	uint16_t misc;
	cp_bytes body;
	/* What follows a few types of record, outside their stated size. */
	cp_bytes attachment;
} cp_perf_record;

/* Takes one record off the front. FALSE, with `records` unchanged, if no whole one is there. */
__attribute__((always_inline)) static inline gboolean cp_perf_take_record(cp_bytes *records,
									  cp_perf_record *record)
{
	const size_t size = cp_bytes_peek(records, 6, 2);
	cp_bytes rest = cp_bytes_from(records, size);

	if (size < CP_PERF_RECORD_HEADER_SIZE || rest.is_overrun) {
		return FALSE;
	}
	record->type = cp_bytes_peek(records, 0, 4);
	record->misc = cp_bytes_peek(records, 4, 2);
	record->body = cp_bytes_slice(records, CP_PERF_RECORD_HEADER_SIZE,
				      size - CP_PERF_RECORD_HEADER_SIZE);
	if (record->type == CP_PERF_RECORD_TRACING_DATA) {
		record->attachment = cp_bytes_take(&rest, cp_bytes_peek(&record->body, 0, 4));
	} else if (record->type == CP_PERF_RECORD_AUXTRACE) {
		record->attachment = cp_bytes_take(&rest, cp_bytes_peek(&record->body, 0, 8));
	}
	if (rest.is_overrun) {
		return FALSE;
	}
	__builtin_prefetch(rest.data + MIN(CP_PERF_RECORDS_AHEAD * size, rest.size));
	*records = rest;
	return TRUE;
}

/* An event as it was opened on one CPU or thread. Samples name it by its id. */
typedef struct {
	uint64_t id;
	cp_perf_attribute *attribute;
	int cpu;
} cp_perf_counter;

/* All that describes the samples: from the header of a file, or in pipe mode from records. */
typedef struct {
	cp_file_facts facts;
	cp_bytes records;
	/* Whether the header promises more than the file has, or was never completed. */
	gboolean is_cut_short;
	/* Whether there are more records in the files data.0, data.1 and so on beside it. */
	gboolean is_directory;
	gboolean is_from_perf_stat;

	GPtrArray *attributes;
	GHashTable *counter_of_id;
	cp_bytes tracing_data;
	/* Names by `config`, which is all that perf before 3.2 kept. */
	GHashTable *name_of_config;
	/* Of the binaries that have samples, as cp_perf_build_id() writes them. */
	GHashTable *build_id_of_path;
} cp_perf_header;

/* `file` must outlive the header, which must be cleared even after an error. */
gboolean cp_perf_header_read(cp_perf_header *header, const char *name, cp_bytes file,
			     GError **error);
void cp_perf_header_clear(cp_perf_header *header);

/* Takes note of a record of perf's own. FALSE if it is damaged. */
gboolean cp_perf_header_add_record(cp_perf_header *header, const cp_perf_record *record);

/* In hexadecimal. */
char *cp_perf_build_id(cp_bytes bytes);

/* NULL if there is none. */
cp_perf_counter *cp_perf_header_counter(const cp_perf_header *header, uint64_t id);

/* A cp_event_type for each attribute, with the name that `perf script` prints for it. */
GPtrArray *cp_perf_event_types(const cp_perf_header *header);
