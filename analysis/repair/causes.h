/* SPDX-License-Identifier: MIT */
#pragma once

#include <stdint.h>

#include "analysis/repair/surrogate.h"

/* An option that the fault is blamed on. */
typedef struct {
	size_t variable;
	/* Its part of the gap between the fault and the good windows: the largest over the
	 * objectives. */
	double share;
	/* The same for each objective; 0 where there is no gap. */
	double *shares;
} cp_cause;

/*
 * The root causes, largest first. A share is the option's Shapley value in going from a good
 * window's options to the fault's, so options that do harm only together are all found.
 */
GArray *cp_find_causes(const cp_surrogates *surrogates, uint64_t seed);

/* The part of the gap that no option accounts for. */
double cp_unexplained_share(const cp_surrogate *surrogate);
