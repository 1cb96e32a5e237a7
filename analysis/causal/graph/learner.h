/* SPDX-License-Identifier: MIT */
#pragma once

#include "analysis/causal/graph/knowledge.h"
#include "analysis/causal/graph/moments.h"
#include "analysis/causal/graph/pag.h"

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

/*
 * Settles circle marks by preferring the explanation that needs the least randomness: a hidden
 * cause with few states (Kocaoglu and others, NeurIPS 2020), or the direction with the simpler
 * noise (Kocaoglu and others, AAAI 2017). A mark stays open unless the case is clear.
 */
void cp_resolve_circles(cp_pag *pag, const cp_problem *problem);
