/* SPDX-License-Identifier: MIT */
#pragma once

#include "cli/experiment.h"

/*
 * The folder that `record` writes: study.conf, runs.csv, and trace-1, trace-2, ... for each time
 * that it was started.
 */
typedef struct cp_study_folder cp_study_folder;

/*
 * Makes and locks the folder, and saves the study in it. If it has runs already, they must be of
 * the same study: only the flags in `changeable` may differ. `groups` declares the settings.
 * A study.conf that somebody wrote or edited is never replaced, and must be of the same study too.
 */
cp_study_folder *cp_study_folder_open(const char *path, const cp_settings *settings,
				      const cp_parameter *const *groups,
				      const char *const *changeable, const char *const *program,
				      GError **error);
void cp_study_folder_free(cp_study_folder *folder);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(cp_study_folder, cp_study_folder_free)

/* Where more runs go: its table, and a trace folder that is not there yet. */
cp_series cp_study_folder_series(const cp_study_folder *folder);

gboolean cp_study_folder_has_run(const cp_study_folder *folder, size_t window);
