/* SPDX-License-Identifier: MIT */
#pragma once

#include "cli/flags.h"
#include "lttng-sessions/plan.h"
#include "lttng-sessions/recipe.h"

/*
 * The plan of `record`, which returns to --current and keeps restarts and builds few. The space
 * gains the values of --current and the constraints, and outlives the plan.
 */
cp_run_plan *cp_study_plan_new(const cp_settings *settings, const cp_recipe *recipe,
			       cp_space *space, GError **error);
