/* SPDX-License-Identifier: MIT */
#pragma once

#include "analysis/repair/tuner.h"
#include "jobs/parameters/settings.h"

/* What the flags of `tune` ask for. */
typedef struct {
	/* The flags as the study stores them: a limit is under `limit`, however it was given. */
	cp_settings *settings;
	/* Each variable's first value is the start's. */
	cp_space *space;
	gboolean has_current;
	/* Of each objective, and then of what each limit bounds. It ends with NULL. */
	GPtrArray *names;
	/* Of cp_goal and of cp_limit. */
	GArray *goals;
	GArray *limits;
	const char *const *minimize;
	const char *const *maximize;
} cp_tuning_task;

/* `groups` declares the settings. Start from `{0}`, and clear it even after a failure. */
gboolean cp_tuning_task_read(cp_tuning_task *task, const cp_settings *given,
			     const cp_parameter *const *groups, cp_warnings *warnings,
			     GError **error);
void cp_tuning_task_clear(cp_tuning_task *task);

/* Refuses two objectives that are one column of the runs. */
gboolean cp_tuning_task_check_goals(const cp_tuning_task *task, const cp_table *runs,
				    GError **error);

/* Fills `point` with the configuration in a row of runs. FALSE if the space lacks it. */
gboolean cp_tuning_task_point(const cp_tuning_task *task, const cp_table *runs, size_t row,
			      int *point);
/* A value for each name, which the caller frees. NULL if the run failed or lacks one. */
double *cp_tuning_task_values(const cp_tuning_task *task, const cp_table *runs, size_t row);
