/* SPDX-License-Identifier: MIT */
#include "analysis/causal/mechanism/samples.h"

#include "analysis/stats/summary.h"
#include "sink/samples/columns.h"

/* To name a caller that has more of all the time than this says nothing. */
#define MOST_CALLER_SHARE 0.9

/* What a nanosecond of a series adds to the objective; 0 if it is no part of it. */
static double cost_of(const cp_event_set *events, const cp_event_series *series,
		      cp_column_kind kind)
{
	static const struct {
		const char *objective;
		double of_program;
		double of_server;
	} costs[] = {
		{"cpu_ms", 1e-6, 0},
		{"server.cpu_ms", 0, 1e-6},
		{"wall_ms", 1e-6, 1e-6},
		{"duration_ns", 1, 1},
	};

	if (cp_column_get_kind(series->column) != kind ||
	    !cp_event_is_sampled(events->frame, series->column)) {
		return 0;
	}
	for (size_t index = 0; index < G_N_ELEMENTS(costs); index++) {
		if (g_str_equal(cp_column_name(events->objective->column),
				costs[index].objective)) {
			return g_str_has_prefix(cp_column_name(series->column), "server.")
				       ? costs[index].of_server
				       : costs[index].of_program;
		}
	}
	return 0;
}

double cp_sampled_share(const cp_event_set *events, const double *weights, double whole)
{
	double change = 0;

	for (size_t index = 0; index < events->all->len; index++) {
		const cp_event_series *series = events->all->pdata[index];
		const double cost = cost_of(events, series, CP_KIND_SELF);

		change += cost > 0 ? cost * cp_dot(weights, series->values, events->row_count) : 0;
	}
	return change / whole;
}

GArray *cp_sampled_own_costs(const cp_event_set *events)
{
	GArray *costs = g_array_new(FALSE, FALSE, sizeof(cp_event_cost));

	for (size_t index = 0; index < events->all->len; index++) {
		const cp_event_series *series = events->all->pdata[index];
		const cp_event_cost term = {series, cost_of(events, series, CP_KIND_SELF), TRUE};

		if (term.cost > 0 &&
		    !g_str_equal(cp_column_header(series->column), CP_OTHER_FUNCTIONS_HEADER)) {
			g_array_append_val(costs, term);
		}
	}
	return costs;
}

GArray *cp_sampled_caller_cost(const cp_event_set *events, const double *weights, double whole)
{
	GArray *costs = g_array_new(FALSE, FALSE, sizeof(cp_event_cost));
	double least = 0;

	for (size_t index = 0; index < events->all->len; index++) {
		const cp_event_series *series = events->all->pdata[index];

		least += MOST_CALLER_SHARE * cost_of(events, series, CP_KIND_SELF) * series->mean;
	}
	for (size_t index = 0; index < events->all->len; index++) {
		const cp_event_series *series = events->all->pdata[index];
		const cp_event_cost term = {series, cost_of(events, series, CP_KIND_TOTAL), TRUE};

		if (term.cost * series->mean < least &&
		    term.cost * cp_dot(weights, series->values, events->row_count) / whole > 0.5) {
			least = term.cost * series->mean;
			g_array_append_val(g_array_set_size(costs, 0), term);
		}
	}
	return costs;
}
