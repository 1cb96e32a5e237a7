/* SPDX-License-Identifier: MIT */
#pragma once

#include "analysis/causal/graph/graph.h"
#include "report/document.h"
#include "report/html/chart.h"

/* A graph that was learned from so many windows. */
void cp_graph_describe(cp_document *document, const cp_graph *graph, size_t windows);

/* Grows a chart backwards from the boxes that it has, by the strongest edges, and draws it. */
void cp_graph_draw(cp_document *document, cp_chart *chart, const cp_graph *graph, size_t max_boxes,
		   size_t max_arrows);
