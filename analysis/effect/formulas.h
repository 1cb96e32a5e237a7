/* SPDX-License-Identifier: MIT */
#pragma once

#include "analysis/effect/plan.h"

/*
 * Compares levels by the formulas that the core does not have: the front door, the mediation
 * formula, and the textbook's linear forms. Fills the effect's split or the reason for none, and
 * returns the whole change.
 */
cp_change cp_estimate_by_formulas(const cp_plan *plan, cp_gaps *gaps);
