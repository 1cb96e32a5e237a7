/* SPDX-License-Identifier: MIT */
#pragma once

#include "table/table.h"

/* What one run gave is a table of one row, with the headers that its window has in a trace. */

cp_table *cp_reading_new(void);

/* Sets the cell of this kind and name. */
void cp_reading_set(cp_table *reading, cp_column_kind kind, const char *name, double value);

/* The number under this header, or NaN. */
double cp_reading_get(const cp_table *reading, const char *header);

/* Sets each cell that `numbers`, a reading without text, has. */
void cp_reading_copy(cp_table *reading, const cp_table *numbers);
