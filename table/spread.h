/* SPDX-License-Identifier: MIT */
#pragma once

#include "table/table.h"

/*
 * A row may sum up several runs, as those of hyperfine's CSV do. Its objective, the one that the
 * table itself names, is then their mean, and these columns have their deviation and their number.
 */
#define CP_DEVIATION_HEADER "note.stddev"
#define CP_SUMMED_RUNS_HEADER "note.summed_runs"
/* In place of that number, if they may all be parts of one run, as JMH's iterations may. */
#define CP_SUMMED_PARTS_HEADER "note.summed_parts"

/* More would add little to an interval, and would make the shape of the stand-ins matter. */
#define CP_MAX_STAND_INS 10

/*
 * A copy in which each such row has become that many stand-ins for its runs, with just that mean
 * and deviation. NULL if there are no such rows for this objective.
 */
cp_table *cp_table_spread_out(const cp_table *table, const cp_column *objective);

/* Lets parts be spread out too. A ranking counts a run once, but two sides are compared by parts.
 */
void cp_table_count_parts(cp_table *table);
