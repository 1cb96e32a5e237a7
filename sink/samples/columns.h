/* SPDX-License-Identifier: MIT */
#pragma once

#include "sink/calls/tree.h"
#include "table/table.h"

/* At most this many functions get a `self.` column, and as many a `total.` column. */
#define CP_MAX_SAMPLED_COLUMNS 100
/* The name for the own time of all other functions, if there are any. A server has its own. */
#define CP_OTHER_FUNCTIONS "(other)"

/*
 * Gives the busiest functions their columns, in the rows that were sampled. A function that was
 * traced keeps the times that it has.
 */
void cp_sampled_columns_add(cp_table *table, const cp_call_tree *tree);

/* Whether it is a function's own or total time, from samples and not from a trace of calls. */
gboolean cp_column_is_sampled(const cp_table *table, const cp_column *column);

/* Whether it is that, and can be a part of a metric: a server's CPU time has none of its client's.
 */
gboolean cp_sampled_column_is_part(const cp_table *table, const cp_column *column,
				   const cp_column *metric);

/* The nanoseconds in a unit of a metric, by its name: 1e6 for `wall_ms`. 0 if it does not say. */
double cp_metric_unit_ns(const cp_column *metric);
