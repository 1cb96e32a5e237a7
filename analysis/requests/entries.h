/* SPDX-License-Identifier: MIT */
#pragma once

#include "analysis/requests/groups.h"

/*
 * Adds the entries and their samples to a network that has a task for each group. A server's
 * requests are one entry if they call the same tasks. Warns of locks that the model cannot hold.
 */
void cp_add_entries(cp_lqn *network, const GPtrArray *groups, cp_warnings *warnings);
