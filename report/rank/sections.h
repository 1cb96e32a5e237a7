/* SPDX-License-Identifier: MIT */
#pragma once

#include "analysis/rank/ranking.h"
#include "report/document.h"
#include "sink/origin.h"

/* The parts of a ranking's document. Each adds nothing where there is nothing to say. */

/* advice.c: what to set. A page opens with cp_advise(), where text opens with the verdicts. */
void cp_advise(cp_document *document, const cp_ranking *ranking,
	       const cp_objective_ranking *objective);
void cp_describe_verdicts(cp_document *document, const cp_objective_ranking *objective);
/* Three cells: the change, its interval and the windows. */
void cp_add_change_cells(cp_document *document, const cp_objective_ranking *objective,
			 const cp_change *change, size_t windows);

/* gain.c: before and after, the values that are as good as the best, and what to run. */
void cp_describe_steps(cp_document *document, const cp_objective_ranking *objective);
void cp_describe_ranges(cp_document *document, const cp_objective_ranking *objective);
void cp_describe_adoption(cp_document *document, const cp_ranking *ranking,
			  const cp_objective_ranking *objective, const cp_origin *origin);

/* doubts.c: what the data leave open. The list is a table of every unsupported setting. */
void cp_describe_unclear(cp_document *document, const cp_objective_ranking *objective);
void cp_describe_unsupported(cp_document *document, const GPtrArray *settings);
void cp_list_unsupported(cp_document *document, const GPtrArray *settings);

/* pareto.c: several objectives at once. */
void cp_describe_pareto_set(cp_document *document, const cp_ranking *ranking);
void cp_describe_tradeoffs(cp_document *document, const cp_ranking *ranking);
