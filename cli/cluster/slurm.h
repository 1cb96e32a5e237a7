/* SPDX-License-Identifier: MIT */
#pragma once

#include "jobs/parameters/settings.h"

/* A Slurm job array with a task for each of some shell commands. */
typedef struct {
	const char *name;
	const char *const *commands;
	/* An option for sbatch that the user's come after, or NULL. */
	const char *option;
	/* For the tasks' logs. It exists, and every node sees it. */
	const char *folder;
} cp_slurm_array;

/*
 * Submits the array with the `sbatch` options of the settings, waits until Slurm has none of it
 * left, and returns the job's number. Slurm forgets how tasks ended, so the caller judges them by
 * the files that they leave. A signal that would end the process cancels the job, and fails.
 */
char *cp_slurm_run(const cp_slurm_array *array, const cp_settings *settings, GError **error);

/* Sentences for an error: how the first task that failed ended, and where the logs are. */
char *cp_slurm_explain_failure(const cp_slurm_array *array, const char *job);
