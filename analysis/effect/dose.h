/* SPDX-License-Identifier: MIT */
#pragma once

#include "analysis/effect/plan.h"

/* The effect of changing quantities, which are the frame's first factors. It adds an assumption. */
cp_change cp_estimate_dose(cp_plan *plan, const cp_frame *frame, cp_warnings *warnings);
