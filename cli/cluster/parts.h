/* SPDX-License-Identifier: MIT */
#pragma once

#include "jobs/inputs/discovery.h"
#include "jobs/inputs/inputs.h"

/*
 * One timeline's share of a table, in a file. It holds what a worker of a local run hands back,
 * so the same merge gives the same bytes. Its name is a digest of all that decides its content,
 * so a part of another input, or of other flags, is never taken for it.
 */
typedef struct {
	const cp_input *input;
	/* The input's position in its plan. */
	size_t index;
	char *path;
	uint64_t input_bytes;
} cp_stored_part;

/* An array of cp_stored_part, one for each timeline of the plan, which outlives it. */
GArray *cp_parts_plan(const cp_input_plan *plan, const char *folder, GError **error);

/* Those of `parts` whose files are missing or damaged. It borrows from them. */
GPtrArray *cp_parts_left(const GArray *parts);

/* NULL if the file is missing or damaged. */
cp_readout *cp_part_load(const char *path);

/* Reads a timeline, and saves its part if all went well. A failure is in the readout. */
cp_readout *cp_part_make(const char *path, const cp_input *input, const cp_settings *settings,
			 gboolean names_traces);
