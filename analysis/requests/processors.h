/* SPDX-License-Identifier: MIT */
#pragma once

#include "analysis/requests/groups.h"

/*
 * Adds the network's processors, and returns that of each group. Tasks that ran on a common CPU
 * share a processor, whose cores are all the CPUs that any of them ran on. Warns where these may
 * not be all, and where other work kept them busy. `span_ns` is the time that the rounds cover.
 */
size_t *cp_find_processors(cp_lqn *network, const GPtrArray *groups, const cp_activity *activity,
			   double span_ns, cp_warnings *warnings);
