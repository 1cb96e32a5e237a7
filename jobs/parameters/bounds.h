/* SPDX-License-Identifier: MIT */
#pragma once

#include "analysis/repair/tuner.h"

/* Limits on what runs measure, as users write them: "peak_memory_bytes<1e9". */

/* Whether a rule of `require` is a single comparison whose left side is no option of the space. */
gboolean cp_rule_is_limit(const char *rule, const cp_space *space);

/* Fills `limit`, and returns the name of what it bounds. */
char *cp_limit_parse(const char *text, cp_limit *limit, GError **error);
