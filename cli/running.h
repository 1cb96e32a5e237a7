/* SPDX-License-Identifier: MIT */
#pragma once

#include "jobs/parameters/spaces.h"
#include "lttng-sessions/profile.h"
#include "lttng-sessions/recipe.h"

/* The groups of parameters that `record`, `verify` and `debug` share. */

/* The study file, how options reach the program, and what is measured. */
extern const cp_parameter cp_recipe_parameters[];
/* What is traced. */
extern const cp_parameter cp_tracing_parameters[];

/* The recipe borrows from the settings and the program. */
cp_recipe cp_settings_recipe(const cp_settings *settings, const char *const *program);

cp_profile *cp_settings_profile(const cp_settings *settings, GError **error);
