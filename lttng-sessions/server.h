/* SPDX-License-Identifier: MIT */
#pragma once

#include "base/warnings.h"
#include "lttng-sessions/profile.h"
#include "lttng-sessions/sampler/sampler.h"
#include "table/server.h"
#include "table/table.h"

/* A program that outlives runs, with all that it starts. It can be started again and again. */
typedef struct cp_server cp_server;

/*
 * Call it before this thread has counters (counters.h), or they would count the server too. The
 * tracepoints of `counted`, which may be NULL, are counted. It and the warnings outlive the server.
 */
cp_server *cp_server_new(const cp_profile *counted, gboolean shows_output, cp_warnings *warnings);
/* Stops it. */
void cp_server_free(cp_server *server);

typedef struct {
	const char *const *words;
	const char *const *environment;
	/* How long it may take to stop. */
	int64_t patience_ns;
	/* Follows all its processes. May be NULL. */
	cp_sampler *sampler;
} cp_server_command;

/* It must have been stopped. A program that cannot be run ends with status 127. */
gboolean cp_server_start(cp_server *server, const cp_server_command *command, GError **error);

/* Whether it was started, and has been neither stopped nor left without a process. */
gboolean cp_server_is_running(cp_server *server);

/* Ends all its processes, and gives the status of the first. Does nothing to a stopped one. */
int cp_server_stop(cp_server *server);

/* The end of what it has printed since it started, or since the last run began. */
const char *cp_server_last_words(cp_server *server);

/* Between these two it is measured. Its metrics and counts go in the reading. */
void cp_server_begin_run(cp_server *server);
void cp_server_end_run(cp_server *server, cp_table *reading);

/* Keeps its thread from reading, so that this process's own totals of reads stand still. */
void cp_server_pause_watching(cp_server *server, gboolean is_paused);

/* Adds the names of the tracepoints that it never hit. */
void cp_server_list_silent(const cp_server *server, GStrvBuilder *names);
