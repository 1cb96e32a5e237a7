/* SPDX-License-Identifier: MIT */
#pragma once

#include "jobs/inputs/discovery.h"
#include "sink/merge.h"

/* Called until it ends or fails, or Ctrl-C is pressed. */
typedef cp_flow (*cp_pipeline_step)(void *data, cp_merge *merge);

/*
 * Reads the input's feeds into the timeline, and finishes that. Live sessions, and CTF that our
 * own reader does not support, go through a Babeltrace graph. A failure is in the readout.
 */
cp_readout *cp_pipeline_run(const cp_input *input, cp_timeline *timeline, cp_pipeline_step step,
			    void *data);
