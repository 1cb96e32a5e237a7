/* SPDX-License-Identifier: MIT */
#pragma once

#include "table/table.h"

/* Where and when the rows of a table were measured. The caller frees both results. */

/*
 * For each row, a number from 0 that it shares with those of the same input file (depth 0), trace
 * (1), start of a server (2) and run (3). The numbers follow the names, and not the order of the
 * rows.
 */
size_t *cp_number_batches(const cp_table *table, size_t depth);

/*
 * For each row, `begin_ns` or else `window`; NULL if neither orders them all. Batches that each
 * count their own windows are put one after another.
 */
double *cp_find_clock(const cp_table *table, const size_t *batches);
