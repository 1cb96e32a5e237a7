/* SPDX-License-Identifier: MIT */
#pragma once

#include "analysis/queueing/network.h"

#define CP_MAX_CLIENTS 10000
#define CP_MAX_LOADS 64
#define CP_MAX_CORES 1024

/* What-if questions, as a user types them. Each list is NULL-terminated. */
typedef struct {
	/* TASK=N or TASK=unlimited. */
	const char *const *threads;
	/* PROCESSOR=N, or N alone where there is one processor. */
	const char *const *cores;
	/* TASK=FACTOR, with or without an `x`, or TASK=DURATION. */
	const char *const *demands;
	/* The mean think time, or a negative number to leave it. */
	double think_ns;
} cp_changes;

gboolean cp_changes_are_empty(const cp_changes *changes);

/* The error (CP_ERROR_USAGE) says which names and values would do. */
gboolean cp_changes_apply(const cp_changes *changes, cp_lqn *network, GError **error);

/* Reads numbers of clients, such as "1", "2" and "4", into an array of unsigned. */
GArray *cp_parse_loads(const char *const *words, GError **error);
