/* SPDX-License-Identifier: MIT */
#pragma once

#include "lttng-sessions/chores.h"
#include "lttng-sessions/server.h"

/* What a run needs in place, and later runs may share: filled templates, a build and a server. */
typedef struct cp_stage cp_stage;

/* Why a configuration cannot run. */
typedef struct {
	/* 0 if it can. */
	int status;
	/* "the build" or "the server", what became of it, and the end of what it printed. */
	const char *subject;
	const char *ending;
	const char *last_words;
} cp_setback;

/* `server` is NULL if the recipe has none. The arguments outlive the stage. */
cp_stage *cp_stage_new(const cp_recipe *recipe, cp_chores *chores, cp_server *server,
		       cp_warnings *warnings);
/* Stops the server, and leaves the files that templates wrote as they were before. */
void cp_stage_free(cp_stage *stage);

/*
 * Redoes what the configuration changes. `launch` has the server's environment and sampler. A
 * build or a server that fails is a setback, valid until the next call, and no error.
 */
gboolean cp_stage_set(cp_stage *stage, const cp_config *config, const cp_server_command *launch,
		      cp_setback *setback, GError **error);

/* After a run: the setback if the server has ended, so that it will be started again. */
cp_setback cp_stage_check(cp_stage *stage);

/* The next run gets a new server, whatever its options. */
void cp_stage_stop_server(cp_stage *stage);

/* A text that configurations share if they can run on one build and one start. */
char *cp_stage_key(const cp_recipe *recipe, const cp_config *config);

/* How often the server was started, or without one the build. */
size_t cp_stage_start_count(const cp_stage *stage);

/* Whether runs in a row share a start: there is a server, or a build that replaces the last. */
gboolean cp_stage_is_held(const cp_recipe *recipe, const cp_config *config);

/* Whether a change in this option costs a new start of the server, or a build. */
gboolean cp_stage_is_slow_to_change(const cp_recipe *recipe, const cp_config *config,
				    const char *option);

/* Sentences on when the build runs and the server restarts, for these options. May be empty. */
char *cp_stage_describe(const cp_recipe *recipe, const cp_config *config);
