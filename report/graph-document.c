/* SPDX-License-Identifier: MIT */

#include "base/text.h"
#include "report/each.h"
#include "report/graph.h"
#include "report/phrases.h"

/* More than these cannot be read in one picture. */
#define MAX_BOXES 24
#define MAX_ARROWS 36

static void add_box(cp_chart *chart, const cp_graph *graph, size_t index)
{
	const cp_node *node = cp_graph_node(graph, index);
	g_autofree char *note =
		node->also->len ? g_strdup_printf("and %u identical", node->also->len) : NULL;

	cp_chart_add_box(chart, node->name, cp_graph_role_name(graph, index), note);
}

static void add_arrow(cp_chart *chart, const cp_graph *graph, const cp_edge *edge)
{
	add_box(chart, graph, edge->from);
	add_box(chart, graph, edge->to);
	cp_chart_add_arrow(chart,
			   &(cp_chart_arrow){
				   .from = cp_graph_name(graph, edge->from),
				   .to = cp_graph_name(graph, edge->to),
				   .ends = cp_edge_symbol(edge->kind),
				   .tone = edge->kind == CP_EDGE_BIDIRECTED ? "dashed" : NULL,
				   .strength = fabs(edge->weight),
			   });
}

/* The strongest edge that fits: best one that leads to a box, then one that leads from a box. */
static const cp_edge *next_edge(const cp_chart *chart, const cp_graph *graph,
				const GPtrArray *taken, size_t max_boxes)
{
	const cp_edge *best = NULL;
	int least_distance = G_MAXINT;

	for (size_t index = 0; index < cp_graph_edge_count(graph); index++) {
		const cp_edge *edge = cp_graph_edge(graph, index);
		const gboolean has_from = cp_chart_has_box(chart, cp_graph_name(graph, edge->from));
		const gboolean has_to = cp_chart_has_box(chart, cp_graph_name(graph, edge->to));
		const int distance = has_to ? 0 : 1 + !has_from;

		if ((!best || distance < least_distance ||
		     (distance == least_distance && fabs(edge->weight) > fabs(best->weight))) &&
		    cp_chart_box_count(chart) + !has_from + !has_to <= max_boxes &&
		    !g_ptr_array_find((GPtrArray *)taken, edge, NULL)) {
			best = edge;
			least_distance = distance;
		}
	}
	return best;
}

/* Adds again those of `edges` that lead on from a node, which puts them in the current choice. */
static void follow(cp_chart *chart, const cp_graph *graph, const GPtrArray *edges, size_t node,
		   gboolean *is_reached)
{
	is_reached[node] = TRUE;
	CP_EACH_POINTER (cp_edge, edge, edges) {
		if (edge->from == node && edge->kind != CP_EDGE_BIDIRECTED) {
			add_arrow(chart, graph, edge);
			if (!is_reached[edge->to]) {
				follow(chart, graph, edges, edge->to, is_reached);
			}
		}
	}
}

static void add_choices(cp_chart *chart, const cp_graph *graph, const GPtrArray *edges)
{
	for (size_t node = 0, count = 0; node < cp_graph_node_count(graph); node++) {
		const char *name = cp_graph_name(graph, node);

		if (cp_graph_role(graph, node) == CP_ROLE_OPTION && cp_chart_has_box(chart, name) &&
		    count++ < CP_MAX_CHOICES) {
			g_autofree gboolean *is_reached =
				g_new0(gboolean, cp_graph_node_count(graph));

			cp_chart_add_choice(chart, name, "the drawn edges that lead on from it.");
			add_box(chart, graph, node);
			follow(chart, graph, edges, node, is_reached);
		}
	}
}

void cp_graph_draw(cp_document *document, cp_chart *chart, const cp_graph *graph, size_t max_boxes,
		   size_t max_arrows)
{
	g_autoptr(GPtrArray) taken = g_ptr_array_new();

	while (taken->len < max_arrows) {
		const cp_edge *edge = next_edge(chart, graph, taken, max_boxes);

		if (!edge) {
			break;
		}
		g_ptr_array_add(taken, (cp_edge *)edge);
		add_arrow(chart, graph, edge);
	}
	add_choices(chart, graph, taken);
	cp_chart_draw(chart, cp_document_plot(document), "The causal graph");
	if (taken->len < cp_graph_edge_count(graph)) {
		cp_document_note(document,
				 "Only %u of the %zu edges are drawn: the strongest ways to the "
				 "outcome come first.",
				 taken->len, cp_graph_edge_count(graph));
	}
}

static void draw_learned(cp_document *document, const cp_graph *graph)
{
	g_autoptr(cp_chart) chart = cp_chart_new();

	for (size_t node = 0; node < cp_graph_node_count(graph); node++) {
		if (cp_graph_role(graph, node) == CP_ROLE_METRIC &&
		    cp_chart_box_count(chart) < MAX_BOXES / 4) {
			add_box(chart, graph, node);
		}
	}
	cp_document_section(document, "What causes what",
			    "An arrow goes from cause to effect, and is thicker where that is "
			    "stronger. Without a head, or with a ring, the data cannot tell its "
			    "direction. Two heads mean a common cause that was not recorded.");
	cp_html_legend(cp_document_plot(document),
		       (const char *const[]){"option", "option", "event", "event or fixed variable",
					     "metric", "metric", NULL});
	cp_graph_draw(document, chart, graph, MAX_BOXES, MAX_ARROWS);
}

static void describe_edges(cp_document *document, const cp_graph *graph)
{
	const size_t count = cp_graph_edge_count(graph);
	const gboolean has_stability = cp_graph_has_stability(graph);
	/* By effect, from the last, and within one by strength. */
	g_autofree size_t *order = CP_ORDER_BY(index, count,
					       1 / (2 + fabs(cp_graph_edge(graph, index)->weight)) -
						       (double)cp_graph_edge(graph, index)->to);

	cp_document_table(document,
			  (const char *const[]){"cause", "", "effect", ">weight",
						has_stability ? ">stability" : NULL, NULL});
	for (size_t rank = 0; rank < count; rank++) {
		const cp_edge *edge = cp_graph_edge(graph, order[rank]);

		cp_document_cell(document, CP_TONE_PLAIN, "{%s}", cp_graph_name(graph, edge->from));
		cp_document_cell(document, CP_TONE_PLAIN, "{%s%s}", cp_edge_symbol(edge->kind),
				 edge->is_entropic ? "*" : "");
		cp_document_cell(document, CP_TONE_PLAIN, "{%s}", cp_graph_name(graph, edge->to));
		cp_document_cell(document, CP_TONE_PLAIN, "%.2f", edge->weight);
		if (has_stability) {
			cp_document_cell(document, CP_TONE_PLAIN, "%.0f%%", 100 * edge->stability);
		}
	}
}

static void describe_symbols(cp_document *document, const cp_graph *graph)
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
			cp_document_note(document, "{%s}  %s.", cp_edge_symbol(kind),
					 meanings[kind]);
		}
	}
	if (has_entropic) {
		cp_document_note(
			document,
			"{*}    chosen as the simplest explanation, which is weaker evidence.");
	}
}

static void describe_absent_columns(cp_document *document, const cp_graph *graph)
{
	g_autoptr(GPtrArray) merged = cp_phrases_new();
	g_autoptr(GPtrArray) omitted = cp_phrases_new();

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
	cp_document_list(document, CP_TONE_FAINT, "Merged for being identical", merged);
	cp_document_list(document, CP_TONE_FAINT, "Left out", omitted);
}

void cp_graph_describe(cp_document *document, const cp_graph *graph, size_t windows)
{
	const size_t edges = cp_graph_edge_count(graph);
	const size_t nodes = cp_graph_node_count(graph);

	cp_document_answer(document, CP_TONE_PLAIN,
			   "%zu edge%s among %zu column%s, from %zu window%s", edges,
			   cp_plural(edges), nodes, cp_plural(nodes), windows, cp_plural(windows));
	if (edges > 0) {
		if (cp_document_is_illustrated(document)) {
			draw_learned(document, graph);
		}
		cp_document_begin_fold(document, "Every edge");
		cp_document_gap(document);
		describe_edges(document, graph);
		cp_document_gap(document);
		describe_symbols(document, graph);
		cp_document_end_fold(document);
	}
	describe_absent_columns(document, graph);
}
