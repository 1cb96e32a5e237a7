/* SPDX-License-Identifier: MIT */
#pragma once

#include "analysis/causal/mechanism/costs.h"

/*
 * Sampled functions' own times add up to the CPU time, so their costs are known. A fit would get
 * them wrong: sampling noise makes a function a worse predictor than the option that moves it.
 */

/*
 * The part of a change in the objective, `whole`, that the change in all sampled time would make.
 * The change is a weight for each row. 0 unless the objective is a run's CPU time or duration.
 */
double cp_sampled_share(const cp_event_set *events, const double *weights, double whole);

/* The costs (cp_event_cost) of the functions' own times. */
GArray *cp_sampled_own_costs(const cp_event_set *events);

/*
 * For a change that is spread thinly: the cost of the smallest function that holds over half of it
 * with its callees. Empty if only the likes of `main` do.
 */
GArray *cp_sampled_caller_cost(const cp_event_set *events, const double *weights, double whole);
