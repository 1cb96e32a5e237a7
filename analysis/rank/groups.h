/* SPDX-License-Identifier: MIT */
#pragma once

#include "analysis/rank/ranking.h"

/*
 * Subsystems, as groups of events. The user's rules (`NAME=GLOB`, in a NULL-terminated list or
 * NULL) come before the built-in ones, and the first rule that matches an event has it.
 */

/* Fails on a malformed rule, and warns of one that matches no event. */
gboolean cp_groups_check(const char *const *rules, const cp_study *study, cp_warnings *warnings,
			 GError **error);

/* Adds a part to `groups` for each group of the events in `via`, with the sum of their shares. */
void cp_groups_attribute(const char *const *rules, const GPtrArray *via, GPtrArray *groups);
