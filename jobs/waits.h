/* SPDX-License-Identifier: MIT */
#pragma once

#include "jobs/parameters/settings.h"

/* `tid` and `top`, for whatever runs the job with a format of its own. */
extern const cp_parameter cp_waits_parameters[];
