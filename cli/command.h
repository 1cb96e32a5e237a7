/* SPDX-License-Identifier: MIT */
#pragma once

#include "cli/flags.h"
#include "jobs/job.h"

/* The exit status of a result that should fail a build. */
#define CP_EXIT_FINDING 3
/* What a shell reports for Ctrl-C: the result is of a part of the input. */
#define CP_EXIT_INTERRUPTED 130

/* A subcommand with a main function of its own. It takes the place of a job of the same name. */
typedef struct {
	const cp_synopsis *synopsis;
	/* Returns the exit status. If it sets `error`, that decides the status instead. */
	int (*main)(const cp_invocation *invocation, GError **error);
} cp_command;

/* Reads the operands, runs the job on them and returns the exit status. */
int cp_command_run_job(const cp_job *job, const cp_invocation *invocation, GError **error);

/* The synopses of all subcommands, sorted by name. */
GPtrArray *cp_subcommands(void);

/* Runs the subcommand `words[0]` with the words after it, and returns the exit status. */
int cp_command_dispatch(const char *const *words, GError **error);
