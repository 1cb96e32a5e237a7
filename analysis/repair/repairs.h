/* SPDX-License-Identifier: MIT */
#pragma once

#include "analysis/repair/model.h"
#include "base/interval.h"

/* What one objective would have been in the fault's window, in its own units. */
typedef struct {
	cp_interval predicted;
	/* The mean of the repair's own runs, or NaN. */
	double measured;
	/* From the fault to that mean, or else to the prediction. */
	double change_pct;
	/* The change from the fault's settings to the repair's, as `rank` gives it. */
	cp_change effect;
} cp_counterfactual;

typedef struct {
	int *point;
	size_t change_count;
	/* That it runs, and meets every objective's target. */
	double probability;
	size_t run_count;
	/* For each objective. */
	cp_counterfactual *outcomes;
	size_t outcome_count;
} cp_repair;

/* A cp_repair for each point, in their order. */
GArray *cp_repairs_assess(const cp_fault_model *model, const cp_points *points);

/*
 * The repairs worth showing, by the models alone; none if nothing is likely to help. The first has
 * the fewest changes among those that probably fix the fault, or else comes nearest to that. One
 * that the windows cannot support is left out, with a warning if it would have come first.
 */
cp_points *cp_repairs_propose(const cp_fault_model *model, cp_warnings *warnings);
