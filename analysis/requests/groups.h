/* SPDX-License-Identifier: MIT */
#pragma once

#include "analysis/requests/cycles.h"
#include "analysis/requests/workers.h"
#include "base/warnings.h"

/* No more tasks than this are modelled. */
#define CP_MAX_TASKS 200

/* The requests that make one task: those of the processes with one name and one port. */
typedef struct {
	char *name;
	size_t host;
	/* The port that it serves, or 0 if that is not known. */
	unsigned port;
	gboolean is_client;
	gboolean is_untraced;
	/* Of cp_excerpt. */
	GArray *excerpts;
} cp_group;

/*
 * The groups of one system: first its clients (`client`, or if that is NULL the program with the
 * most rounds), then whatever they call, and other clients of the same servers. Sets the `group`
 * of each request in them.
 */
GPtrArray *cp_group_requests(const cp_replay *replay, const GArray *periods, const char *client,
			     cp_warnings *warnings, GError **error);

static inline const cp_excerpt *cp_group_excerpt(const cp_group *group, size_t index)
{
	return &g_array_index(group->excerpts, cp_excerpt, index);
}

/* The request that a step's message began, or NULL. */
cp_request *cp_step_callee(const cp_traced_step *step);
