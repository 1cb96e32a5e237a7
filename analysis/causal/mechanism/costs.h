/* SPDX-License-Identifier: MIT */
#pragma once

#include "analysis/causal/mechanism/events.h"

/* What one more of an event adds to the objective. */
typedef struct {
	const cp_event_series *series;
	double cost;
	/* Whether that also shows among windows that ran alike, beside the other events' costs. */
	gboolean holds_within;
} cp_event_cost;

/*
 * The few of `candidates` (cp_event_series) that have a cost (cp_event_cost). The events compete
 * with each other and with the options, so that one which merely comes with a setting loses to it.
 */
GArray *cp_fit_event_costs(const cp_event_set *events, const GPtrArray *candidates, cp_goal goal);

/*
 * 1 or -1 if two series rise together or oppositely among windows that ran alike; 0 if chance
 * could do as much for one of `tries`.
 */
int cp_sign_within(const cp_event_set *events, const cp_event_series *left,
		   const cp_event_series *right, size_t tries);
