/* SPDX-License-Identifier: MIT */
#pragma once

#include "analysis/regress/stopping.h"
#include "cli/experiment.h"

/* Runs an old and a new command in rounds: each once, under one configuration, in random order. */
typedef struct cp_rounds cp_rounds;

/* The two operands are the commands. The arguments outlive it. */
cp_rounds *cp_rounds_new(const cp_invocation *invocation, cp_warnings *warnings, GError **error);
void cp_rounds_free(cp_rounds *rounds);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(cp_rounds, cp_rounds_free)

/* How many configurations the rounds go through; 1 if they are too many to repeat. */
size_t cp_rounds_config_count(const cp_rounds *rounds);

/* Warms both commands up. The roles name the objectives, and outlive the rounds. */
gboolean cp_rounds_start(cp_rounds *rounds, const cp_roles *roles, GError **error);

/* Runs a round, and adds both of its runs to the table or neither. NULL is the plan's next choice.
 */
gboolean cp_rounds_measure(cp_rounds *rounds, const cp_config *chosen, cp_table *runs,
			   GError **error);

/* A configuration of the plan that has these values, or else any. It has no version. */
cp_config *cp_rounds_find_config(cp_rounds *rounds, const cp_config *where);

/* The runs that follow leave their stacks in FOLDER/WINDOW.folded. */
gboolean cp_rounds_sample(cp_rounds *rounds, const char *folder, GError **error);

/* Fails if the old command has never succeeded. */
gboolean cp_rounds_check_old(const cp_rounds *rounds, GError **error);

/* Ends the experiment, and warns of failed runs. */
void cp_rounds_finish(cp_rounds *rounds);
