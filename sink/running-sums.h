/* SPDX-License-Identifier: MIT */
#pragma once

#include <glib.h>
#include <stdint.h>

/*
 * A sum for each column that remembers its past, so that what was added since any mark is one
 * subtraction. Sums have twice a double's digits, which keeps a small difference of large ones
 * exact.
 */
typedef struct cp_running_sums cp_running_sums;

cp_running_sums *cp_running_sums_new(void);
void cp_running_sums_free(cp_running_sums *sums);

/* Marks count upwards from 1. `oldest_mark` is the least that will still be asked about. */
void cp_running_sums_add(cp_running_sums *sums, size_t column, double amount, uint64_t mark,
			 uint64_t oldest_mark);

/* Calls `take` for each column that got something with this mark or a later one. */
void cp_running_sums_since(const cp_running_sums *sums, uint64_t mark,
			   void (*take)(void *data, size_t column, double amount), void *data);
