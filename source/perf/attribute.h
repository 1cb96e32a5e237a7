/* SPDX-License-Identifier: MIT */
#pragma once

#include "source/bytes.h"

/* What reading needs of a `struct perf_event_attr`: one of the events that perf recorded. */
typedef struct {
	uint32_t type;
	uint64_t config;
	uint64_t sample_period;
	uint64_t sample_type;
	uint64_t read_format;
	uint64_t branch_sample_type;
	uint64_t user_registers;
	/* The one-bit members, from bit 0 in the order of their declaration. */
	uint64_t flags;
	int clock_id;
	/* The name that the file gives it, or NULL. */
	char *name;
	size_t index;
} cp_perf_attribute;

typedef enum {
	CP_PERF_INHERIT = 1,
	CP_PERF_EXCLUDE_USER = 4,
	CP_PERF_EXCLUDE_KERNEL = 5,
	CP_PERF_EXCLUDE_HYPERVISOR = 6,
	CP_PERF_FREQUENCY = 10,
	/* Two bits. */
	CP_PERF_PRECISE_IP = 15,
	CP_PERF_SAMPLE_ID_ALL = 18,
	CP_PERF_EXCLUDE_HOST = 19,
	CP_PERF_EXCLUDE_GUEST = 20,
	CP_PERF_USE_CLOCK_ID = 25,
} cp_perf_flag;

/* Members that a short structure from an older kernel lacks are 0. */
cp_perf_attribute *cp_perf_attribute_new(const cp_bytes *structure);
void cp_perf_attribute_free(cp_perf_attribute *attribute);

static inline gboolean cp_perf_attribute_has(const cp_perf_attribute *attribute, cp_perf_flag flag)
{
	return (attribute->flags >> flag) & 1;
}

/* What perf calls a counter in a file that does not name it, such as "cycles:u". */
char *cp_perf_attribute_default_name(const cp_perf_attribute *attribute);

/* NULL if it uses perf's own clock. */
const char *cp_perf_attribute_clock(const cp_perf_attribute *attribute);
