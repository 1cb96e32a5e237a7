/* SPDX-License-Identifier: MIT */
#pragma once

#include "analysis/requests/groups.h"

typedef struct {
	/* CP_UNLIMITED where each connection or request gets a new thread. */
	unsigned threads;
	/* How many of them are counted by their name alone, since they never ran. */
	unsigned unseen;
} cp_pool;

/*
 * The threads that could serve a group's requests. At a light load one of them may do it all, so
 * these are all that resemble the busiest: in name, in process, and in the call where they idle.
 */
cp_pool cp_count_pool(const cp_group *group, const cp_replay *replay, const cp_activity *activity);
