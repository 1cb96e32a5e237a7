/* SPDX-License-Identifier: MIT */
#pragma once

#include "sink/catalog.h"

/* Of more simultaneous events than this, the rest keep the order in which they came. */
#define CP_MAX_SIMULTANEOUS 64

/* The records of the present instant, held back until time moves on so that they can be ordered. */
typedef struct {
	cp_timeline *timeline;
	cp_catalog *catalog;
	int64_t now_ns;
	size_t count;
	const cp_record *records[CP_MAX_SIMULTANEOUS];
} cp_instant;

/* Hands the records to the timeline, and leaves none. */
void cp_instant_flush(cp_instant *instant);
