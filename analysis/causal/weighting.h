/* SPDX-License-Identifier: MIT */
#pragma once

#include "analysis/causal/arms.h"
#include "analysis/causal/outcome.h"

/*
 * Turns the g-formula's change into that of IPW, or with `is_augmented` of AIPW. Both sides must
 * have rows. Returns the share of the rows that had next to no chance of one of them.
 */
double cp_weigh_change(const cp_outcome *outcome, const cp_arms *arms, gboolean is_augmented,
		       uint64_t seed, cp_change *change);

/*
 * Turns it into cp_arms_compare_cells()'s, with any drift taken out. Where there are rows enough to
 * trust the model, the interval is no narrower than its own.
 */
void cp_change_by_cells(const cp_outcome *outcome, const cp_arms *arms, gboolean trusts_model,
			cp_change *change);
