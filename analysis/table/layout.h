/* SPDX-License-Identifier: MIT */
#pragma once

#include "analysis/core/warnings.h"
#include "analysis/table/grid.h"

/* Where the table is among titles, notes and totals. The cells must have been trimmed. */

gboolean cp_layout_find_header(const char *name, const cp_grid *grid, size_t *header,
			       cp_warnings *warnings, GError **error);

/*
 * The indexes (size_t) of the rows that hold data. `ends_in_newline` tells a short last row from
 * one that was cut off.
 */
GArray *cp_layout_find_data(const char *name, const cp_grid *grid, size_t header,
			    gboolean ends_in_newline, cp_warnings *warnings, GError **error);
