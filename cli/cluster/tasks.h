/* SPDX-License-Identifier: MIT */
#pragma once

#include "cli/cluster/parts.h"

/* A task is a file that says which parts to make, from what, and with which flags. */

/*
 * Shares the parts (of cp_stored_part) among at most `max_count` tasks with about as much to read
 * each, and writes these in `folder`. Returns their shell commands, which work from any folder.
 */
GStrv cp_tasks_write(const cp_input_plan *plan, const GPtrArray *parts, size_t max_count,
		     const char *folder, GError **error);

/* Makes those of a task's parts that are not there yet. A bad input does not stop the others. */
gboolean cp_task_run(const char *path, GError **error);

/* The shell command that runs this very program with these words, in the present folder. */
char *cp_task_command(const char *const *words);

gboolean cp_task_make_folder(const char *folder, GError **error);
