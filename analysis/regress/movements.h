/* SPDX-License-Identifier: MIT */
#pragma once

#include "analysis/regress/regress.h"

/* The event columns that moved (cp_movement), at a false-discovery rate of `alpha`. */
GArray *cp_movements_find(const cp_sides *sides, const cp_adjustment *adjustment, double alpha);
