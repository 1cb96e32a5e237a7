/* SPDX-License-Identifier: MIT */
#pragma once

#include <babeltrace2/babeltrace.h>
#include <glib.h>

/*
 * Between these two calls the first Ctrl-C ends the reading, and only a second one the process.
 * They do nothing if the signal is ignored or already has a handler.
 */
void cp_interrupt_catch(void);
void cp_interrupt_release(void);
/* In between, FALSE lets the first one end the process, for work that has no partial result. */
void cp_interrupt_defer(gboolean defers);

gboolean cp_interrupt_happened(void);
/* For graphs, so that a source stops waiting. */
const bt_interrupter *cp_interrupt_interrupter(void);

/*
 * Babeltrace asserts on some damaged packets, and a mapped file that shrinks raises SIGBUS. While
 * `path` is not NULL, either becomes a message that names it, and the exit status of bad input.
 */
void cp_interrupt_blame_faults_on(const char *path);
