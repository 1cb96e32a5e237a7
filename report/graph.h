/* SPDX-License-Identifier: MIT */
#pragma once

#include "analysis/causal/graph/graph.h"
#include "base/json.h"
#include "report/page.h"

/* An object with `nodes`, `edges` and `omitted` (docs/graph.md). */
json_t *cp_graph_to_json(const cp_graph *graph);

/* `from,edge,to,weight`, and the two stabilities if they are known. */
void cp_graph_append_csv(GString *csv, const cp_graph *graph);
void cp_graph_append_dot(GString *dot, const cp_graph *graph);

/* Runs Graphviz's `dot`. */
gboolean cp_graph_append_svg(GString *svg, const cp_graph *graph, GError **error);

/* The edges as a table for people, those into metrics first. */
void cp_graph_describe(cp_page *page, const cp_graph *graph);
