/* SPDX-License-Identifier: MIT */
#pragma once

#include "analysis/causal/graph/learn.h"

/* What is known of the edges before the search: from the roles, the mechanism and the user. */
typedef struct cp_knowledge cp_knowledge;

/* The set of columns that must stay nodes: the objectives and the ends of required edges. */
GHashTable *cp_knowledge_columns(const cp_study *study, const cp_learning *learning);

/* `nodes` come sorted by role: fixed variables, options, events, metrics. */
cp_knowledge *cp_knowledge_new(const cp_study *study, const cp_graph *nodes,
			       const cp_learning *learning, GError **error);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(cp_knowledge, g_free)

gboolean cp_knowledge_allows(const cp_knowledge *knowledge, size_t from, size_t to);
gboolean cp_knowledge_requires(const cp_knowledge *knowledge, size_t from, size_t to);

/* Whether `from` comes before `to` in any causal order: by role, as an objective
 * comes before its symptoms, or along required edges. */
gboolean cp_knowledge_precedes(const cp_knowledge *knowledge, size_t from, size_t to);
