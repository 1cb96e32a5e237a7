/* SPDX-License-Identifier: MIT */
#pragma once

#include "analysis/repair/surrogate.h"

/* What one objective would have been in the fault's window, in its own units. */
typedef struct {
	double value;
	/* The 95% interval. */
	double low;
	double high;
	/* The mean of the repair's own runs, or NaN. */
	double measured;
	/* From the fault to that mean, or else to the value. */
	double change_pct;
} cp_outcome;

typedef struct {
	int *point;
	size_t change_count;
	/* That it runs, and meets every objective's target. */
	double probability;
	size_t run_count;
	/* For each objective. */
	cp_outcome *outcomes;
} cp_repair;

/* A cp_repair for each point, in their order. */
GArray *cp_repairs_assess(const cp_surrogates *surrogates, const cp_points *points);

/*
 * The repairs worth showing, by the models alone; none if nothing is likely to help. The first has
 * the fewest changes among those that probably fix the fault, or else comes nearest to that.
 */
cp_points *cp_repairs_propose(const cp_surrogates *surrogates);
