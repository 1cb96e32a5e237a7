/* SPDX-License-Identifier: MIT */
/* The class of a DAG under background knowledge: colliders, then Meek's four rules (UAI 1995). */
#include "analysis/causal/graph/learner.h"

enum {
	APART,
	JOINED,
	/* Known to point from the row to the column. */
	POINTS,
};

typedef struct {
	size_t count;
	guint8 *links;
} pattern;

static gboolean touches(const pattern *known, size_t left, size_t right)
{
	return known->links[left * known->count + right] != APART;
}

static gboolean points(const pattern *known, size_t from, size_t to)
{
	return known->links[from * known->count + to] == POINTS;
}

/* Rules 3 and 4, which both go through a node `near` that touches `from` and points at `to`. */
static gboolean is_forced_through(const pattern *known, size_t from, size_t near, size_t to)
{
	for (size_t far = 0; far < known->count; far++) {
		if (far == near || far == to || !touches(known, from, far)) {
			continue;
		}
		if (points(known, far, to) && !touches(known, far, near) &&
		    !points(known, far, from) && !points(known, near, from)) {
			return TRUE;
		}
		if (points(known, far, near) && !touches(known, far, to)) {
			return TRUE;
		}
	}
	return FALSE;
}

static gboolean is_forced(const pattern *known, size_t from, size_t to)
{
	for (size_t other = 0; other < known->count; other++) {
		if (other == to || !touches(known, from, other)) {
			continue;
		}
		if (points(known, other, from) && !touches(known, other, to)) {
			return TRUE;
		}
		if (points(known, other, to) &&
		    (points(known, from, other) || is_forced_through(known, from, other, to))) {
			return TRUE;
		}
	}
	return FALSE;
}

static gboolean is_in_collider(const cp_graph *graph, const pattern *known, const cp_edge *edge)
{
	for (size_t index = 0; index < cp_graph_edge_count(graph); index++) {
		const cp_edge *other = cp_graph_edge(graph, index);

		if (other != edge && other->to == edge->to &&
		    !touches(known, other->from, edge->from)) {
			return TRUE;
		}
	}
	return FALSE;
}

void cp_loosen_reversible_edges(cp_graph *graph, const cp_knowledge *knowledge)
{
	const size_t count = cp_graph_node_count(graph);
	g_autofree guint8 *links = g_new0(guint8, count * count);
	const pattern known = {count, links};
	gboolean has_changed = TRUE;

	for (size_t index = 0; index < cp_graph_edge_count(graph); index++) {
		cp_edge *edge = cp_graph_edge(graph, index);

		edge->kind = CP_EDGE_UNDIRECTED;
		links[edge->from * count + edge->to] = JOINED;
		links[edge->to * count + edge->from] = JOINED;
	}
	for (size_t round = 0; has_changed; round++) {
		has_changed = FALSE;
		for (size_t index = 0; index < cp_graph_edge_count(graph); index++) {
			cp_edge *edge = cp_graph_edge(graph, index);

			if (edge->kind == CP_EDGE_UNDIRECTED &&
			    (round > 0 ? is_forced(&known, edge->from, edge->to)
				       : !cp_knowledge_allows(knowledge, edge->to, edge->from) ||
						 is_in_collider(graph, &known, edge))) {
				edge->kind = CP_EDGE_DIRECTED;
				links[edge->from * count + edge->to] = POINTS;
				has_changed = TRUE;
			}
		}
	}
}
