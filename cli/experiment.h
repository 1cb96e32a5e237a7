/* SPDX-License-Identifier: MIT */
#pragma once

#include "cli/flags.h"
#include "jobs/parameters/spaces.h"
#include "lttng-sessions/profile.h"
#include "lttng-sessions/recipe.h"
#include "table/table.h"

/*
 * A series of runs as the command line asks for it: their recipe, session, saved table, progress
 * and warnings. The settings declare the groups of parameters below.
 */
typedef struct cp_experiment cp_experiment;

typedef struct {
	/* Where a new session writes, unless the user wants none. */
	const char *trace_folder;
	/* Where `--profile samples` writes, or NULL for inside the trace's folder. */
	const char *samples_folder;
	/* The file of the runs' table, or NULL. The rows that it has are kept. */
	const char *table_path;
	/* How many runs are to come, at most. */
	size_t run_count;
	/* Both end with NULL. */
	const char *const *minimize;
	const char *const *maximize;
	/* The headers of columns to leave empty in the table, or NULL. They outlive the runs. */
	const char *const *empty_columns;
} cp_series;

/* Adds the flags of `--study` to the settings, but for `ignored`. The arguments outlive it. */
cp_experiment *cp_experiment_new(const cp_invocation *invocation, const char *const *ignored,
				 cp_warnings *warnings, GError **error);
void cp_experiment_free(cp_experiment *experiment);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(cp_experiment, cp_experiment_free)

/* Its program is empty if neither the command line nor the study file has one. */
const cp_recipe *cp_experiment_recipe(const cp_experiment *experiment);

/* Has the runs to come use another program, which outlives them. */
void cp_experiment_set_program(cp_experiment *experiment, const char *const *program);

/* Warns of each option with several values that never reaches the program. */
void cp_experiment_warn_of_unused(const cp_experiment *experiment, const cp_space *space,
				  cp_warnings *warnings);

/* Starts the session, and says what it records. */
gboolean cp_experiment_start(cp_experiment *experiment, const cp_series *series, GError **error);

/* Samples the runs that follow into FOLDER/WINDOW.folded, and says how. NULL ends that. */
gboolean cp_experiment_sample(cp_experiment *experiment, const char *folder, GError **error);

/* The runs that `--warm-up-runs` asks for, or `usual_count` if it is not given. */
size_t cp_experiment_warm_up_count(const cp_experiment *experiment, size_t usual_count);
gboolean cp_experiment_warm_up(cp_experiment *experiment, const cp_config *config, size_t count,
			       GError **error);

/* What a run may take of a budget: where options reach a server, it may need its own warm-up. */
size_t cp_experiment_run_cost(const cp_experiment *experiment, const cp_space *space);
/* The runs since the start, with every warm-up. Call it before the experiment stops. */
size_t cp_experiment_spent(const cp_experiment *experiment);

/* Runs and saves one window, and returns its reading. Window 0 takes the next free number. */
cp_table *cp_experiment_run(cp_experiment *experiment, const cp_config *config, uint64_t window,
			    GError **error);

/*
 * Before configurations (each may be NULL) that will be compared with each other: brings together,
 * in `order`, those that share a build and a server. If they need several starts, none is shared
 * with an earlier round, so that rounds are independent.
 */
void cp_experiment_begin_round(cp_experiment *experiment, const GPtrArray *configs, size_t *order);

/* A sentence on the last run that failed, or NULL. */
const char *cp_experiment_last_failure(const cp_experiment *experiment);

/* Ends the session, if it is running. */
void cp_experiment_stop(cp_experiment *experiment);

/* Stops, and warns of failed runs and of events that never came. */
void cp_experiment_finish(cp_experiment *experiment);

/* The groups of parameters that `record`, `verify` and `debug` share. */

/* The study file, how options reach the program, and what is measured. */
extern const cp_parameter cp_recipe_parameters[];
/* What is traced. */
extern const cp_parameter cp_tracing_parameters[];

/* The recipe borrows from the settings and the program. */
cp_recipe cp_settings_recipe(const cp_settings *settings, const char *const *program);

/* What a recipe needs to run the values of `vary` and `current` that are not UTF-8. */
cp_config *cp_settings_escaped_values(const cp_settings *settings);

cp_profile *cp_settings_profile(const cp_settings *settings, GError **error);

/* Whether `--profile` has "samples", and whether anything is asked for that takes a session. */
gboolean cp_settings_ask_samples(const cp_settings *settings);
gboolean cp_settings_need_trace(const cp_settings *settings);
