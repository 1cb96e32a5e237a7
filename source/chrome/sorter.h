/* SPDX-License-Identifier: MIT */
#pragma once

#include <glib.h>
#include <stdint.h>

/*
 * Puts any number of items in time order, in bounded memory: what does not fit goes to TMPDIR in
 * sorted runs, which are then merged. Items of one time keep the order in which they came.
 */
typedef struct cp_sorter cp_sorter;

cp_sorter *cp_sorter_new(size_t memory_bytes);
void cp_sorter_free(cp_sorter *sorter);

/* Copies the item. Errors are clauses. */
gboolean cp_sorter_add(cp_sorter *sorter, int64_t time_ns, const void *item, size_t size,
		       GError **error);

/*
 * The next item, aligned for any integer and valid until the next call. NULL at the end, or with
 * `error` set. Nothing may be added afterwards.
 */
const void *cp_sorter_next(cp_sorter *sorter, size_t *size, GError **error);
