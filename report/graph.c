/* SPDX-License-Identifier: MIT */
#include "report/graph.h"

#include <math.h>

#include "report/dot.h"
#include "report/each.h"
#include "table/csv.h"

/* Past this, the layered layout takes minutes, and a force-directed one is used. */
#define MAX_LAYERED_EDGES 300

cp_role cp_graph_role(const cp_graph *graph, size_t node)
{
	const cp_column *column = cp_graph_node(graph, node)->column;

	return column ? cp_column_role(column) : CP_ROLE_EVENT;
}

const char *cp_graph_role_name(const cp_graph *graph, size_t node)
{
	static const char *const names[] = {"note", "option", "fixed", "metric", "event"};

	return names[cp_graph_role(graph, node)];
}

gboolean cp_graph_has_stability(const cp_graph *graph)
{
	return cp_graph_edge_count(graph) > 0 && !isnan(cp_graph_edge(graph, 0)->stability);
}

static json_t *node_to_json(const cp_graph *graph, size_t index)
{
	const cp_node *node = cp_graph_node(graph, index);
	json_t *also =
		CP_JSON_ARRAY(merged, node->also->len, cp_json_text(node->also->pdata[merged]));

	return json_pack("{s:o, s:s, s:o}", "name", cp_json_text(node->name), "role",
			 cp_graph_role_name(graph, index), "also", also);
}

static json_t *edge_to_json(const cp_graph *graph, const cp_edge *edge)
{
	return json_pack("{s:o, s:s, s:o, s:o, s:o, s:o, s:b}", "from",
			 cp_json_text(cp_graph_name(graph, edge->from)), "edge",
			 cp_edge_symbol(edge->kind), "to",
			 cp_json_text(cp_graph_name(graph, edge->to)), "weight",
			 cp_json_number(edge->weight), "stability", cp_json_number(edge->stability),
			 "direction_stability", cp_json_number(edge->direction_stability),
			 "entropic", edge->is_entropic);
}

json_t *cp_graph_to_json(const cp_graph *graph)
{
	json_t *nodes =
		CP_JSON_ARRAY(index, cp_graph_node_count(graph), node_to_json(graph, index));
	json_t *edges = CP_JSON_ARRAY(index, cp_graph_edge_count(graph),
				      edge_to_json(graph, cp_graph_edge(graph, index)));
	json_t *omitted = json_array();

	for (size_t index = 0; index < cp_graph_omission_count(graph); index++) {
		const cp_omission *omission = cp_graph_omission(graph, index);

		json_array_append_new(omitted,
				      json_pack("{s:o, s:s}", "name", cp_json_text(omission->name),
						"reason", omission->reason));
	}
	return json_pack("{s:o, s:o, s:o}", "nodes", nodes, "edges", edges, "omitted", omitted);
}

static double to_six_digits(double number)
{
	char text[G_ASCII_DTOSTR_BUF_SIZE];

	return g_ascii_strtod(g_ascii_formatd(text, sizeof(text), "%.6g", number), NULL);
}

void cp_graph_append_csv(GString *csv, const cp_graph *graph)
{
	g_string_append_printf(csv, "from,edge,to,weight%s\n",
			       cp_graph_has_stability(graph) ? ",stability,direction_stability"
							     : "");
	for (size_t index = 0; index < cp_graph_edge_count(graph); index++) {
		const cp_edge *edge = cp_graph_edge(graph, index);

		cp_csv_text(csv, cp_graph_name(graph, edge->from));
		g_string_append_printf(csv, "%s,", cp_edge_symbol(edge->kind));
		cp_csv_text(csv, cp_graph_name(graph, edge->to));
		cp_csv_number(csv, to_six_digits(edge->weight));
		if (cp_graph_has_stability(graph)) {
			cp_csv_number(csv, to_six_digits(edge->stability));
			cp_csv_number(csv, to_six_digits(edge->direction_stability));
		}
		cp_csv_end_row(csv);
	}
}

static void append_dot_node(GString *dot, const cp_graph *graph, size_t index)
{
	static const char *const looks[] = {
		[CP_ROLE_OPTION] = "shape=box, fillcolor=\"#cfe2f3\"",
		[CP_ROLE_FIXED] = "shape=box, fillcolor=\"#e6e6e6\"",
		[CP_ROLE_METRIC] = "shape=octagon, fillcolor=\"#fce5cd\"",
		[CP_ROLE_EVENT] = "fillcolor=white",
	};
	const cp_node *node = cp_graph_node(graph, index);

	g_string_append_printf(dot, "  n%zu [label=\"", index);
	cp_dot_append_label(dot, node->name);
	if (node->also->len > 0) {
		g_string_append_printf(dot, "\\nand %u identical", node->also->len);
	}
	g_string_append_printf(dot, "\", %s];\n", looks[cp_graph_role(graph, index)]);
}

static void append_dot_edge(GString *dot, const cp_edge *edge)
{
	static const char *const ends[] = {
		[CP_EDGE_DIRECTED] = "dir=forward",
		[CP_EDGE_UNDIRECTED] = "dir=none",
		[CP_EDGE_BIDIRECTED] = "dir=both, style=dashed",
		[CP_EDGE_HALF_OPEN] = "dir=both, arrowtail=odot",
		[CP_EDGE_OPEN] = "dir=both, arrowtail=odot, arrowhead=odot",
	};
	char weight[G_ASCII_DTOSTR_BUF_SIZE];

	g_string_append_printf(dot, "  n%zu -> n%zu [%s, label=\"%s", edge->from, edge->to,
			       ends[edge->kind],
			       g_ascii_formatd(weight, sizeof(weight), "%.2g", edge->weight));
	if (!isnan(edge->stability)) {
		g_string_append_printf(dot, " (%.0f%%)", 100 * edge->stability);
	}
	g_string_append_printf(dot, "\"%s];\n", edge->stability < 0.5 ? ", color=gray" : "");
}

void cp_graph_append_dot(GString *dot, const cp_graph *graph)
{
	g_string_append(dot, "digraph causalperf {\n"
			     "  rankdir=LR;\n"
			     "  node [style=filled, fontname=\"sans-serif\"];\n"
			     "  edge [fontname=\"sans-serif\", fontsize=10];\n");
	if (cp_graph_edge_count(graph) > MAX_LAYERED_EDGES) {
		g_string_append(dot, "  layout=sfdp;\n  overlap=scale;\n");
	}
	for (size_t index = 0; index < cp_graph_node_count(graph); index++) {
		append_dot_node(dot, graph, index);
	}
	for (size_t index = 0; index < cp_graph_edge_count(graph); index++) {
		append_dot_edge(dot, cp_graph_edge(graph, index));
	}
	g_string_append(dot, "}\n");
}

gboolean cp_graph_append_svg(GString *svg, const cp_graph *graph, GError **error)
{
	g_autoptr(GString) dot = g_string_new(NULL);

	cp_graph_append_dot(dot, graph);
	return cp_dot_append_svg(svg, dot->str, error);
}
