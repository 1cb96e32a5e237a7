/* SPDX-License-Identifier: MIT */
#pragma once

#include "analysis/causal/graph/graph.h"
#include "base/json.h"
#include "report/document.h"
#include "report/html/chart.h"

/* A node that is no column counts as an event. */
cp_role cp_graph_role(const cp_graph *graph, size_t node);
const char *cp_graph_role_name(const cp_graph *graph, size_t node);
gboolean cp_graph_has_stability(const cp_graph *graph);

/* An object with `nodes`, `edges` and `omitted` (docs/graph.md). */
json_t *cp_graph_to_json(const cp_graph *graph);

/* `from,edge,to,weight`, and the two stabilities if they are known. */
void cp_graph_append_csv(GString *csv, const cp_graph *graph);
void cp_graph_append_dot(GString *dot, const cp_graph *graph);

/* Runs Graphviz's `dot`. */
gboolean cp_graph_append_svg(GString *svg, const cp_graph *graph, GError **error);

/* A graph that was learned from so many windows. */
void cp_graph_describe(cp_document *document, const cp_graph *graph, size_t windows);

/* Grows a chart backwards from the boxes that it has, by the strongest edges, and draws it. */
void cp_graph_draw(cp_document *document, cp_chart *chart, const cp_graph *graph, size_t max_boxes,
		   size_t max_arrows);
