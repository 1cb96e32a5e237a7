/* SPDX-License-Identifier: MIT */
#pragma once

#include "analysis/causal/frame.h"

/*
 * Fills the rest of a factor from its cells. `windows` has a window for each row, and
 * `window_counts` how many each row stands for. Adds the factor's feature to the design.
 */
void cp_factor_read(cp_factor *factor, const size_t *windows, const size_t *window_counts,
		    cp_design *design);
void cp_factor_clear(cp_factor *factor);
