/* SPDX-License-Identifier: MIT */
#pragma once

#include "base/config.h"
#include "lttng-sessions/profile.h"

/* Fails if the profile picks functions by their addresses in another build than the command's. */
gboolean cp_check_filtered_builds(const cp_profile *profile, const char *const *program,
				  const cp_config *config, GError **error);
