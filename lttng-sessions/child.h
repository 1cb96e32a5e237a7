/* SPDX-License-Identifier: MIT */
#pragma once

#include <stdint.h>

#include "lttng-sessions/sampler/sampler.h"
#include "lttng-sessions/scheduling.h"
#include "table/table.h"

/* The status of a run that was stopped at its time limit, as with timeout(1). */
#define CP_STATUS_TIMED_OUT 124

/* A program to run to its end, in a process group of its own. */
typedef struct {
	const char *const *words;
	const char *const *environment;
	/* The file for standard input; NULL is /dev/null. */
	const char *input;
	cp_scheduling scheduling;
	/* 0 for none. */
	int64_t time_limit_ns;
	/* Is attached to the program before it starts. May be NULL. */
	cp_sampler *sampler;

	/*
	 * Gets what the program writes to `stream` (1 or 2). Without it, standard output is
	 * dropped, standard error is ours, and what the program starts may outlive it, as a server
	 * should.
	 */
	void (*on_output)(int stream, const char *bytes, size_t length, void *data);
	/* Called ten times a second while the program runs. May be NULL. */
	void (*on_tick)(void *data);
	/* Called before and after a moment when no other thread may do I/O. May be NULL. */
	void (*on_hush)(gboolean is_hushed, void *data);
	void *data;
	/* Whether it gets ten more seconds when this process is asked to end, as clean-up does. */
	gboolean outlasts_interrupt;
	/*
	 * If given, processes that leave its process group are killed at its end too, and their
	 * names are added here.
	 */
	GStrvBuilder *strays;
} cp_child;

/*
 * Needs cp_run_signals_catch(); an interrupt ends the program. Gives a reading with the status (128
 * plus the signal, if one ended it), the times, the peak memory and the kernel's own counts for the
 * program and the children that it waited for. Fails only if the program cannot be started.
 */
cp_table *cp_child_run(const cp_child *child, GError **error);

/* "passed the time limit", or "ended with status 3". */
char *cp_child_describe_ending(const cp_child *child, int status);
