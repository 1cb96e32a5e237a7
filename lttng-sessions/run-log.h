/* SPDX-License-Identifier: MIT */
#pragma once

#include "base/config.h"
#include "table/table.h"

/* A table of runs whose file is brought up to date after each one, so that a kill loses none. */
typedef struct cp_run_log cp_run_log;

/*
 * Takes `earlier`, the rows to start from. With a NULL `path` there is no file. Each new row gets
 * a cell for each of the notes.
 */
cp_run_log *cp_run_log_new(const char *path, cp_table *earlier, const cp_config *notes);
void cp_run_log_free(cp_run_log *log);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(cp_run_log, cp_run_log_free)

gboolean cp_run_log_add(cp_run_log *log, const cp_table *reading, GError **error);

const cp_table *cp_run_log_table(const cp_run_log *log);
