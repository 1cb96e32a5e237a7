/* SPDX-License-Identifier: MIT */
#include "analysis/causal/identify/diagram.h"

#include "base/error.h"
#include "base/text.h"

#define KIN_KINDS 3
#define MAX_NAMES 8

struct cp_diagram {
	const cp_graph *graph;
	size_t count;
	size_t *order;
	/* For each node, an array of parents, one of children and one of siblings. */
	GPtrArray *relatives;
};

static GArray *relatives_of(const cp_diagram *diagram, size_t node, cp_kin kin)
{
	return diagram->relatives->pdata[node * KIN_KINDS + kin];
}

static void link_nodes(cp_diagram *diagram, cp_graph *arrows, const cp_edge *edge)
{
	if (edge->kind == CP_EDGE_DIRECTED || edge->kind == CP_EDGE_HALF_OPEN) {
		g_array_append_val(relatives_of(diagram, edge->to, CP_PARENTS), edge->from);
		g_array_append_val(relatives_of(diagram, edge->from, CP_CHILDREN), edge->to);
		cp_graph_add_edge(arrows, edge->from, edge->to, CP_EDGE_DIRECTED);
	}
	if (edge->from != edge->to &&
	    (edge->kind == CP_EDGE_BIDIRECTED || edge->kind == CP_EDGE_HALF_OPEN)) {
		g_array_append_val(relatives_of(diagram, edge->to, CP_SIBLINGS), edge->from);
		g_array_append_val(relatives_of(diagram, edge->from, CP_SIBLINGS), edge->to);
	}
}

static gboolean check_directions(const cp_diagram *diagram, const cp_members *outcomes,
				 GError **error)
{
	g_autofree cp_members *causes = cp_diagram_reach(diagram, outcomes, CP_PARENTS, NULL);

	for (size_t index = 0; index < cp_graph_edge_count(diagram->graph); index++) {
		const cp_edge *edge = cp_graph_edge(diagram->graph, index);

		if ((edge->kind == CP_EDGE_UNDIRECTED || edge->kind == CP_EDGE_OPEN) &&
		    (causes[edge->from] || causes[edge->to])) {
			return cp_fail_usage(error,
					     "The answer may depend on the direction of %s %s %s. "
					     "Replace that edge by ->, <- or <->.",
					     cp_graph_name(diagram->graph, edge->from),
					     cp_edge_symbol(edge->kind),
					     cp_graph_name(diagram->graph, edge->to));
		}
	}
	return TRUE;
}

cp_diagram *cp_diagram_new(const cp_graph *graph, const cp_members *outcomes, GError **error)
{
	g_autoptr(cp_diagram) diagram = g_new0(cp_diagram, 1);
	g_autoptr(cp_graph) arrows = cp_graph_copy_nodes(graph);

	diagram->graph = graph;
	diagram->count = cp_graph_node_count(graph);
	diagram->relatives = g_ptr_array_new_with_free_func((GDestroyNotify)g_array_unref);
	while (diagram->relatives->len < KIN_KINDS * diagram->count) {
		g_ptr_array_add(diagram->relatives, g_array_new(FALSE, FALSE, sizeof(size_t)));
	}
	for (size_t index = 0; index < cp_graph_edge_count(graph); index++) {
		link_nodes(diagram, arrows, cp_graph_edge(graph, index));
	}
	diagram->order = cp_graph_causal_order(arrows, error);
	if (!diagram->order || !check_directions(diagram, outcomes, error)) {
		return NULL;
	}
	return g_steal_pointer(&diagram);
}

void cp_diagram_free(cp_diagram *diagram)
{
	if (diagram) {
		g_ptr_array_unref(diagram->relatives);
		g_free(diagram->order);
		g_free(diagram);
	}
}

const cp_graph *cp_diagram_graph(const cp_diagram *diagram)
{
	return diagram->graph;
}

size_t cp_diagram_count(const cp_diagram *diagram)
{
	return diagram->count;
}

const size_t *cp_diagram_order(const cp_diagram *diagram)
{
	return diagram->order;
}

const size_t *cp_diagram_kin(const cp_diagram *diagram, size_t node, cp_kin kin, size_t *count)
{
	const GArray *relatives = relatives_of(diagram, node, kin);

	*count = relatives->len;
	return (const size_t *)relatives->data;
}

typedef struct {
	const cp_diagram *diagram;
	cp_kin kin;
	const cp_members *within;
} kin_walk;

static size_t next_relative(size_t node, size_t *cursor, const void *data)
{
	const kin_walk *walk = data;
	const GArray *relatives = relatives_of(walk->diagram, node, walk->kin);

	while (*cursor < relatives->len) {
		const size_t next = g_array_index(relatives, size_t, (*cursor)++);

		if (!walk->within || walk->within[next]) {
			return next;
		}
	}
	return CP_NO_NODE;
}

cp_members *cp_diagram_reach(const cp_diagram *diagram, const cp_members *start, cp_kin kin,
			     const cp_members *within)
{
	cp_members *reached = cp_members_copy(diagram, start);

	cp_mark_reachable(reached, diagram->count, next_relative,
			  &(kin_walk){diagram, kin, within});
	return reached;
}

cp_members *cp_diagram_neighbours(const cp_diagram *diagram, const cp_members *start, cp_kin kin,
				  const cp_members *among)
{
	cp_members *neighbours = cp_members_none(diagram);

	for (size_t node = 0; node < diagram->count; node++) {
		const GArray *relatives = relatives_of(diagram, node, kin);

		for (size_t index = 0; start[node] && index < relatives->len; index++) {
			const size_t next = g_array_index(relatives, size_t, index);

			neighbours[next] = among[next];
		}
	}
	return neighbours;
}

cp_members *cp_members_none(const cp_diagram *diagram)
{
	return g_new0(cp_members, diagram->count);
}

cp_members *cp_members_only(const cp_diagram *diagram, size_t node)
{
	cp_members *set = cp_members_none(diagram);

	set[node] = TRUE;
	return set;
}

cp_members *cp_members_copy(const cp_diagram *diagram, const cp_members *set)
{
	return g_memdup2(set, diagram->count * sizeof(*set));
}

cp_members *cp_members_others(const cp_diagram *diagram, const cp_members *set)
{
	cp_members *others = cp_members_none(diagram);

	for (size_t node = 0; node < diagram->count; node++) {
		others[node] = !set[node];
	}
	return others;
}

void cp_members_add(const cp_diagram *diagram, cp_members *set, const cp_members *other)
{
	for (size_t node = 0; node < diagram->count; node++) {
		set[node] = set[node] || other[node];
	}
}

void cp_members_remove(const cp_diagram *diagram, cp_members *set, const cp_members *other)
{
	for (size_t node = 0; node < diagram->count; node++) {
		set[node] = set[node] && !other[node];
	}
}

void cp_members_keep(const cp_diagram *diagram, cp_members *set, const cp_members *other)
{
	for (size_t node = 0; node < diagram->count; node++) {
		set[node] = set[node] && other[node];
	}
}

size_t cp_members_count(const cp_diagram *diagram, const cp_members *set)
{
	size_t count = 0;

	for (size_t node = 0; node < diagram->count; node++) {
		count += set[node];
	}
	return count;
}

gboolean cp_members_meet(const cp_diagram *diagram, const cp_members *set, const cp_members *other)
{
	for (size_t node = 0; node < diagram->count; node++) {
		if (set[node] && other[node]) {
			return TRUE;
		}
	}
	return FALSE;
}

GStrv cp_members_names(const cp_diagram *diagram, const cp_members *set)
{
	g_autoptr(GStrvBuilder) names = g_strv_builder_new();

	for (size_t node = 0; node < diagram->count; node++) {
		if (set[node]) {
			g_strv_builder_add(names, cp_graph_name(diagram->graph, node));
		}
	}
	return g_strv_builder_end(names);
}

char *cp_members_text(const cp_diagram *diagram, const cp_members *set)
{
	g_auto(GStrv) names = cp_members_names(diagram, set);

	return cp_join_some((const char *const *)names, MAX_NAMES);
}
