/* SPDX-License-Identifier: MIT */
#pragma once

#include "analysis/causal/graph/graph.h"
#include "base/warnings.h"
#include "jobs/parameters/settings.h"

/* `graph` and `graph-file`: a graph that the user supplies. */
extern const cp_parameter cp_diagram_parameters[];

/* Sets `graph` to what either gave, or to NULL if neither was given. */
gboolean cp_settings_graph(const cp_settings *settings, cp_graph **graph, cp_warnings *warnings,
			   GError **error);
