/* SPDX-License-Identifier: MIT */
#include <math.h>

#include "base/text.h"
#include "report/html/chart.h"
#include "report/html/pages.h"

/* More than these cannot be read in one picture. */
#define MAX_BOXES 24
#define MAX_ARROWS 36
/* A graph that the user wrote is worth more crowding. */
#define MAX_GIVEN_ARROWS 80
#define MAX_NAMED 12

static const json_t *find_node(const json_t *graph, const char *name)
{
	CP_EACH_ITEM (node, graph, "nodes") {
		if (cp_text_at_is(node, "name", name)) {
			return node;
		}
	}
	return NULL;
}

static void add_node(cp_chart *chart, const json_t *node, const char *role)
{
	const size_t twin_count = cp_count_at(node, "also");
	g_autofree char *note =
		twin_count ? g_strdup_printf("and %zu identical", twin_count) : NULL;

	cp_chart_add_box(chart, cp_text_at(node, "name"), role ? role : cp_text_at(node, "role"),
			 note);
}

static void add_edge(cp_chart *chart, const json_t *graph, const json_t *edge)
{
	const char *ends = cp_text_at(edge, "edge");
	cp_chart_arrow arrow = {
		.from = cp_text_at(edge, "from"),
		.to = cp_text_at(edge, "to"),
		.ends = ends,
		.tone = g_str_equal(ends, "<->") ? "dashed" : NULL,
		.strength = fabs(cp_number_at(edge, "weight")),
	};

	add_node(chart, find_node(graph, arrow.from), NULL);
	add_node(chart, find_node(graph, arrow.to), NULL);
	cp_chart_add_arrow(chart, &arrow);
}

/* How soon an edge is drawn: 0 if it leads to a box that is there, 1 from one, 2 otherwise. */
static int remoteness(const cp_chart *chart, const json_t *edge)
{
	return cp_chart_has_box(chart, cp_text_at(edge, "to"))     ? 0
	       : cp_chart_has_box(chart, cp_text_at(edge, "from")) ? 1
								   : 2;
}

static gboolean fits(const cp_chart *chart, const json_t *edge, size_t box_limit)
{
	return cp_chart_box_count(chart) + !cp_chart_has_box(chart, cp_text_at(edge, "from")) +
		       !cp_chart_has_box(chart, cp_text_at(edge, "to")) <=
	       box_limit;
}

/* Grows the chart backwards from its boxes by the strongest edges, and returns those it took. */
static GPtrArray *grow(cp_chart *chart, const json_t *graph, size_t box_limit, size_t arrow_limit)
{
	const size_t count = cp_count_at(graph, "edges");
	g_autofree size_t *order = cp_order_by_size(graph, "edges", "weight");
	g_autofree gboolean *is_taken = g_new0(gboolean, count);
	GPtrArray *taken = g_ptr_array_new();

	while (taken->len < arrow_limit) {
		size_t best = count;
		int least = G_MAXINT;

		for (size_t rank = 0; rank < count && least > 0; rank++) {
			const json_t *edge = cp_item_at(graph, "edges", order[rank]);

			if (!is_taken[rank] && fits(chart, edge, box_limit) &&
			    remoteness(chart, edge) < least) {
				best = rank;
				least = remoteness(chart, edge);
			}
		}
		if (best == count) {
			break;
		}
		is_taken[best] = TRUE;
		g_ptr_array_add(taken, (json_t *)cp_item_at(graph, "edges", order[best]));
		add_edge(chart, graph, taken->pdata[taken->len - 1]);
	}
	return taken;
}

/* Adds again those of `edges` that lead on from a node, which puts them in the current choice. */
static void follow(cp_chart *chart, const json_t *graph, const GPtrArray *edges, const char *name,
		   GHashTable *reached)
{
	if (!g_hash_table_add(reached, (char *)name)) {
		return;
	}
	for (size_t index = 0; index < edges->len; index++) {
		const json_t *edge = edges->pdata[index];

		if (cp_text_at_is(edge, "from", name) && !cp_text_at_is(edge, "edge", "<->")) {
			add_edge(chart, graph, edge);
			follow(chart, graph, edges, cp_text_at(edge, "to"), reached);
		}
	}
}

static void add_choices(cp_chart *chart, const json_t *graph, const GPtrArray *edges)
{
	size_t count = 0;

	CP_EACH_ITEM (node, graph, "nodes") {
		const char *name = cp_text_at(node, "name");

		if (cp_text_at_is(node, "role", "option") && cp_chart_has_box(chart, name) &&
		    count++ < CP_MAX_CHOICES) {
			g_autoptr(GHashTable) reached = g_hash_table_new(g_str_hash, g_str_equal);

			cp_chart_add_choice(chart, name, "the drawn edges that lead on from it.");
			add_node(chart, node, NULL);
			follow(chart, graph, edges, name, reached);
		}
	}
}

static void write_cut(cp_html *html, const json_t *graph, size_t taken)
{
	if (taken < cp_count_at(graph, "edges")) {
		cp_html_note(
			html,
			"Only %zu of the %zu edges are drawn: the strongest ways to the outcome "
			"come first.",
			taken, cp_count_at(graph, "edges"));
	}
}

static void write_edges(cp_html *html, const json_t *graph)
{
	const gboolean has_stability =
		!isnan(cp_number_at(cp_item_at(graph, "edges", 0), "stability"));
	g_autofree size_t *order = cp_order_by_size(graph, "edges", "weight");

	cp_html_begin_fold(html, "Every edge, the strongest first");
	cp_html_begin_table(html, (const char *const[]){"cause", ">", "effect", ">weight",
							has_stability ? ">stability" : NULL, NULL});
	for (size_t rank = 0; rank < cp_count_at(graph, "edges"); rank++) {
		const json_t *edge = cp_item_at(graph, "edges", order[rank]);

		cp_html_cell(html, "<code>%s</code>", cp_text_at(edge, "from"));
		cp_html_cell(html, "<code>%s</code>", cp_text_at(edge, "edge"));
		cp_html_cell(html, "<code>%s</code>", cp_text_at(edge, "to"));
		cp_html_cell(html, "%s", cp_figure_number(cp_number_at(edge, "weight")).text);
		if (has_stability) {
			cp_html_cell(html, "%.0f%%", 100 * cp_number_at(edge, "stability"));
		}
	}
	cp_html_end_table(html);
	cp_html_end_fold(html);
}

static void write_absent(cp_html *html, const json_t *graph)
{
	if (cp_count_at(graph, "omitted") == 0) {
		return;
	}
	cp_html_begin_fold(html, "Columns that were left out");
	cp_html_begin_table(html, (const char *const[]){"column", "reason", NULL});
	CP_EACH_ITEM (omission, graph, "omitted") {
		cp_html_cell(html, "<code>%s</code>", cp_text_at(omission, "name"));
		cp_html_cell(html, "%s", cp_text_at(omission, "reason"));
	}
	cp_html_end_table(html);
	cp_html_end_fold(html);
}

static void write_graph_answer(cp_html *html, const json_t *document)
{
	const size_t edges = cp_count_at(document, "edges");
	const size_t nodes = cp_count_at(document, "nodes");
	const size_t windows = cp_integer_at(cp_object_at(document, "windows"), "used");

	cp_html_answer(html, "accent", "%zu edge%s among %zu column%s, from %zu window%s.", edges,
		       cp_plural(edges), nodes, cp_plural(nodes), windows, cp_plural(windows));
}

static void draw_graph(cp_html *html, const json_t *document)
{
	g_autoptr(cp_chart) chart = cp_chart_new();
	g_autoptr(GPtrArray) taken = NULL;

	CP_EACH_ITEM (node, document, "nodes") {
		if (cp_text_at_is(node, "role", "metric") &&
		    cp_chart_box_count(chart) < MAX_BOXES / 4) {
			add_node(chart, node, NULL);
		}
	}
	taken = grow(chart, document, MAX_BOXES, MAX_ARROWS);
	if (taken->len > 0) {
		cp_html_section(
			html, "What causes what",
			"An arrow goes from cause to effect, and is thicker where that is "
			"stronger. Without a head, or with a ring, the data cannot tell its "
			"direction. Two heads mean a common cause that was not recorded.");
		cp_html_legend(html, (const char *const[]){"option", "option", "event",
							   "event or fixed variable", "metric",
							   "metric", NULL});
		add_choices(chart, document, taken);
		cp_chart_draw(chart, html, "The causal graph");
		write_cut(html, document, taken->len);
		write_edges(html, document);
	}
	write_absent(html, document);
}

const cp_html_page cp_graph_page = {"causalperf.graph", "the causal graph", write_graph_answer,
				    draw_graph};

static void write_method(cp_html *html, const json_t *document)
{
	g_autofree char *adjustment = cp_names_at(document, "optimal_adjustment", G_MAXSIZE);
	g_autofree char *mediators = cp_names_at(document, "front_door", G_MAXSIZE);

	if (json_is_array(json_object_get(document, "optimal_adjustment"))) {
		cp_html_paragraph(html, "Adjust for %s.", *adjustment ? adjustment : "nothing");
	} else if (*mediators) {
		cp_html_paragraph(html, "The whole effect passes through %s (the front door).",
				  mediators);
	}
}

static void write_identification(cp_html *html, const json_t *document)
{
	const gboolean is_identifiable = cp_flag_at(document, "identifiable");
	g_autofree char *treatments = cp_names_at(document, "do", MAX_NAMED);
	g_autofree char *outcomes = cp_names_at(document, "outcome", MAX_NAMED);
	g_autofree char *arbitrary = cp_names_at(document, "arbitrary", MAX_NAMED);

	cp_html_answer(html, is_identifiable ? "better" : "worse",
		       "The effect of <code>%s</code> on <code>%s</code> <b>%s</b> be found from "
		       "observations.",
		       treatments, outcomes, is_identifiable ? "can" : "cannot");
	if (!is_identifiable) {
		cp_html_paragraph(html, "%s", cp_text_at(document, "reason"));
		return;
	}
	write_method(html, document);
	if (*cp_text_at(document, "formula")) {
		cp_html_add(html, "<p class='formula'><code>P(%s | do(%s)) = %s</code>%s%s</p>\n",
			    outcomes, treatments, cp_text_at(document, "formula"),
			    *arbitrary ? ", for any value of " : "", arbitrary);
	}
}

static void add_named_nodes(cp_chart *chart, const json_t *document, const char *key,
			    const char *role)
{
	CP_EACH_ITEM (name, document, key) {
		if (name_index < MAX_NAMED) {
			cp_chart_add_box(chart, json_string_value(name), role, NULL);
		}
	}
}

static void draw_identification(cp_html *html, const json_t *document)
{
	const json_t *graph = cp_object_at(document, "graph");
	const char *keys[7] = {"option", "set", "metric", "outcome"};
	g_autoptr(cp_chart) chart = cp_chart_new();
	g_autoptr(GPtrArray) taken = NULL;

	if (cp_count_at(document, "hedge") > 0) {
		keys[4] = "worse";
		keys[5] = "in the way";
	} else if (cp_count_at(document, "optimal_adjustment") > 0) {
		keys[4] = "better";
		keys[5] = "to adjust for";
	}
	add_named_nodes(chart, document, "do", "option");
	add_named_nodes(chart, document, "outcome", "metric");
	add_named_nodes(chart, document, "optimal_adjustment", "better");
	add_named_nodes(chart, document, "hedge", "worse");
	taken = grow(chart, graph, MAX_GIVEN_ARROWS / 2, MAX_GIVEN_ARROWS);
	cp_html_section(html, "The graph", "Two heads mean a common cause that is not recorded.");
	cp_html_legend(html, keys);
	cp_chart_draw(chart, html, "The graph that was given");
	write_cut(html, graph, taken->len);
}

const cp_html_page cp_identify_page = {"causalperf.identify", "whether an effect can be found",
				       write_identification, draw_identification};
