/* SPDX-License-Identifier: MIT */
#pragma once

#include <sys/types.h>

#include "table/table.h"

/* What a tree of processes uses while it goes on running. */

/* A reading of the CPU time and the kernel's counts so far, with the processes that have ended. */
cp_table *cp_usage_so_far(pid_t root);

/* Puts the growth between two of those in a reading, where it is known. */
void cp_usage_note(cp_table *reading, const cp_table *before, const cp_table *after);

/* Whether a process in the tree lets its children end without a trace in those totals. */
gboolean cp_usage_loses_workers(pid_t root);

/* The memory that the descendants of `root` hold now. A page that they share counts once. */
double cp_usage_memory_bytes(pid_t root);
