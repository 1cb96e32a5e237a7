/* SPDX-License-Identifier: MIT */
/* Any text gives a graph or an error, and a graph's edges join nodes that it has. */
#include "analysis/causal/graph/parse.h"
#include "tests/fuzz/target.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	g_autofree char *text = g_strndup((const char *)data, size);
	g_autoptr(GError) error = NULL;
	g_autoptr(cp_graph) graph = cp_graph_parse(text, &error);

	g_assert_true(!graph != !error);
	if (!graph) {
		return 0;
	}
	for (size_t node = 0; node < cp_graph_node_count(graph); node++) {
		g_assert_cmpuint(cp_graph_find(graph, cp_graph_name(graph, node)), ==, node);
	}
	for (size_t index = 0; index < cp_graph_edge_count(graph); index++) {
		const cp_edge *edge = cp_graph_edge(graph, index);

		g_assert_cmpuint(MAX(edge->from, edge->to), <, cp_graph_node_count(graph));
	}
	g_free(cp_graph_causal_order(graph, NULL));
	return 0;
}
