/* SPDX-License-Identifier: MIT */
#pragma once

#include "sink/timeline.h"
#include "source/reader.h"

/*
 * Hands the records of several readers to a timeline, in order of time. Unlike Babeltrace's muxer
 * it takes packets that overlap, and clocks of different origins.
 */
typedef struct cp_merge cp_merge;

/* Takes the timeline. `input_path` may be NULL; see cp_catalog_new(). */
cp_merge *cp_merge_new(cp_timeline *timeline, const char *input_path);

/* What to open readers with. */
cp_consumer *cp_merge_consumer(const cp_merge *merge);
/* Takes a reader, before the first step. Of equal times, the earlier reader's comes first. */
void cp_merge_add(cp_merge *merge, cp_reader *reader);

/* Says that the stream in this file was cut short, so that the timeline stops where it does. */
void cp_merge_expect_damage(cp_merge *merge, const char *stream_path);

/* Reads the first batch of each reader, after which the traces (of cp_trace) are known. */
cp_flow cp_merge_survey(cp_merge *merge);
const GPtrArray *cp_merge_traces(const cp_merge *merge);
const cp_timeline *cp_merge_timeline(const cp_merge *merge);

/* Reads on for a few milliseconds. After a failure, the timeline's readout has the error. */
cp_flow cp_merge_step(cp_merge *merge);

/* Frees the merge, its readers and its timeline, at any point. */
cp_readout *cp_merge_finish(cp_merge *merge);
