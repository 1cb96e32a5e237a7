/* SPDX-License-Identifier: MIT */
#pragma once

#include "sink/calls/tree.h"

/* The tallies of one window, for the few nodes or sites that it sees. */
typedef struct {
	GArray *tallies;
	GHashTable *position_of_index;
} cp_tallies;

cp_tallies cp_tallies_open(void);

/* Starts at zero. It is valid until the next call. */
cp_call_tally *cp_tallies_find(cp_tallies *sheet, guint32 index);

/* Frees the rest, and returns the array of cp_call_tally. */
GArray *cp_tallies_close(cp_tallies *sheet);
