/* SPDX-License-Identifier: MIT */
#pragma once

#include "jobs/inputs/discovery.h"
#include "sink/babeltrace/merge.h"

/* Called until it ends or fails, or Ctrl-C is pressed. */
typedef cp_flow (*cp_pipeline_step)(void *data, cp_merge *merge);

/*
 * Runs a Babeltrace graph in which each port of the input's sources goes straight to one sink,
 * and finishes the timeline. A failure is in the readout.
 */
cp_readout *cp_pipeline_run(const cp_input *input, cp_timeline *timeline, cp_pipeline_step step,
			    void *data);
