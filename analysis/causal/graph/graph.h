/* SPDX-License-Identifier: MIT */
#pragma once

#include "table/table.h"

#define CP_NO_NODE ((size_t)-1)

/* Named nodes and the edges between them: a DAG, a class of DAGs, or one with hidden causes. */
typedef struct cp_graph cp_graph;

typedef struct {
	char *name;
	/* The study's column, in a learned graph; else NULL. */
	const cp_column *column;
	/* The names of the columns that were merged into this node for being identical to it. */
	GPtrArray *also;
} cp_node;

typedef enum {
	/* `from` causes `to`. */
	CP_EDGE_DIRECTED,
	/* One causes the other, and the data cannot say which. */
	CP_EDGE_UNDIRECTED,
	/* They have a hidden common cause. */
	CP_EDGE_BIDIRECTED,
	/* `from` causes `to`, or they have a hidden common cause, or both. */
	CP_EDGE_HALF_OPEN,
	/* Any of these. */
	CP_EDGE_OPEN,
} cp_edge_kind;

typedef struct {
	size_t from;
	size_t to;
	cp_edge_kind kind;
	/* These three are NaN where unknown. The last two are shares of bootstrap samples. */
	double weight;
	double stability;
	double direction_stability;
	/* Whether the entropic method, and not independence, settled the kind. */
	gboolean is_entropic;
} cp_edge;

/* A column that is no node. The reason is "constant", "missing" or "screened". */
typedef struct {
	char *name;
	const char *reason;
} cp_omission;

cp_graph *cp_graph_new(void);
void cp_graph_free(cp_graph *graph);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(cp_graph, cp_graph_free)

/* The same nodes, without their merged names, and no edge. */
cp_graph *cp_graph_copy_nodes(const cp_graph *graph);

/* The node of this name, added if it is new. `column` may be NULL. */
size_t cp_graph_ensure_node(cp_graph *graph, const char *name, const cp_column *column);
void cp_graph_merge_name(cp_graph *graph, size_t node, const char *name);
size_t cp_graph_node_count(const cp_graph *graph);
const cp_node *cp_graph_node(const cp_graph *graph, size_t node);
const char *cp_graph_name(const cp_graph *graph, size_t node);
/* The node that has this name or absorbed it (see cp_study_label()), or CP_NO_NODE. */
size_t cp_graph_find(const cp_graph *graph, const char *name);

/* The edge stays valid, and may be changed, until the next one is added. */
cp_edge *cp_graph_add_edge(cp_graph *graph, size_t from, size_t to, cp_edge_kind kind);
size_t cp_graph_edge_count(const cp_graph *graph);
cp_edge *cp_graph_edge(const cp_graph *graph, size_t index);
/* By `from`, then `to`. */
void cp_graph_sort_edges(cp_graph *graph);

void cp_graph_omit(cp_graph *graph, const char *name, const char *reason);
size_t cp_graph_omission_count(const cp_graph *graph);
const cp_omission *cp_graph_omission(const cp_graph *graph, size_t index);

/* The nodes in an order that every directed edge follows. NULL and an error if they form a cycle.
 */
size_t *cp_graph_causal_order(const cp_graph *graph, GError **error);

/* The next node that one step from `node` leads to, or CP_NO_NODE. `cursor` starts at 0. */
typedef size_t (*cp_next_node)(size_t node, size_t *cursor, const void *data);
/* Marks every node that steps lead to from one that is marked already. */
void cp_mark_reachable(guint8 *is_marked, size_t node_count, cp_next_node step, const void *data);

/* "-->", "---", "<->", "o->" or "o-o". */
const char *cp_edge_symbol(cp_edge_kind kind);
