/* SPDX-License-Identifier: MIT */
#pragma once

#include "lttng-sessions/profile.h"
#include "lttng-sessions/recipe.h"
#include "lttng-sessions/sampler/sampler.h"
#include "table/table.h"

/* The window of a run that is not recorded. */
#define CP_WARM_UP 0

/* Runs a recipe again and again, and makes each run a window. */
typedef struct cp_runner cp_runner;

typedef struct {
	const cp_profile *profile;
	/* Where a new session writes, or else the session to join. With neither, none is used. */
	const char *folder;
	const char *session;
	/* What the trace says of itself, such as "minimize=cpu_ms". */
	const cp_config *roles;
} cp_tracing;

/*
 * The recipe and the warnings outlive the runner. While it lives, the signals that would end the
 * process make cp_runner_run() fail instead (see cp_interrupt_signal()).
 */
cp_runner *cp_runner_new(const cp_recipe *recipe, const cp_tracing *tracing, cp_warnings *warnings,
			 GError **error);
/* Ends the session, after which its trace is whole. */
void cp_runner_free(cp_runner *runner);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(cp_runner, cp_runner_free)

/*
 * Sets the system and the stage up, prepares, runs the program, cleans up and restores the system.
 * Returns the reading with the window and its configuration. A program, a build or a server that
 * fails is no error.
 */
cp_table *cp_runner_run(cp_runner *runner, const cp_config *config, uint64_t window,
			GError **error);

/* Who samples a run, or NULL, and the perf.data that each run replaces. All are borrowed. */
typedef struct {
	cp_sampler *sampler;
	const char *path;
	/* The same for the server, which is started anew for another sampler. */
	cp_sampler *server_sampler;
	const char *server_path;
} cp_sampling;

/* Holds for the runs that follow. */
void cp_runner_sample(cp_runner *runner, cp_sampling sampling);

/* How many unrecorded runs follow each later start of the server. */
void cp_runner_warm_servers(cp_runner *runner, size_t run_count);
/* The unrecorded runs so far, those included. */
size_t cp_runner_warm_ups_done(const cp_runner *runner);

/* The next run gets a new server, if there is one. */
void cp_runner_stop_server(cp_runner *runner);

/* A sentence on the last run that failed, with the end of its standard error, or NULL. */
const char *cp_runner_last_failure(const cp_runner *runner);

/* Where the events and the energy come from, for people. */
char *cp_runner_describe_sources(const cp_runner *runner);

gboolean cp_runner_traces_kernel(const cp_runner *runner);

/* Adds the names of the tracepoints that were counted and never hit. */
void cp_runner_list_silent(const cp_runner *runner, GStrvBuilder *names);
