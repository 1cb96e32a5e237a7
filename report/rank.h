/* SPDX-License-Identifier: MIT */
#pragma once

#include "analysis/rank/ranking.h"
#include "report/output.h"
#include "report/rank/formats.h"

/* In the output's format. The graph is only for JSON. */
void cp_report_ranking(cp_output *output, const cp_ranking *ranking, const cp_graph *graph);

/* For callers that still choose the format themselves. */
#define cp_output_wants_document(output) cp_output_is(output, "json")
#define cp_output_page(output) cp_output_document(output, "which setting to change")
