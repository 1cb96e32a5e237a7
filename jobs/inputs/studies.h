/* SPDX-License-Identifier: MIT */
#pragma once

#include <glib.h>

/* The folders that `record` writes. Their table has every run, whatever befell their traces. */

#define CP_RUNS_FILE "runs.csv"
#define CP_STUDY_FILE "study.conf"

/* The studies' folders among `paths` (which ends with NULL), and in them. */
GPtrArray *cp_studies_find(const char *const *paths);

/* Whether the study was meant to have a trace. */
gboolean cp_study_was_traced(const char *study);

/* The rows of its table; 0 if that cannot be read. */
size_t cp_study_run_count(const char *study);

/* In `inputs` (of cp_input), puts each study's table in the place of its traces. */
void cp_studies_use_tables(const GPtrArray *studies, GPtrArray *inputs);

/* Whether a path is the CP_RUNS_FILE of a study. */
gboolean cp_is_table_of_study(const char *path);
