/* SPDX-License-Identifier: MIT */
#include "report/rank.h"

#include "report/rank/formats.h"

void cp_report_ranking(cp_output *output, const cp_ranking *ranking, const cp_graph *graph,
		       const cp_origin *origin)
{
	if (cp_output_is(output, "json")) {
		cp_output_take_json(output, cp_ranking_to_json(ranking, graph, origin,
							       cp_output_warnings(output)));
	} else if (cp_output_is(output, "csv")) {
		cp_ranking_append_csv(cp_output_text(output), ranking);
	} else {
		cp_ranking_describe(cp_output_document(output, "which setting to change"), ranking,
				    origin);
	}
}
