/* SPDX-License-Identifier: MIT */
#include "table/cells.h"

#include <stdatomic.h>

void cp_cells_clear(cp_cells *cells)
{
	if (cells->dense) {
		g_array_unref(cells->dense);
	}
	g_clear_pointer(&cells->sparse, g_array_unref);
}

GArray *cp_cells_spread(cp_cells *cells, size_t count)
{
	GArray *earlier = cells->dense;
	GArray *dense;

	if (G_LIKELY(earlier)) {
		return earlier;
	}
	dense = g_array_set_size(g_array_sized_new(FALSE, TRUE, sizeof(double), count), count);
	for (size_t index = 0; index < cells->sparse->len; index++) {
		const cp_cell *cell = &g_array_index(cells->sparse, cp_cell, index);

		g_array_index(dense, double, cell->row) = cell->number;
	}
	if (atomic_compare_exchange_strong(&cells->dense, &earlier, dense)) {
		return dense;
	}
	g_array_unref(dense);
	return earlier;
}

gboolean cp_cells_append(cp_cells *cells, size_t row, double number)
{
	GArray *sparse = cells->dense ? NULL : cells->sparse;

	if (!sparse ||
	    (sparse->len > 0 && g_array_index(sparse, cp_cell, sparse->len - 1).row >= row)) {
		return FALSE;
	}
	g_array_append_vals(sparse, &(cp_cell){row, number}, number != 0);
	return TRUE;
}
