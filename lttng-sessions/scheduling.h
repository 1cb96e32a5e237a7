/* SPDX-License-Identifier: MIT */
#pragma once

#include <glib.h>
#include <sched.h>

/* Where and how urgently a process runs. What is not given is inherited. */
typedef struct {
	gboolean has_cpus;
	cpu_set_t cpus;
	gboolean has_policy;
	int policy;
	int priority;
	gboolean has_nice;
	int nice;
} cp_scheduling;

/* Reads a list such as "0,2-3", a policy such as "batch" or "fifo:10", and a nice value, or NULLs.
 */
gboolean cp_scheduling_parse(cp_scheduling *scheduling, const char *cpus, const char *policy,
			     const char *nice, GError **error);

/* Applies it to this process, safely after fork(). Returns NULL, or what failed, with errno set. */
const char *cp_scheduling_apply(const cp_scheduling *scheduling);
