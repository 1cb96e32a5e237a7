/* SPDX-License-Identifier: MIT */
#pragma once

#include "sink/reading.h"
#include "sink/readout.h"
#include "source/reader.h"

/* The merge's position in the records of one reader. */
typedef struct {
	cp_reader *reader;
	cp_batch *batch;
	size_t head;
	/* How far cp_timeline_scan() came in the batch. */
	size_t scanned;
	/* Of its events so far, before alignment. */
	int64_t latest_ns;
	gboolean has_stepped_back;
	/* What follows the batch, and after CP_FLOW_FAILED why. */
	cp_flow flow;
	GError *failure;
	/* Whether it passes only the traces that alignment shifts by this much. */
	gboolean keeps_one_shift;
	int64_t shift_ns;
} cp_cursor;

/* Takes the reader. */
cp_cursor *cp_cursor_new(cp_reader *reader);
void cp_cursor_free(cp_cursor *cursor);

/*
 * For a next event that is earlier than one before it. A small step gets a warning. After a large
 * one it returns FALSE, and the cursor has failed there.
 */
gboolean cp_cursor_step_back(cp_cursor *cursor, cp_warnings *warnings);

/* Makes the cursor's failure the readout's, or a warning. Returns whether reading ended or failed.
 */
cp_flow cp_cursor_report(const cp_cursor *cursor, const char *input_path, const cp_reading *reading,
			 cp_readout *readout);
