/* SPDX-License-Identifier: MIT */
#pragma once

#include "analysis/causal/balance.h"
#include "analysis/causal/outcome.h"

/* The events of a frame that could explain an objective, on the rows that lost none. */
typedef struct {
	const cp_column *column;
	const char *name;
	/* The names of the events that always move with it. */
	GPtrArray *also;
	/* For each row, with the mean where it is missing; and that less what the factors explain.
	 */
	double *values;
	double *residuals;
	double mean;
} cp_event_series;

typedef struct {
	size_t *rows;
	size_t row_count;
	cp_balance *balance;
	/* The objective, and that less what the factors explain; then both without the drift. */
	double *raw_target;
	double *raw_residuals;
	double *target;
	double *target_residuals;
	/* What not even the outcome model, with its interactions, explains of it. */
	double *noise;
	/* Of cp_event_series: counts and sums; times between entry and exit; kinds of waiting. */
	GPtrArray *counts;
	GPtrArray *times;
	GPtrArray *waits;
	/* Counts so like the objective that they could be its only cause, or a measure of it. */
	GPtrArray *lookalikes;
} cp_event_set;

/*
 * Constant events are left out, and
 * so are those that restate the objective. NULL if too few rows have events.
 */
cp_event_set *cp_event_set_new(const cp_outcome *outcome);
void cp_event_set_free(cp_event_set *events);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(cp_event_set, cp_event_set_free)
