/* SPDX-License-Identifier: MIT */
#include "analysis/causal/mechanism/costs.h"

#include <math.h>

#include "analysis/stats/models/encoding.h"
#include "analysis/stats/summary.h"
#include "analysis/stats/sweep.h"

#define MAX_STEPS 200
#define HELPING_SCORE 3.5

/* The variables of the sweep are the events, the factors' columns and the objective, in order. */
typedef struct {
	cp_sweep *sweep;
	size_t event_count;
	size_t variable_count;
	/* The F statistic that each needs to be a term; 0 for one that always is. */
	double *thresholds;
	/* The sign that an event's cost must have: that of its plain correlation. */
	double *signs;
	/* The sign of a cost that makes the objective worse, as doing more of anything usually
	 * does. */
	double harmful_sign;
	/* Whether the options, and events that would make the objective better, may be terms yet.
	 */
	gboolean is_open;
} selection;

/* Noise grows with the objective, so each row counts by its relative error, within reason. */
static double *row_weights(const cp_event_set *events)
{
	const double floor = cp_quantile(events->target, events->row_count, 0.25);
	double *weights = g_new(double, events->row_count);

	for (size_t row = 0; row < events->row_count; row++) {
		const double expected = events->target[row] - events->target_residuals[row];

		weights[row] = floor > 0 ? floor / fmax(expected, floor) : 1;
	}
	return weights;
}

static void centre_and_weigh(cp_matrix *variables, const double *weights)
{
	const double total = cp_dot(weights, weights, variables->columns);

	for (size_t index = 0; index < variables->rows; index++) {
		double *values = cp_matrix_row(variables, index);
		double mean = 0;

		for (size_t row = 0; row < variables->columns; row++) {
			mean += weights[row] * weights[row] * values[row] / total;
		}
		for (size_t row = 0; row < variables->columns; row++) {
			values[row] = weights[row] * (values[row] - mean);
		}
	}
}

static cp_sweep *start_sweep(const cp_event_set *events, const GPtrArray *candidates,
			     const cp_matrix *factors)
{
	g_autoptr(cp_matrix) variables =
		cp_matrix_new(candidates->len + factors->columns + 1, events->row_count);
	g_autofree double *weights = row_weights(events);

	for (size_t row = 0; row < events->row_count; row++) {
		size_t index = 0;

		for (; index < candidates->len; index++) {
			const cp_event_series *series = candidates->pdata[index];

			cp_matrix_row(variables, index)[row] = series->values[row];
		}
		for (size_t column = 0; column < factors->columns; column++) {
			cp_matrix_row(variables, index++)[row] =
				cp_matrix_row(factors, row)[column];
		}
		cp_matrix_row(variables, index)[row] = events->target[row];
	}
	centre_and_weigh(variables, weights);
	return cp_sweep_new(variables);
}

/* For each node, whether a path that may be causal leads from it to the objective. */
static gboolean *find_causes(const cp_graph *graph, const char *objective)
{
	const size_t target = cp_graph_find(graph, objective);
	gboolean *is_cause = g_new0(gboolean, cp_graph_node_count(graph));
	gboolean has_grown = target != CP_NO_NODE;

	while (has_grown) {
		has_grown = FALSE;
		for (size_t index = 0; index < cp_graph_edge_count(graph); index++) {
			const cp_edge *edge = cp_graph_edge(graph, index);

			if (edge->kind != CP_EDGE_BIDIRECTED && !is_cause[edge->from] &&
			    (edge->to == target || is_cause[edge->to])) {
				is_cause[edge->from] = has_grown = TRUE;
			}
		}
	}
	return is_cause;
}

/*
 * That more of an event helps is an odd claim, and usually a side effect: a faster compressor
 * writes more bytes. It has to show among windows that ran alike, too.
 */
static gboolean helps_beyond_the_options(const cp_event_set *events, const cp_event_series *series,
					 double slope)
{
	const double correlation = cp_spearman(series->residuals, events->noise, events->row_count);

	return copysign(1, slope) * correlation * sqrt(events->row_count) > HELPING_SCORE;
}

/*
 * A cause in the graph needs only BIC's threshold. Any other event is the best of many that were
 * tried, and needs that of the risk inflation criterion (Foster and George) on top.
 */
static void set_event_thresholds(selection *choice, const cp_event_set *events,
				 const GPtrArray *candidates, const cp_graph *graph,
				 const cp_objective_ranking *objective)
{
	g_autofree gboolean *is_cause = find_causes(graph, objective->name);

	for (size_t index = 0; index < candidates->len; index++) {
		const cp_event_series *series = candidates->pdata[index];
		const size_t node = cp_graph_find(graph, series->name);

		choice->thresholds[index] = log(events->row_count);
		if (node == CP_NO_NODE || !is_cause[node]) {
			choice->thresholds[index] += 2 * log(candidates->len + 1);
		}
		choice->signs[index] = cp_sweep_slope(choice->sweep, index);
		if (choice->signs[index] * choice->harmful_sign < 0 &&
		    !helps_beyond_the_options(events, series, choice->signs[index])) {
			choice->thresholds[index] = INFINITY;
		}
	}
}

/* How far a variable passes its threshold; below 1 it should not be a term. */
static double merit(const selection *choice, size_t variable)
{
	const gboolean is_event = variable < choice->event_count;

	if (!choice->is_open && !(is_event && choice->signs[variable] * choice->harmful_sign > 0)) {
		return 0;
	}
	if (is_event && !(cp_sweep_slope(choice->sweep, variable) * choice->signs[variable] > 0)) {
		return 0;
	}
	return cp_sweep_evidence(choice->sweep, variable) / choice->thresholds[variable];
}

/* Drops the weakest term that fails, or else adds the strongest that passes. */
static gboolean take_step(const selection *choice, size_t *drops)
{
	size_t weakest = G_MAXSIZE;
	size_t strongest = G_MAXSIZE;
	double least = 0.999;
	double most = 1;

	for (size_t variable = 0; variable < choice->variable_count; variable++) {
		const gboolean is_term = cp_sweep_has(choice->sweep, variable);
		const double value = choice->thresholds[variable] > 0 ? merit(choice, variable) : 1;

		if (is_term && value < least) {
			least = value;
			weakest = variable;
		} else if (!is_term && value > most * (1 + 1e-6) && drops[variable] < 2) {
			most = value;
			strongest = variable;
		}
	}
	if (weakest != G_MAXSIZE) {
		drops[weakest]++;
		cp_sweep_toggle(choice->sweep, weakest);
	} else if (strongest != G_MAXSIZE) {
		cp_sweep_toggle(choice->sweep, strongest);
	}
	return weakest != G_MAXSIZE || strongest != G_MAXSIZE;
}

static void select_terms(const selection *choice)
{
	g_autofree size_t *drops = g_new0(size_t, choice->variable_count);
	size_t steps = 0;

	while (steps < MAX_STEPS && take_step(choice, drops)) {
		steps++;
	}
}

double *cp_fit_event_costs(const cp_frame *frame, const cp_event_set *events,
			   const GPtrArray *candidates, const cp_graph *graph,
			   const cp_objective_ranking *objective)
{
	g_autoptr(cp_design) design =
		cp_design_select_rows(cp_frame_design(frame), events->rows, events->row_count);
	g_autoptr(cp_encoding) encoding = cp_encoding_new(design, CP_ENCODING_PLAIN);
	g_autoptr(cp_matrix) factors = cp_encoding_apply(encoding, design);
	g_autoptr(cp_sweep) sweep = start_sweep(events, candidates, factors);
	g_autofree double *thresholds = g_new0(double, candidates->len + factors->columns);
	g_autofree double *signs = g_new0(double, candidates->len);
	selection choice = {
		.sweep = sweep,
		.event_count = candidates->len,
		.variable_count = candidates->len + factors->columns,
		.thresholds = thresholds,
		.signs = signs,
		.harmful_sign = objective->goal == CP_GOAL_MINIMIZE ? 1 : -1,
	};
	double *costs = g_new0(double, candidates->len);

	for (size_t column = 0; column < factors->columns; column++) {
		if (cp_frame_factor(frame, cp_encoding_feature(encoding, column))->is_option) {
			thresholds[candidates->len + column] = log(events->row_count);
		} else {
			cp_sweep_toggle(sweep, candidates->len + column);
		}
	}
	set_event_thresholds(&choice, events, candidates, graph, objective);
	/* Events go first, so that one which a setting fixes exactly is not beaten by the setting.
	 */
	select_terms(&choice);
	choice.is_open = TRUE;
	select_terms(&choice);
	for (size_t index = 0; index < candidates->len; index++) {
		costs[index] = cp_sweep_has(sweep, index) ? cp_sweep_slope(sweep, index) : 0;
	}
	return costs;
}
