/* SPDX-License-Identifier: MIT */
#pragma once

#include "analysis/rank/ranking.h"
#include "report/document.h"

/* A ranking's plots, each under its heading. They add nothing where there is nothing to show. */

void cp_draw_queries(cp_document *document, const cp_objective_ranking *objective);
void cp_draw_settings(cp_document *document, const cp_objective_ranking *objective);
void cp_draw_paths(cp_document *document, const cp_objective_ranking *objective);
void cp_draw_responses(cp_document *document, const cp_objective_ranking *objective);
void cp_draw_history(cp_document *document, const cp_ranking *ranking,
		     const cp_objective_ranking *objective);
/* `listed` has the cp_pareto_point of each row of the table, whose numbers label the points. */
void cp_draw_pareto_front(cp_document *document, const cp_ranking *ranking,
			  const GPtrArray *listed);
