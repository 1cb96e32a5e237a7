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

/*
 * The threads that could serve a group's requests. At a light load one of them may do it all, so
 * these are all that resemble the busiest: in name, in process, and in the call where they idle.
 * CP_UNLIMITED where each connection or request gets a new thread. Warns of any that never ran.
 */
unsigned cp_count_pool(const cp_group *group, const cp_replay *replay, const cp_activity *activity,
		       cp_warnings *warnings);

/*
 * Adds the network's processors, and returns that of each group. Tasks that ran on a common CPU
 * share a processor, whose cores are all the CPUs that any of them ran on. Warns where these may
 * not be all, and where other work kept them busy. `span_ns` is the time that the rounds cover.
 */
size_t *cp_find_processors(cp_lqn *network, const GPtrArray *groups, const cp_activity *activity,
			   double span_ns, cp_warnings *warnings);

/*
 * Adds the entries and their samples to a network that has a task for each group. A server's
 * requests are one entry if they call the same tasks. Warns of locks that the model cannot hold.
 */
void cp_add_entries(cp_lqn *network, const GPtrArray *groups, cp_warnings *warnings);
