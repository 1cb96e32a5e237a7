/* SPDX-License-Identifier: MIT */
#pragma once

#include "analysis/effect/plan.h"

/* Fills the estimator, the covariates and the mediators, from the user's graph or else the roles.
 */
gboolean cp_find_confounders(cp_plan *plan, cp_warnings *warnings, GError **error);
