/* SPDX-License-Identifier: MIT */
#pragma once

#include "jobs/parameters/settings.h"

/*
 * Before any work: fails if a file that the settings ask for could not be written, is asked for
 * twice, or would destroy one of `inputs` (which ends with NULL) or a file that a parameter reads.
 * `groups` declares the settings.
 */
gboolean cp_check_destinations(const cp_settings *settings, const cp_parameter *const *groups,
			       const char *const *inputs, GError **error);
