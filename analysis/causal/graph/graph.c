/* SPDX-License-Identifier: MIT */
#include "analysis/causal/graph/graph.h"

#include <math.h>

#include "base/error.h"

struct cp_graph {
	GArray *nodes;
	GArray *edges;
	GArray *omissions;
	GHashTable *node_of_name;
};

static void clear_node(void *data)
{
	cp_node *node = data;

	g_free(node->name);
	g_ptr_array_unref(node->also);
}

static void clear_omission(void *data)
{
	g_free(((cp_omission *)data)->name);
}

cp_graph *cp_graph_new(void)
{
	cp_graph *graph = g_new0(cp_graph, 1);

	graph->nodes = g_array_new(FALSE, FALSE, sizeof(cp_node));
	graph->edges = g_array_new(FALSE, FALSE, sizeof(cp_edge));
	graph->omissions = g_array_new(FALSE, FALSE, sizeof(cp_omission));
	graph->node_of_name = g_hash_table_new(g_str_hash, g_str_equal);
	g_array_set_clear_func(graph->nodes, clear_node);
	g_array_set_clear_func(graph->omissions, clear_omission);
	return graph;
}

void cp_graph_free(cp_graph *graph)
{
	if (graph) {
		g_hash_table_unref(graph->node_of_name);
		g_array_unref(graph->nodes);
		g_array_unref(graph->edges);
		g_array_unref(graph->omissions);
		g_free(graph);
	}
}

cp_graph *cp_graph_copy_nodes(const cp_graph *graph)
{
	cp_graph *copy = cp_graph_new();

	for (size_t index = 0; index < cp_graph_node_count(graph); index++) {
		const cp_node *node = cp_graph_node(graph, index);

		cp_graph_ensure_node(copy, node->name, node->column);
	}
	return copy;
}

size_t cp_graph_ensure_node(cp_graph *graph, const char *name, const cp_column *column)
{
	const size_t known = cp_graph_find(graph, name);
	cp_node node = {.column = column};

	if (known != CP_NO_NODE) {
		return known;
	}
	node.name = g_strdup(name);
	node.also = g_ptr_array_new_with_free_func(g_free);
	g_hash_table_insert(graph->node_of_name, node.name, GSIZE_TO_POINTER(graph->nodes->len));
	g_array_append_val(graph->nodes, node);
	return graph->nodes->len - 1;
}

void cp_graph_merge_name(cp_graph *graph, size_t node, const char *name)
{
	char *copy = g_strdup(name);

	g_ptr_array_add(cp_graph_node(graph, node)->also, copy);
	g_hash_table_insert(graph->node_of_name, copy, GSIZE_TO_POINTER(node));
}

size_t cp_graph_node_count(const cp_graph *graph)
{
	return graph->nodes->len;
}

const cp_node *cp_graph_node(const cp_graph *graph, size_t node)
{
	return &g_array_index(graph->nodes, cp_node, node);
}

const char *cp_graph_name(const cp_graph *graph, size_t node)
{
	return cp_graph_node(graph, node)->name;
}

size_t cp_graph_find(const cp_graph *graph, const char *name)
{
	void *node = NULL;

	if (!g_hash_table_lookup_extended(graph->node_of_name, name, NULL, &node)) {
		return CP_NO_NODE;
	}
	return GPOINTER_TO_SIZE(node);
}

cp_edge *cp_graph_add_edge(cp_graph *graph, size_t from, size_t to, cp_edge_kind kind)
{
	const cp_edge edge = {
		.from = from,
		.to = to,
		.kind = kind,
		.weight = NAN,
		.stability = NAN,
		.direction_stability = NAN,
	};

	g_array_append_val(graph->edges, edge);
	return cp_graph_edge(graph, graph->edges->len - 1);
}

size_t cp_graph_edge_count(const cp_graph *graph)
{
	return graph->edges->len;
}

cp_edge *cp_graph_edge(const cp_graph *graph, size_t index)
{
	return &g_array_index(graph->edges, cp_edge, index);
}

static int compare_edges(const void *left_data, const void *right_data)
{
	const cp_edge *left = left_data;
	const cp_edge *right = right_data;

	if (left->from != right->from) {
		return left->from < right->from ? -1 : 1;
	}
	return (left->to > right->to) - (left->to < right->to);
}

void cp_graph_sort_edges(cp_graph *graph)
{
	g_array_sort(graph->edges, compare_edges);
}

void cp_graph_omit(cp_graph *graph, const char *name, const char *reason)
{
	const cp_omission omission = {g_strdup(name), reason};

	g_array_append_val(graph->omissions, omission);
}

size_t cp_graph_omission_count(const cp_graph *graph)
{
	return graph->omissions->len;
}

const cp_omission *cp_graph_omission(const cp_graph *graph, size_t index)
{
	return &g_array_index(graph->omissions, cp_omission, index);
}

/* Each node that still waits has a parent that does, so going back far enough ends on a cycle. */
static void fail_with_cycle(const cp_graph *graph, const size_t *waiting, GError **error)
{
	g_autofree size_t *parent = g_new0(size_t, cp_graph_node_count(graph));
	g_autoptr(GString) cycle = g_string_new(NULL);
	size_t start = 0;
	size_t node;

	for (size_t index = 0; index < cp_graph_edge_count(graph); index++) {
		const cp_edge *edge = cp_graph_edge(graph, index);

		if (edge->kind == CP_EDGE_DIRECTED && waiting[edge->from] > 0) {
			parent[edge->to] = edge->from;
			start = edge->to;
		}
	}
	for (size_t step = 0; step < cp_graph_node_count(graph); step++) {
		start = parent[start];
	}
	node = start;
	do {
		g_string_append_printf(cycle, "%s <- ", cp_graph_name(graph, node));
		node = parent[node];
	} while (node != start);
	cp_fail_usage(error, "The edges form a cycle: %.400s%s. Remove or reverse one of them.",
		      cycle->str, cp_graph_name(graph, start));
}

size_t *cp_graph_causal_order(const cp_graph *graph, GError **error)
{
	const size_t count = cp_graph_node_count(graph);
	g_autofree size_t *order = g_new(size_t, count + 1);
	g_autofree size_t *waiting = g_new0(size_t, count);
	size_t placed = 0;

	for (size_t index = 0; index < cp_graph_edge_count(graph); index++) {
		const cp_edge *edge = cp_graph_edge(graph, index);

		waiting[edge->to] += edge->kind == CP_EDGE_DIRECTED;
	}
	for (size_t node = 0; node < count; node++) {
		if (waiting[node] == 0) {
			order[placed++] = node;
		}
	}
	for (size_t next = 0; next < placed; next++) {
		for (size_t index = 0; index < cp_graph_edge_count(graph); index++) {
			const cp_edge *edge = cp_graph_edge(graph, index);

			if (edge->from == order[next] && edge->kind == CP_EDGE_DIRECTED &&
			    --waiting[edge->to] == 0) {
				order[placed++] = edge->to;
			}
		}
	}
	if (placed < count) {
		fail_with_cycle(graph, waiting, error);
		return NULL;
	}
	return g_steal_pointer(&order);
}

void cp_mark_reachable(guint8 *is_marked, size_t node_count, cp_next_node step, const void *data)
{
	g_autofree size_t *pending = g_new(size_t, node_count);
	size_t pending_count = 0;

	for (size_t node = 0; node < node_count; node++) {
		if (is_marked[node]) {
			pending[pending_count++] = node;
		}
	}
	while (pending_count > 0) {
		const size_t node = pending[--pending_count];
		size_t cursor = 0;
		size_t next;

		while ((next = step(node, &cursor, data)) != CP_NO_NODE) {
			if (!is_marked[next]) {
				is_marked[next] = TRUE;
				pending[pending_count++] = next;
			}
		}
	}
}

const char *cp_edge_symbol(cp_edge_kind kind)
{
	static const char *const symbols[] = {"-->", "---", "<->", "o->", "o-o"};

	return symbols[kind];
}
