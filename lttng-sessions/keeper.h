/* SPDX-License-Identifier: MIT */
#pragma once

#include <glib.h>
#include <stdint.h>

/*
 * The process between this one and a server. Whatever the server starts stays its descendant, even
 * a daemon, and it stops them all once its lifeline is closed, as happens if this process is
 * killed.
 */
typedef struct {
	const char *const *words;
	const char *const *environment;
	/* The reading end of a pipe. One byte starts the server, and the end of file stops it. */
	int lifeline;
	/* Both ends of the pipe for what the server prints. */
	int output[2];
	/* How long the server has between SIGTERM and SIGKILL. */
	int64_t patience_us;
} cp_keeper;

/* For a process just forked. Exits with the server's status, once no descendant is left. */
G_GNUC_NORETURN void cp_keeper_become(const cp_keeper *keeper);
