/* SPDX-License-Identifier: MIT */
#pragma once

#include <glib.h>

typedef void (*cp_task)(size_t index, void *data);

/*
 * Runs `task` for each index below `count` on at most `threads` threads (0: one per core), and
 * returns when all are done. A task writes only to its own slot of the result.
 */
void cp_parallel_for(unsigned threads, size_t count, cp_task task, void *data);
