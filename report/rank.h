/* SPDX-License-Identifier: MIT */
#pragma once

#include "analysis/rank/ranking.h"
#include "report/output.h"

/* In the output's format. The graph is only for JSON, and the origin for the commands to adopt. */
void cp_report_ranking(cp_output *output, const cp_ranking *ranking, const cp_graph *graph,
		       const cp_origin *origin);
