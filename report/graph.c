/* SPDX-License-Identifier: MIT */
#include "report/graph.h"

#include <math.h>

#include "analysis/stats/summary.h"
#include "base/text.h"
#include "report/dot.h"
#include "table/csv.h"

/* Past this, the layered layout takes minutes, and a force-directed one is used. */
#define MAX_LAYERED_EDGES 300
#define MAX_NAMES 6

static cp_role role_of(const cp_graph *graph, size_t node)
{
	const cp_column *column = cp_graph_node(graph, node)->column;

	return column ? cp_column_role(column) : CP_ROLE_EVENT;
}

static gboolean has_stability(const cp_graph *graph)
{
	return cp_graph_edge_count(graph) > 0 && !isnan(cp_graph_edge(graph, 0)->stability);
}

static json_t *node_to_json(const cp_graph *graph, size_t index)
{
	static const char *const roles[] = {"note", "option", "fixed", "metric", "event"};
	const cp_node *node = cp_graph_node(graph, index);
	json_t *also = json_array();

	for (size_t merged = 0; merged < node->also->len; merged++) {
		json_array_append_new(also, cp_json_text(node->also->pdata[merged]));
	}
	return json_pack("{s:o, s:s, s:o}", "name", cp_json_text(node->name), "role",
			 roles[role_of(graph, index)], "also", also);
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
	json_t *nodes = json_array();
	json_t *edges = json_array();
	json_t *omitted = json_array();

	for (size_t index = 0; index < cp_graph_node_count(graph); index++) {
		json_array_append_new(nodes, node_to_json(graph, index));
	}
	for (size_t index = 0; index < cp_graph_edge_count(graph); index++) {
		json_array_append_new(edges, edge_to_json(graph, cp_graph_edge(graph, index)));
	}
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
			       has_stability(graph) ? ",stability,direction_stability" : "");
	for (size_t index = 0; index < cp_graph_edge_count(graph); index++) {
		const cp_edge *edge = cp_graph_edge(graph, index);

		cp_csv_text(csv, cp_graph_name(graph, edge->from));
		g_string_append_printf(csv, "%s,", cp_edge_symbol(edge->kind));
		cp_csv_text(csv, cp_graph_name(graph, edge->to));
		cp_csv_number(csv, to_six_digits(edge->weight));
		if (has_stability(graph)) {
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
	g_string_append_printf(dot, "\", %s];\n", looks[role_of(graph, index)]);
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

static void describe_edges(cp_page *page, const cp_graph *graph)
{
	const size_t count = cp_graph_edge_count(graph);
	g_autofree double *keys = g_new(double, count);
	g_autofree size_t *order = NULL;

	/* By effect, from the last, and within one by strength. */
	for (size_t index = 0; index < count; index++) {
		const cp_edge *edge = cp_graph_edge(graph, index);

		keys[index] = 1 / (2 + fabs(edge->weight)) - (double)edge->to;
	}
	order = cp_sort_order(keys, count);
	cp_page_begin_table(page, (const char *const[]){"cause", "", "effect", ">weight",
							has_stability(graph) ? ">stability" : NULL,
							NULL});
	for (size_t rank = 0; rank < count; rank++) {
		const cp_edge *edge = cp_graph_edge(graph, order[rank]);

		cp_page_cell(page, CP_TONE_PLAIN, "%s", cp_graph_name(graph, edge->from));
		cp_page_cell(page, CP_TONE_PLAIN, "%s%s", cp_edge_symbol(edge->kind),
			     edge->is_entropic ? "*" : "");
		cp_page_cell(page, CP_TONE_PLAIN, "%s", cp_graph_name(graph, edge->to));
		cp_page_cell(page, CP_TONE_PLAIN, "%.2f", edge->weight);
		if (has_stability(graph)) {
			cp_page_cell(page, CP_TONE_PLAIN, "%.0f%%", 100 * edge->stability);
		}
	}
	cp_page_end_table(page);
}

static void describe_symbols(cp_page *page, const cp_graph *graph)
{
	static const char *const meanings[] = {
		[CP_EDGE_UNDIRECTED] = "one causes the other, and the data cannot say which",
		[CP_EDGE_BIDIRECTED] = "something that was not recorded causes both",
		[CP_EDGE_HALF_OPEN] =
			"the left causes the right, or something unrecorded causes both",
		[CP_EDGE_OPEN] = "they are linked, and the data cannot say how",
	};
	gboolean is_used[G_N_ELEMENTS(meanings)] = {FALSE};
	gboolean has_entropic = FALSE;

	for (size_t index = 0; index < cp_graph_edge_count(graph); index++) {
		is_used[cp_graph_edge(graph, index)->kind] = TRUE;
		has_entropic |= cp_graph_edge(graph, index)->is_entropic;
	}
	for (cp_edge_kind kind = CP_EDGE_UNDIRECTED; kind <= CP_EDGE_OPEN; kind++) {
		if (is_used[kind]) {
			cp_page_paragraph(page, CP_TONE_FAINT, "%s  %s.", cp_edge_symbol(kind),
					  meanings[kind]);
		}
	}
	if (has_entropic) {
		cp_page_paragraph(
			page, CP_TONE_FAINT,
			"*    chosen as the simplest explanation, which is weaker evidence.");
	}
}

static void describe_names(cp_page *page, const char *heading, GPtrArray *names)
{
	g_autofree char *list = NULL;

	if (names->len > 0) {
		g_ptr_array_add(names, NULL);
		list = cp_join_some((const char *const *)names->pdata, MAX_NAMES);
		cp_page_paragraph(page, CP_TONE_FAINT, "%s: %s.", heading, list);
	}
}

static void describe_absent_columns(cp_page *page, const cp_graph *graph)
{
	g_autoptr(GPtrArray) merged = g_ptr_array_new_with_free_func(g_free);
	g_autoptr(GPtrArray) omitted = g_ptr_array_new_with_free_func(g_free);

	for (size_t index = 0; index < cp_graph_node_count(graph); index++) {
		const cp_node *node = cp_graph_node(graph, index);

		for (size_t copy = 0; copy < node->also->len; copy++) {
			g_ptr_array_add(merged, g_strconcat(node->also->pdata[copy], " into ",
							    node->name, NULL));
		}
	}
	for (size_t index = 0; index < cp_graph_omission_count(graph); index++) {
		const cp_omission *omission = cp_graph_omission(graph, index);

		g_ptr_array_add(omitted,
				g_strdup_printf("%s (%s)", omission->name, omission->reason));
	}
	describe_names(page, "Merged for being identical", merged);
	describe_names(page, "Left out", omitted);
}

void cp_graph_describe(cp_page *page, const cp_graph *graph)
{
	if (cp_graph_edge_count(graph) > 0) {
		cp_page_blank_line(page);
		describe_edges(page, graph);
		cp_page_blank_line(page);
		describe_symbols(page, graph);
	}
	describe_absent_columns(page, graph);
}
