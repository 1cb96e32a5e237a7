/* SPDX-License-Identifier: MIT */
#pragma once

#include <glib.h>
#include <stdint.h>

/*
 * Merges sequences that are each in time order: a binary heap, in a GArray of these entries, whose
 * first is the earliest. Of equal times the lower index comes first.
 */
typedef struct {
	uint64_t time_ns;
	size_t index;
} cp_queue_entry;

GArray *cp_queue_new(void);
void cp_queue_push(GArray *queue, uint64_t time_ns, size_t index);

/* NULL if the queue is empty. */
const cp_queue_entry *cp_queue_first(const GArray *queue);
/* Gives the first entry the time of its sequence's next item. */
void cp_queue_postpone(GArray *queue, uint64_t time_ns);
void cp_queue_pop(GArray *queue);
