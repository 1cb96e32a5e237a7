/* SPDX-License-Identifier: MIT */
#pragma once

#include "analysis/causal/estimate.h"
#include "jobs/job.h"

extern const cp_job cp_rank_job;

/* What to rank and how: all of the job's own parameters but `format`. */
extern const cp_parameter cp_ranking_parameters[];

#define CP_MIN_CHANGE_PARAMETER                                                                    \
	{                                                                                          \
		.name = "min-change", .type = CP_PARAMETER_NUMBER, .placeholder = "PERCENT",       \
		.fallback = G_STRINGIFY(CP_LEAST_CHANGE_PCT),                                      \
		.help = "A smaller change is too small to matter.", .maximum = 100,                \
	}
