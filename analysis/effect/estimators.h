/* SPDX-License-Identifier: MIT */
#pragma once

#include "analysis/effect/cohort.h"
#include "analysis/effect/means.h"

/* Each fills the means, or gives `effect` its reason and returns FALSE. */

/*
 * Compares levels by adjustment or through the front door. With mediators, adjustment also gives
 * the crossed mean, or else a reason in `effect->split_reason`.
 */
gboolean cp_estimate_levels(const cp_cohort *cohort, const cp_plan *plan, cp_means *means,
			    cp_effect *effect, cp_warnings *warnings);

/* Changes quantities. `assumption` is set to a constant sentence on the shape that was fitted. */
gboolean cp_estimate_dose(const cp_cohort *cohort, const cp_plan *plan, cp_means *means,
			  const char **assumption, cp_effect *effect, cp_warnings *warnings);
