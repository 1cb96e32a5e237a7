/* SPDX-License-Identifier: MIT */
#pragma once

#include "analysis/causal/graph/knowledge.h"
#include "analysis/causal/graph/moments.h"

/* All that a learner sees. */
typedef struct {
	const cp_moments *moments;
	/* What the moments were taken of: one column after another. */
	const double *values;
	const cp_knowledge *knowledge;
	const cp_learning *learning;
} cp_problem;

/* Adds edges to a graph that has the problem's nodes. FALSE if it ran out of effort on the way. */
typedef gboolean (*cp_learner)(const cp_problem *problem, cp_graph *graph);

gboolean cp_learn_by_order(const cp_problem *problem, cp_graph *graph);
gboolean cp_learn_by_notears(const cp_problem *problem, cp_graph *graph);
gboolean cp_learn_by_fci(const cp_problem *problem, cp_graph *graph);

/*
 * Makes undirected those edges of a DAG that point the other way in some DAG with the same
 * independences that `knowledge` also allows.
 */
void cp_loosen_reversible_edges(cp_graph *graph, const cp_knowledge *knowledge);
