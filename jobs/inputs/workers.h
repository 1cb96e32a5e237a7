/* SPDX-License-Identifier: MIT */
#pragma once

#include "base/progress.h"
#include "sink/readout.h"

typedef cp_readout *(*cp_readout_task)(void *data, size_t index);

/*
 * Runs `task` for each index below `count`, each in a process of its own, since neither Babeltrace
 * nor a timeline is made for threads. Returns the readouts by index. After a failure or Ctrl-C,
 * later ones are NULL.
 */
GPtrArray *cp_workers_run(size_t count, unsigned max_workers, cp_readout_task task, void *data,
			  cp_progress_line *progress);
