/* SPDX-License-Identifier: MIT */
#pragma once

#include "report/html/pages.h"
#include "report/rank-document.h"

/* The parts of a ranking's page. Each `objective` is an item of the document's `objectives`. */

void cp_draw_paths(cp_html *html, const json_t *graph, const json_t *objective);
void cp_draw_responses(cp_html *html, const json_t *objective);
void cp_draw_windows(cp_html *html, const json_t *objective);
void cp_draw_pareto_front(cp_html *html, const json_t *document);
