/* SPDX-License-Identifier: MIT */
#pragma once

#include "lttng-sessions/profile.h"
#include "lttng-sessions/recipe.h"
#include "plugin/settings.h"

/* The groups of parameters that `record`, `verify` and `debug` share. */

/* `study`, `vary`, `require` and `forbid`. */
extern const cp_parameter cp_space_parameters[];
/* How options reach the program, and what is measured. */
extern const cp_parameter cp_recipe_parameters[];
/* What is traced. */
extern const cp_parameter cp_tracing_parameters[];

/* The variables of `vary`. Add the constraints once the space has all its values. */
cp_space *cp_settings_space(const cp_settings *settings, GError **error);
gboolean cp_settings_constrain(const cp_settings *settings, cp_space *space, GError **error);

/* The recipe borrows from the settings and the program. */
cp_recipe cp_settings_recipe(const cp_settings *settings, const char *const *program);

cp_profile *cp_settings_profile(const cp_settings *settings, GError **error);
