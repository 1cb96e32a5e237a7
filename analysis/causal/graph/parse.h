/* SPDX-License-Identifier: MIT */
#pragma once

#include "analysis/causal/graph/graph.h"

#define CP_GRAPH_MAX_NODES 2000
#define CP_GRAPH_MAX_EDGES 20000

/*
 * Reads text such as `a->b b->c a<->c d`. Spaces, commas and semicolons separate; `#` starts a
 * comment; edges may be chained; a name may be double-quoted, with \" and \\ inside. The edges
 * are ->, <-, <->, -->, <-- and, between spaces, ---, o->, <-o and o-o. Cycles are not looked for.
 */
cp_graph *cp_graph_parse(const char *text, GError **error);

/* Appends a name in the double quotes that cp_graph_parse() reads. */
void cp_graph_append_quoted(GString *text, const char *name);
