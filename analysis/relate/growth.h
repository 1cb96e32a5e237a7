/* SPDX-License-Identifier: MIT */
#pragma once

#include "analysis/relate/sampled.h"

/* Whether both sides have enough windows to show how much they vary by themselves. */
gboolean cp_growth_is_calibrated(const cp_sampled_profile *profile);

/*
 * The change of the time per window in the stacks that end at the selected nodes (a flag for each),
 * at the good side's pace. Its interval comes from the spread between runs, and is never narrower
 * than that of sampling alone. Without enough windows it has none, and a cautious p-value.
 */
cp_change cp_growth_measure(const cp_sampled_profile *profile, const gboolean *is_selected);

/* Whether a change is too large to come from code placement or an unevenly slower machine. */
gboolean cp_growth_is_material(const cp_sampled_profile *profile, const cp_change *change);
