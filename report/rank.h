/* SPDX-License-Identifier: MIT */
#pragma once

#include "analysis/rank/ranking.h"
#include "base/json.h"
#include "report/page.h"

void cp_ranking_describe(cp_page *page, const cp_ranking *ranking);

/* The document of docs/rank.md. */
json_t *cp_ranking_to_json(const cp_ranking *ranking, const cp_graph *graph,
			   const cp_warnings *warnings);

/* A row for each setting and each query of each objective. */
void cp_ranking_append_csv(GString *csv, const cp_ranking *ranking);
