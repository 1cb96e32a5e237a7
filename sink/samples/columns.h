/* SPDX-License-Identifier: MIT */
#pragma once

#include "sink/calls/tree.h"
#include "table/table.h"

/* At most this many functions get a `self.` column, and as many a `total.` column. */
#define CP_MAX_SAMPLED_COLUMNS 100
/* The own time of all other functions. It is absent if there are none. */
#define CP_OTHER_FUNCTIONS_HEADER "self.(other)"

/*
 * Gives the busiest functions their columns, in the rows that were sampled. A function that was
 * traced keeps the times that it has.
 */
void cp_sampled_columns_add(cp_table *table, const cp_call_tree *tree);
