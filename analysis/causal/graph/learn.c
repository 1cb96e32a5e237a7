/* SPDX-License-Identifier: MIT */
#include "analysis/causal/graph/learn.h"

#include <math.h>

#include "analysis/causal/graph/learner.h"
#include "analysis/causal/graph/variables.h"
#include "base/numerics.h"
#include "base/parallel.h"

#define LEAST_ROWS 8

static const struct {
	const char *name;
	cp_learner learn;
} methods[] = {
	[CP_METHOD_ORDER] = {"order", cp_learn_by_order},
	[CP_METHOD_NOTEARS] = {"notears", cp_learn_by_notears},
	[CP_METHOD_FCI] = {"fci", cp_learn_by_fci},
};

typedef struct {
	const cp_problem *problem;
	const cp_graph *nodes;
	cp_graph **graphs;
} bootstrap;

const char *cp_method_name(cp_method method)
{
	return methods[method].name;
}

/* Regresses the edge's end on all nodes with an edge to it. */
static double find_weight(const cp_moments *moments, const cp_graph *graph, const cp_edge *edge)
{
	g_autofree size_t *nodes = g_new(size_t, moments->node_count);
	g_autofree double *factor = NULL;
	size_t count = 0;
	double log_without;
	double log_with;
	size_t side;

	for (size_t index = 0; index < cp_graph_edge_count(graph); index++) {
		const cp_edge *other = cp_graph_edge(graph, index);

		if (other != edge && other->to == edge->to) {
			nodes[count++] = other->from;
		}
	}
	nodes[count] = edge->to;
	side = cp_moments_span(moments, nodes, count + 1) + cp_moments_width(moments, edge->from);
	factor = g_new(double, side *side);
	log_without = cp_moments_log_residual(moments, nodes, count + 1, factor);
	nodes[count] = edge->from;
	nodes[count + 1] = edge->to;
	log_with = cp_moments_log_residual(moments, nodes, count + 2, factor);
	if (cp_moments_span(moments, nodes + count, 2) > 2) {
		return sqrt(fmax(0, -expm1(log_with - log_without)));
	}
	return factor[side * side - 2] / factor[(side - 1) * side - 2];
}

static void learn_from_resample(size_t index, void *data)
{
	const bootstrap *work = data;
	const cp_moments *whole = work->problem->moments;
	const size_t rows = whole->row_count;
	g_autoptr(gsl_rng) random = cp_random_new(work->problem->learning->seed, 2 + index);
	g_autofree size_t *drawn = cp_random_permutation(random, rows);
	/*
	 * Half of the rows, drawn without replacement, vary as much as a bootstrap sample does, and
	 * have no repeated rows, which a learner would take for evidence of weak edges.
	 */
	const size_t half = (rows + 1) / 2;
	g_autofree double *values = g_new(double, half * whole->column_count);
	g_autoptr(cp_moments) moments = NULL;
	cp_problem problem = *work->problem;
	cp_learning learning = *problem.learning;

	for (size_t column = 0; column < whole->column_count; column++) {
		for (size_t row = 0; row < half; row++) {
			values[column * half + row] = problem.values[column * rows + drawn[row]];
		}
	}
	moments = cp_moments_new(values, half, whole->first, whole->node_count);
	learning.effort =
		learning.effort == CP_EFFORT_THOROUGH ? CP_EFFORT_NORMAL : CP_EFFORT_QUICK;
	problem.moments = moments;
	problem.values = values;
	problem.learning = &learning;
	work->graphs[index] = cp_graph_copy_nodes(work->nodes);
	methods[learning.method].learn(&problem, work->graphs[index]);
}

static void count_agreement(cp_edge *edge, cp_graph *const *graphs, size_t count)
{
	const gboolean is_symmetric =
		edge->kind != CP_EDGE_DIRECTED && edge->kind != CP_EDGE_HALF_OPEN;
	size_t joined = 0;
	size_t alike = 0;

	for (size_t sample = 0; sample < count; sample++) {
		for (size_t index = 0; index < cp_graph_edge_count(graphs[sample]); index++) {
			const cp_edge *other = cp_graph_edge(graphs[sample], index);
			const gboolean is_same = other->from == edge->from && other->to == edge->to;

			if (is_same || (other->from == edge->to && other->to == edge->from)) {
				joined++;
				alike += other->kind == edge->kind && (is_same || is_symmetric);
			}
		}
	}
	edge->stability = (double)joined / count;
	edge->direction_stability = (double)alike / count;
}

static void add_stability(const cp_problem *problem, cp_graph *graph)
{
	const size_t count = problem->learning->bootstrap_count;
	g_autofree cp_graph **graphs = g_new0(cp_graph *, count);
	bootstrap work = {problem, graph, graphs};

	cp_parallel_for(problem->learning->threads, count, learn_from_resample, &work);
	for (size_t index = 0; index < cp_graph_edge_count(graph); index++) {
		count_agreement(cp_graph_edge(graph, index), graphs, count);
	}
	for (size_t sample = 0; sample < count; sample++) {
		cp_graph_free(graphs[sample]);
	}
}

static void add_edges(const cp_problem *problem, cp_graph *graph, cp_warnings *warnings)
{
	if (!methods[problem->learning->method].learn(problem, graph)) {
		cp_warn(warnings, "graph-unfinished",
			"The search for the graph stopped before it settled, so some edges may be "
			"wrong. Raise --effort, or lower --max-nodes.");
	}
	cp_graph_sort_edges(graph);
	for (size_t index = 0; index < cp_graph_edge_count(graph); index++) {
		cp_edge *edge = cp_graph_edge(graph, index);

		edge->weight = find_weight(problem->moments, graph, edge);
	}
	if (problem->learning->bootstrap_count > 0) {
		add_stability(problem, graph);
	}
}

cp_graph *cp_graph_learn(const cp_study *study, const cp_learning *learning, cp_warnings *warnings,
			 GError **error)
{
	g_autoptr(GHashTable) spared = cp_knowledge_columns(study, learning);
	g_autoptr(cp_variables) variables = cp_variables_new(study, learning, spared, warnings);
	g_autoptr(cp_knowledge) knowledge =
		cp_knowledge_new(study, variables->nodes, learning, error);
	const size_t node_count = cp_graph_node_count(variables->nodes);
	g_autoptr(cp_moments) moments = NULL;

	if (!knowledge) {
		return NULL;
	}
	if (variables->row_count < LEAST_ROWS) {
		cp_warn(warnings, "graph-too-few-windows",
			"A graph needs at least %d windows with events, and the input has %zu. Record more.",
			LEAST_ROWS, variables->row_count);
	} else if (node_count > 1) {
		moments = cp_moments_new(variables->values, variables->row_count, variables->first,
					 node_count);
		add_edges(&(cp_problem){moments, variables->values, knowledge, learning},
			  variables->nodes, warnings);
	}
	return g_steal_pointer(&variables->nodes);
}
