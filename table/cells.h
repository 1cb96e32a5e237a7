/* SPDX-License-Identifier: MIT */
#pragma once

#include <glib.h>
#include <stdint.h>

/*
 * The numbers of a column. Sparse ones list only the cells that are not 0, until somebody wants
 * them all in an array; any thread may.
 */

typedef struct {
	uint64_t row;
	double number;
} cp_cell;

typedef struct {
	/* Of double, or NULL. */
	GArray *_Atomic dense;
	/* Of cp_cell, in the order of their rows. NULL unless the column began sparse. */
	GArray *sparse;
} cp_cells;

void cp_cells_clear(cp_cells *cells);
/* The array of all `count` numbers. */
GArray *cp_cells_spread(cp_cells *cells, size_t count);
/* Sets a sparse cell, unless that comes before the last one or they have been spread. */
gboolean cp_cells_append(cp_cells *cells, size_t row, double number);
