/* SPDX-License-Identifier: MIT */
#pragma once

#include "table/table.h"

/*
 * Cells with a unit, such as "1.6 ms". They stay text until the roles are known and the files are
 * merged: an option keeps its "64MB", and two files may have chosen different units.
 */

/* Whether there are such cells, and no other numbers or units that they cannot be converted to. */
gboolean cp_column_has_units(const cp_column *column, size_t row_count);

/*
 * Makes them numbers: in the unit that the column's name ends with, or else in the smallest of
 * theirs. Words such as "timeout" stay. Does nothing, and returns FALSE, without such cells.
 */
gboolean cp_column_read_units(cp_column *column, size_t row_count);

/* The same for the metrics and events of a table, and for text that could be an event. */
void cp_table_read_units(cp_table *table);
/* A copy of a table in which that has been done; NULL if it would change nothing. */
cp_table *cp_table_with_units_read(const cp_table *table);
