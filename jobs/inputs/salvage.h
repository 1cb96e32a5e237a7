/* SPDX-License-Identifier: MIT */
#pragma once

#include "jobs/inputs/discovery.h"

/*
 * Babeltrace refuses a whole CTF trace if one stream file is cut short. This finds such files, and
 * can make a stand-in for the trace in a temporary folder, with what is left of them.
 */
typedef struct {
	/* Holds a folder of links for each of the feed's, and one to try files in. */
	char *scratch;
	/* All that was made, in order. */
	GPtrArray *made;
	/* The damaged files; there is at least one. */
	GPtrArray *originals;
	/* Once mended: the folders to read instead, and the files in them that end early. */
	GPtrArray *folders;
	GPtrArray *shortened;
} cp_salvage;

/* NULL if no stream file is to blame. */
cp_salvage *cp_salvage_examine(const cp_feed *feed);
/* Also removes the stand-in. */
void cp_salvage_free(cp_salvage *salvage);

gboolean cp_salvage_mend(cp_salvage *salvage, GError **error);
