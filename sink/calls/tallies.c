/* SPDX-License-Identifier: MIT */
#include "sink/calls/tallies.h"

cp_tallies cp_tallies_open(void)
{
	return (cp_tallies){g_array_new(FALSE, FALSE, sizeof(cp_call_tally)),
			    g_hash_table_new(NULL, NULL)};
}

cp_call_tally *cp_tallies_find(cp_tallies *sheet, guint32 index)
{
	/* Positions count from 1, so that 0 is a miss. */
	guint position = GPOINTER_TO_UINT(
		g_hash_table_lookup(sheet->position_of_index, GUINT_TO_POINTER(index)));

	if (position == 0) {
		const cp_call_tally tally = {.index = index};

		g_array_append_val(sheet->tallies, tally);
		position = sheet->tallies->len;
		g_hash_table_insert(sheet->position_of_index, GUINT_TO_POINTER(index),
				    GUINT_TO_POINTER(position));
	}
	return &g_array_index(sheet->tallies, cp_call_tally, position - 1);
}

GArray *cp_tallies_close(cp_tallies *sheet)
{
	g_clear_pointer(&sheet->position_of_index, g_hash_table_unref);
	return g_steal_pointer(&sheet->tallies);
}
