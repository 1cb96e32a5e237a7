/* SPDX-License-Identifier: MIT */
#pragma once

#include "base/space.h"
#include "jobs/parameters/settings.h"
#include "table/study.h"

/* `vary`, `range`, `require` and `forbid`: the configurations that may be tried. */
extern const cp_parameter cp_space_parameters[];

/* The variables of `vary` and `range`. Add the constraints once the space has all its values. */
cp_space *cp_settings_space(const cp_settings *settings, GError **error);
gboolean cp_settings_constrain(const cp_settings *settings, cp_space *space, GError **error);

/* The study of a table, in which a flag that those four name is not tied to others. */
cp_study *cp_settings_study_to_vary(const cp_settings *settings, const cp_table *table,
				    cp_warnings *warnings, GError **error);

/*
 * Like cp_space_around(), with the constraints. An option in `vary` keeps only those values and the
 * origin's, and a fixed variable only the origin's.
 */
cp_space *cp_settings_space_around(const cp_settings *settings, const cp_study *study,
				   const cp_config *origin, GError **error);
