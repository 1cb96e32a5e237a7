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

gboolean cp_interrupt_happened(void);
/* For graphs, so that a source stops waiting. */
const bt_interrupter *cp_interrupt_interrupter(void);

/*
 * Babeltrace asserts on some damaged packets. While `path` is not NULL, an abort becomes a message
 * that names it, and the exit status of bad input.
 */
void cp_interrupt_blame_aborts_on(const char *path);
