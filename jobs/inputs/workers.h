/* SPDX-License-Identifier: MIT */
#pragma once

#include "base/progress.h"
#include "sink/harvest.h"

typedef cp_harvest *(*cp_harvest_task)(void *data, size_t index);

/*
 * Runs `task` for each index below `count`, each in a process of its own, since Babeltrace is not
 * made for threads. Returns the harvests by index. After a failure or Ctrl-C, later ones are NULL.
 */
GPtrArray *cp_workers_run(size_t count, unsigned max_workers, cp_harvest_task task, void *data,
			  cp_progress_line *progress);
