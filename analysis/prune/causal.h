/* SPDX-License-Identifier: MIT */
#pragma once

#include "analysis/prune/probes.h"

/*
 * Adds to a choice what the ranking and its explanations need, as cheaply as it can be had:
 *
 * - the events that carry an option's effect to the objective;
 * - enough counts, none of them a symptom, to predict the objective to within `tolerance` of the R²
 * of any set;
 * - the few calls that hold much of the time, even if their count never varies.
 *
 * The whole stays within `budget`, a share of the events.
 */
void cp_choose_causally(const cp_probes *probes, double tolerance, double budget,
			cp_keeping *choice);
