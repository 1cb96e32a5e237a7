/* SPDX-License-Identifier: MIT */
#pragma once

#include "sink/babeltrace/cursor.h"

/*
 * Reads all the input ports of a sink in order of time, into a timeline. Unlike the stock muxer it
 * takes packets that overlap, clocks of different origins, and more streams than it may open.
 */
typedef struct cp_merge cp_merge;

/* `input_path` may be NULL; see cp_traces_new(). */
cp_merge *cp_merge_new(bt_self_component_sink *sink, cp_timeline *timeline, const char *input_path);

/* Says that the stream in this file was cut short, so that the timeline stops where it does. */
void cp_merge_expect_damage(cp_merge *merge, const char *stream_path);

/* Reads the first message of each port, after which the decoder knows the traces. */
cp_flow cp_merge_survey(cp_merge *merge);
const cp_decoder *cp_merge_decoder(const cp_merge *merge);

/* Reads on for a few milliseconds. After a failure, the timeline's readout has the error. */
cp_flow cp_merge_step(cp_merge *merge);

/* Frees the merge and its timeline, at any point. Call it before the sink is finalized, or then. */
cp_readout *cp_merge_finish(cp_merge *merge);
