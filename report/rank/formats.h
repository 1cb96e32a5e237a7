/* SPDX-License-Identifier: MIT */
#pragma once

#include "analysis/rank/ranking.h"
#include "base/json.h"
#include "report/document.h"
#include "sink/origin.h"

void cp_ranking_describe(cp_document *document, const cp_ranking *ranking, const cp_origin *origin);

/* docs/rank.md has the keys. */
json_t *cp_ranking_to_json(const cp_ranking *ranking, const cp_graph *graph,
			   const cp_origin *origin, const cp_warnings *warnings);

/* Of cp_command_line: the recorded commands that the objective's adoption changes, changed. */
GArray *cp_adopted_commands(const cp_ranking *ranking, const cp_objective_ranking *objective,
			    const cp_origin *origin);

/* A row for each setting and each query of each objective. */
void cp_ranking_append_csv(GString *csv, const cp_ranking *ranking);

typedef struct {
	/* From 1, in the order in which the windows ran. */
	size_t position;
	double value;
	double drift;
	double lost_events;
} cp_history_point;

/* Of cp_history_point. A long one is thinned, and a point has the losses since the one before. */
GArray *cp_objective_history(const cp_ranking *ranking, const cp_objective_ranking *objective);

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
