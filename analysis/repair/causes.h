/* SPDX-License-Identifier: MIT */
#pragma once

#include <stdint.h>

#include "analysis/repair/model.h"

/* An option that the fault is blamed on. */
typedef struct {
	size_t variable;
	/* Its part of the gap between the fault and the good windows: the largest over the
	 * objectives. */
	double share;
	/* The same for each objective; 0 where there is no gap. */
	double *shares;
	/* The value that the good windows mostly have instead. */
	const char *healthy_value;
} cp_cause;

/*
 * The root causes, largest first. A share is the option's Shapley value in going from a good
 * window's options to the fault's, so options that do harm only together are all found.
 */
GArray *cp_find_causes(const cp_fault_model *model, uint64_t seed);
