/* SPDX-License-Identifier: MIT */
#pragma once

#include "sink/calls/tree.h"
#include "sink/observer.h"

/* What to make of the call stacks. Each list is NULL-terminated, or NULL. */
typedef struct {
	/* Files and folders in which to look for the traced binaries. */
	const char *const *symbol_paths;
	/* Whether each function gets the columns calls.NAME, self.NAME and total.NAME. */
	gboolean adds_columns;
	/* Whether the time between other entry and exit events gets them too. */
	gboolean adds_span_columns;
	/*
	 * Whether the tree keeps a sample of each window, with the other events in it. A trace
	 * without any window is then one window.
	 */
	gboolean keeps_samples;
	/* See cp_keys_new(). */
	const char *const *keys;
	/* The field that weighs an event, or NULL. */
	const char *weight;
} cp_call_options;

cp_observer *cp_call_observer_new(const cp_call_options *options);

/* Of an observer made here, which owns it. */
const cp_call_tree *cp_call_observer_tree(const cp_observer *observer);
/* Whether it has read a trace, and not only tables. */
gboolean cp_call_observer_saw_trace(const cp_observer *observer);
