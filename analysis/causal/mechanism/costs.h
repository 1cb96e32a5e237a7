/* SPDX-License-Identifier: MIT */
#pragma once

#include "analysis/causal/mechanism/events.h"
#include "analysis/rank/ranking.h"

/*
 * What one more of each event adds to the objective: a cost for each series of `candidates`, and 0
 * for most. The events compete with each other and with the options, so that one which merely
 * comes with a setting gets no credit for it. The graph's causes of the objective go first.
 */
double *cp_fit_event_costs(const cp_frame *frame, const cp_event_set *events,
			   const GPtrArray *candidates, const cp_graph *graph,
			   const cp_objective_ranking *objective);
