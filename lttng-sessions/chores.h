/* SPDX-License-Identifier: MIT */
#pragma once

#include "lttng-sessions/recipe.h"

/* Runs the commands of a recipe that are not measured: --prepare, --clean-up, --build, --ready. */
typedef struct cp_chores cp_chores;

/* The arguments outlive it. */
cp_chores *cp_chores_new(const cp_recipe *recipe, cp_warnings *warnings);
/* Warns of the processes that those commands have left running, which may be meant to stay. */
void cp_chores_free(cp_chores *chores);

/* Both fail at the first command that does. */
gboolean cp_chores_prepare(cp_chores *chores, const cp_config *config, GError **error);
gboolean cp_chores_clean_up(cp_chores *chores, const cp_config *config, GError **error);

/*
 * Runs a command line for at most `limit_ns` (0: any time). Gives its status, or -1 if it cannot be
 * started. `tail` (may be NULL) is replaced with the end of what it printed.
 */
int cp_chores_run(cp_chores *chores, const char *line, const cp_config *config, int64_t limit_ns,
		  char **tail, GError **error);
