/* SPDX-License-Identifier: MIT */
#pragma once

#include <glib.h>
#include <sys/types.h>

/*
 * A program that comes with the command and works beside it. A mere fork would not do: it can
 * inherit a lock that another thread holds, and then hangs at its next allocation.
 */
typedef struct {
	pid_t pid;
	/* The other end is the helper's standard input. */
	int socket;
} cp_helper;

/* The helper has a reader of its own output here, so that what it starts never gets SIGPIPE. */
#define CP_HELPER_OUTPUT_READER 3

/*
 * Starts it in a session of its own, out of an interrupt's reach. It prints to the pipe `output`,
 * unless that is NULL. Its id is 0 after a failure.
 */
cp_helper cp_helper_start(const char *name, int socket_type, const int *output, GError **error);
