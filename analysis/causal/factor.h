/* SPDX-License-Identifier: MIT */
#pragma once

#include "analysis/causal/frame.h"

/*
 * Fills a factor from its column. `windows` has a window for each row, and `window_counts` how
 * many each row stands for. Adds the factor's feature to the design.
 */
void cp_factor_init(cp_factor *factor, const cp_study *study, const cp_column *column,
		    const size_t *windows, const size_t *window_counts, cp_design *design);
void cp_factor_clear(cp_factor *factor);
