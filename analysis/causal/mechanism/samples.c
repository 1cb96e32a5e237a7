/* SPDX-License-Identifier: MIT */
#include "analysis/causal/mechanism/samples.h"

#include <fnmatch.h>
#include <math.h>

#include "analysis/causal/mechanism/mechanism.h"
#include "analysis/stats/summary.h"
#include "sink/ledger/names.h"
#include "sink/samples/columns.h"

/* To name a caller that has more of all the time than this says nothing. */
#define MOST_CALLER_SHARE 0.9
/* A time that is less of its window than this is more likely that of one operation of many. */
#define LEAST_PHASE_SHARE 0.1
/*
 * A slower machine slows code a little unevenly. So functions stand out only if they gain this
 * much of what they would if the whole change were theirs.
 */
#define LEAST_GAIN_SHARE 0.33

static const char rates[] = "?(*[._-])@(?ps|iops|fps|rate|speed|throughput|bandwidth|per_s*)?(_*)";

struct cp_sampled_costs {
	const cp_event_set *events;
	/* What a nanosecond adds to the objective. */
	double cost;
	/* Of cp_event_cost. */
	GArray *own;
	GArray *totals;
	/* The sum of all own times: its values, its mean and what differs within. */
	cp_event_series *all;
};

static cp_event_series *sum_new(const cp_event_set *events)
{
	cp_event_series *sum = g_new0(cp_event_series, 1);

	sum->values = g_new0(double, events->row_count);
	sum->splits[CP_SPLIT_PLAIN].within = g_new0(double, events->row_count);
	return sum;
}

static void free_sum(cp_event_series *sum)
{
	g_free(sum->splits[CP_SPLIT_PLAIN].within);
	g_free(sum->values);
	g_free(sum);
}

static void add_to_sum(const cp_event_set *events, cp_event_series *sum,
		       const cp_event_series *series, double factor)
{
	sum->mean += factor * series->mean;
	for (size_t row = 0; row < events->row_count; row++) {
		sum->values[row] += factor * series->values[row];
		sum->splits[CP_SPLIT_PLAIN].within[row] +=
			factor * series->splits[CP_SPLIT_PLAIN].within[row];
	}
}

/* NaN if the table does not say. */
static double mean_duration_ns(const cp_table *table)
{
	const cp_column *durations = cp_table_lookup(table, CP_DURATION_HEADER);
	const cp_column *column = durations ? durations : cp_table_lookup(table, "metric.wall_ms");

	return column && cp_column_is_numeric(column)
		       ? cp_metric_unit_ns(column) *
				 cp_mean(cp_column_numbers(column), cp_table_row_count(table))
		       : NAN;
}

/*
 * A time holds the sampled time as it is. A rate, or the time of one operation, is taken to be in
 * proportion to the window's duration. It is so where the work is fixed; elsewhere the sampled
 * change then fails to match the objective's, and names nothing.
 */
static double find_cost(const cp_event_set *events, const cp_table *table, cp_goal goal)
{
	const cp_event_series *objective = events->objective;
	const char *name = cp_column_name(objective->column);
	const double unit_ns = cp_metric_unit_ns(objective->column);
	const double duration_ns = mean_duration_ns(table);
	const double proportion = duration_ns > 0 ? objective->mean / duration_ns : 0;

	if (goal == CP_GOAL_MAXIMIZE) {
		return fnmatch(rates, name, FNM_EXTMATCH | FNM_CASEFOLD) == 0 ? -proportion : 0;
	}
	if (unit_ns > 0 && (g_str_has_suffix(name, "cpu_ms") || proportion == 0 ||
			    proportion * unit_ns >= LEAST_PHASE_SHARE)) {
		return 1 / unit_ns;
	}
	return cp_field_role_of(name) == CP_FIELD_ROLE_TIME ? proportion : 0;
}

cp_sampled_costs *cp_sampled_costs_new(const cp_event_set *events, cp_goal goal)
{
	const cp_table *table = cp_study_table(cp_frame_study(events->frame));
	cp_sampled_costs *costs = g_new(cp_sampled_costs, 1);

	*costs = (cp_sampled_costs){
		.events = events,
		.cost = find_cost(events, table, goal),
		.own = g_array_new(FALSE, FALSE, sizeof(cp_event_cost)),
		.totals = g_array_new(FALSE, FALSE, sizeof(cp_event_cost)),
		.all = sum_new(events),
	};
	for (size_t index = 0; costs->cost != 0 && index < events->all->len; index++) {
		const cp_event_series *series = events->all->pdata[index];
		const cp_event_cost term = {series, costs->cost, TRUE};

		if (!cp_sampled_column_is_part(table, series->column, events->objective->column)) {
			continue;
		}
		if (cp_column_get_kind(series->column) == CP_KIND_TOTAL) {
			g_array_append_val(costs->totals, term);
			continue;
		}
		add_to_sum(events, costs->all, series, 1);
		if (!g_str_has_suffix(cp_column_name(series->column), CP_OTHER_FUNCTIONS)) {
			g_array_append_val(costs->own, term);
		}
	}
	return costs;
}

void cp_sampled_costs_free(cp_sampled_costs *costs)
{
	if (costs) {
		free_sum(costs->all);
		g_array_unref(costs->totals);
		g_array_unref(costs->own);
		g_free(costs);
	}
}

double cp_sampled_change(const cp_sampled_costs *costs, const double *weights)
{
	return costs->cost * cp_dot(weights, costs->all->values, costs->events->row_count);
}

const GArray *cp_sampled_own_costs(const cp_sampled_costs *costs)
{
	return costs->own;
}

GArray *cp_sampled_caller_cost(const cp_sampled_costs *costs, const double *weights, double whole)
{
	GArray *chosen = g_array_new(FALSE, FALSE, sizeof(cp_event_cost));
	double least = MOST_CALLER_SHARE * costs->all->mean;

	for (size_t index = 0; index < costs->totals->len; index++) {
		const cp_event_cost *term = &g_array_index(costs->totals, cp_event_cost, index);
		const double change =
			cp_dot(weights, term->series->values, costs->events->row_count);

		if (term->series->mean < least && term->cost * change / whole > 0.5) {
			least = term->series->mean;
			g_array_append_vals(g_array_set_size(chosen, 0), term, 1);
		}
	}
	return chosen;
}

/* For `count` mediators together. A function that is nearly the whole program has no peer. */
static gboolean gains(const cp_sampled_costs *costs, const cp_mediator *mediators, size_t count,
		      const double *weights)
{
	const cp_event_set *events = costs->events;
	const double whole = cp_dot(weights, costs->all->values, events->row_count);
	cp_event_series *excess = sum_new(events);
	double share;
	double gain;

	for (size_t index = 0; index < events->all->len; index++) {
		const cp_event_series *series = events->all->pdata[index];

		for (size_t place = 0; place < count; place++) {
			if (series->column == mediators[place].event) {
				add_to_sum(events, excess, series, 1);
			}
		}
	}
	share = excess->mean / costs->all->mean;
	add_to_sum(events, excess, costs->all, -share);
	gain = cp_event_shift(events, excess, weights) / whole;
	free_sum(excess);
	return share > MOST_CALLER_SHARE ? count == 1 : gain > LEAST_GAIN_SHARE * (1 - share);
}

gboolean cp_sampled_stand_out(const cp_sampled_costs *costs, const GArray *mediators,
			      const double *weights)
{
	const cp_mediator *all = (const cp_mediator *)mediators->data;

	for (size_t index = 0; index < mediators->len; index++) {
		if (gains(costs, &all[index], 1, weights)) {
			return TRUE;
		}
	}
	return gains(costs, all, mediators->len, weights);
}
