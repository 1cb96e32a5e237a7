/* SPDX-License-Identifier: MIT */
#pragma once

#include <stdint.h>

#include "base/config.h"
#include "base/warnings.h"
#include "table/table.h"

/* What is counted while reading, to be reported once for all inputs. */
typedef enum {
	CP_TALLY_TIMELINES,
	CP_TALLY_BEGUN,
	CP_TALLY_UNFINISHED,
	CP_TALLY_UNMATCHED,
	CP_TALLY_BAD_MARKERS,
	CP_TALLY_OVERLAPPING,
	CP_TALLY_DOUBTFUL_PAIRS,
	CP_TALLY_LEFT_OUT,
	CP_TALLY_LOST_EVENTS,
	CP_TALLY_OWNERLESS_EVENTS,
	CP_TALLY_RANGES_MET,
	CP_TALLY_RANGES_CUT,
	CP_TALLY_SHORT_SLICES,
	CP_TALLY_COUNT,
} cp_tally;

/* What reading one timeline, or several, has yielded so far. */
typedef struct {
	cp_table *table;
	cp_warnings *warnings;
	uint64_t tallies[CP_TALLY_COUNT];
	/* From the name of each declared event to how often it occurred, as a size_t. */
	GHashTable *events;
	/* Text to remember: the trace's description of itself, and examples for messages. */
	cp_config *notes;
	/* Reading stops once this is set. */
	GError *error;
} cp_harvest;

cp_harvest *cp_harvest_new(void);
void cp_harvest_free(cp_harvest *harvest);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(cp_harvest, cp_harvest_free)

/* Where to report a failure. Only the first is kept. */
GError **cp_harvest_failure(cp_harvest *harvest);

void cp_harvest_count_event(cp_harvest *harvest, const char *name, size_t count);

/* Appends the rows of `other`, and adds up the rest. */
void cp_harvest_add(cp_harvest *harvest, const cp_harvest *other);

/* For passing a harvest between processes of one program; not a stored format. */
GBytes *cp_harvest_pack(const cp_harvest *harvest);
cp_harvest *cp_harvest_unpack(GBytes *bytes);
