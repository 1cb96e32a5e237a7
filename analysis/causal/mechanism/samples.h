/* SPDX-License-Identifier: MIT */
#pragma once

#include "analysis/causal/mechanism/costs.h"

/*
 * Sampled functions' own times add up to the CPU time, so their costs are known. A fit would get
 * them wrong: sampling noise makes a function a worse predictor than the option that moves it.
 * Below, a change is a weight for each row.
 */
typedef struct cp_sampled_costs cp_sampled_costs;

/* Borrows the events. No function has a cost unless the objective is a time or a rate. */
cp_sampled_costs *cp_sampled_costs_new(const cp_event_set *events, cp_goal goal);
void cp_sampled_costs_free(cp_sampled_costs *costs);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(cp_sampled_costs, cp_sampled_costs_free)

/* What the change in all sampled time would do to the objective. */
double cp_sampled_change(const cp_sampled_costs *costs, const double *weights);

/* The costs (cp_event_cost) of the functions' own times. */
const GArray *cp_sampled_own_costs(const cp_sampled_costs *costs);

/*
 * For a change of `whole` that is spread thinly: a new array with the cost of the smallest function
 * that holds over half of it with its callees. Empty if only the likes of `main` do.
 */
GArray *cp_sampled_caller_cost(const cp_sampled_costs *costs, const double *weights, double whole);

/* Whether these functions (cp_mediator) have more of a change than their size would give them. */
gboolean cp_sampled_stand_out(const cp_sampled_costs *costs, const GArray *mediators,
			      const double *weights);
