/* SPDX-License-Identifier: MIT */
#pragma once

#include "analysis/causal/graph/graph.h"

/* A set of a diagram's nodes: a flag for each. Free it with g_free(). */
typedef guint8 cp_members;

typedef enum {
	CP_PARENTS,
	CP_CHILDREN,
	/* The nodes that share a hidden cause with it. */
	CP_SIBLINGS,
} cp_kin;

/* An acyclic graph of causes and hidden common causes, arranged for walking. */
typedef struct cp_diagram cp_diagram;

/*
 * Keeps the nodes' indexes, and borrows the graph. `a o-> b` counts as both a->b and a<->b. An
 * edge of unknown direction is an error if it touches one of `outcomes` or their causes, and
 * is otherwise ignored. A cycle is an error.
 */
cp_diagram *cp_diagram_new(const cp_graph *graph, const cp_members *outcomes, GError **error);
void cp_diagram_free(cp_diagram *diagram);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(cp_diagram, cp_diagram_free)

const cp_graph *cp_diagram_graph(const cp_diagram *diagram);
size_t cp_diagram_count(const cp_diagram *diagram);
/* All nodes, causes first. */
const size_t *cp_diagram_order(const cp_diagram *diagram);
/* A node's relatives of one kind. */
const size_t *cp_diagram_kin(const cp_diagram *diagram, size_t node, cp_kin kin, size_t *count);

/*
 * `start`, and all that is reached from it by steps to any `kin` that stay within a set (NULL is
 * all nodes). Parents give the ancestors, and siblings the district.
 */
cp_members *cp_diagram_reach(const cp_diagram *diagram, const cp_members *start, cp_kin kin,
			     const cp_members *within);

/* Those of `among` that are one such step from `start`. */
cp_members *cp_diagram_neighbours(const cp_diagram *diagram, const cp_members *start, cp_kin kin,
				  const cp_members *among);

cp_members *cp_members_none(const cp_diagram *diagram);
cp_members *cp_members_only(const cp_diagram *diagram, size_t node);
cp_members *cp_members_copy(const cp_diagram *diagram, const cp_members *set);
/* All nodes that are not in `set`. */
cp_members *cp_members_others(const cp_diagram *diagram, const cp_members *set);
/* These three change `set`. */
void cp_members_add(const cp_diagram *diagram, cp_members *set, const cp_members *other);
void cp_members_remove(const cp_diagram *diagram, cp_members *set, const cp_members *other);
void cp_members_keep(const cp_diagram *diagram, cp_members *set, const cp_members *other);
size_t cp_members_count(const cp_diagram *diagram, const cp_members *set);
gboolean cp_members_meet(const cp_diagram *diagram, const cp_members *set, const cp_members *other);

GStrv cp_members_names(const cp_diagram *diagram, const cp_members *set);
/* "a, b and 4 more". */
char *cp_members_text(const cp_diagram *diagram, const cp_members *set);
