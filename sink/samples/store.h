/* SPDX-License-Identifier: MIT */
#pragma once

#include "base/warnings.h"
#include "sink/calls/tree.h"
#include "source/folded/folded.h"

/*
 * The sampled stacks of a table's rows, as one call tree. In each row a node's total is its own
 * samples plus its children's totals, and the root has all of them.
 */
typedef struct cp_sample_store cp_sample_store;

/* What perf samples at, unless it is told otherwise. */
#define CP_USUAL_SAMPLE_RATE_HZ 4000

/* `rate_hz` is for stacks that do not say what a sample stands for; 0 if the user gave none. */
cp_sample_store *cp_sample_store_new(double rate_hz);
void cp_sample_store_free(cp_sample_store *store);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(cp_sample_store, cp_sample_store_free)

/* NULL until a row has been ended. */
const cp_call_tree *cp_sample_store_tree(const cp_sample_store *store);

/* Adds to the row that is being built. Every function's name gets the prefix. */
void cp_sample_store_add(cp_sample_store *store, const cp_folded *folded, const char *prefix);
/* What was added becomes this row's, in place of any that it had. Returns its sampled time. */
double cp_sample_store_end_row(cp_sample_store *store, size_t row);

/* Notes flaws that belong to no one row. */
void cp_sample_store_add_flaws(cp_sample_store *store, const uint64_t *flaws);
void cp_sample_store_warn(const cp_sample_store *store, cp_warnings *warnings);
