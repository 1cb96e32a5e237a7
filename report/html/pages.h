/* SPDX-License-Identifier: MIT */
#pragma once

#include "report/document.h"
#include "report/html/axis.h"
#include "report/html/markup.h"

/* The page of one analysis. The warnings come between its answer and its pictures. */
typedef struct {
	/* The `format` of the documents that it draws. */
	const char *format;
	const char *title;
	void (*answer)(cp_html *html, const json_t *document);
	void (*pictures)(cp_html *html, const json_t *document);
} cp_html_page;

extern const cp_html_page cp_rank_page;
extern const cp_html_page cp_graph_page;
extern const cp_html_page cp_identify_page;
extern const cp_html_page cp_effect_page;
extern const cp_html_page cp_debug_page;
extern const cp_html_page cp_verify_page;
extern const cp_html_page cp_waits_page;
extern const cp_html_page cp_model_page;
extern const cp_html_page cp_prune_page;
extern const cp_html_page cp_regress_page;
extern const cp_html_page cp_relate_page;

/* Three members of an object: an estimate, and the ends of its interval. */
cp_span cp_span_at(const json_t *object, const char *value, const char *low, const char *high);
/* Those of `change_pct`, `low_pct` and `high_pct`. */
cp_span cp_percent_span(const json_t *object);
/* "-17% (95% interval -21% to -13%)". */
char *cp_phrase_percent_span(cp_span span);
