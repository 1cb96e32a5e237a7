/* SPDX-License-Identifier: MIT */
#pragma once

#include "jobs/job.h"

extern const cp_job cp_rank_job;

/* What to rank and how: all of the job's own parameters but `format`. */
extern const cp_parameter cp_ranking_parameters[];
