/* SPDX-License-Identifier: MIT */
#pragma once

#include "report/html/axis.h"
#include "report/html/markup.h"
#include "report/json-reading.h"
#include "report/phrases.h"

/* The page of one analysis. The warnings come between its answer and its pictures. */
typedef struct {
	/* The `format` of the documents that it draws. */
	const char *format;
	const char *title;
	void (*answer)(cp_html *html, const json_t *document);
	void (*pictures)(cp_html *html, const json_t *document);
} cp_html_page;

extern const cp_html_page cp_effect_page;
extern const cp_html_page cp_debug_page;
extern const cp_html_page cp_prune_page;

/* Three members of an object: an estimate, and the ends of its interval. */
cp_interval cp_span_at(const json_t *object, const char *value, const char *low, const char *high);
/* Those of `change_pct`, `low_pct` and `high_pct`. */
cp_interval cp_percent_span(const json_t *object);
/* "-17% (95% interval -21% to -13%)". */
char *cp_phrase_percent_span(cp_interval span);

/* For the pages that name a unit by a column's header. */
#ifndef CP_TYPED_UNITS
static inline cp_unit cp_unit_named(const char *name)
{
	return g_str_equal(name, "+%")  ? CP_UNIT_CHANGE
	       : g_str_equal(name, "%") ? CP_UNIT_SHARE
					: cp_header_unit(name);
}
#define CP_UNIT_NUMBER ""
#define CP_UNIT_DURATION "_ns"
#define CP_UNIT_CHANGE "+%"
#define CP_UNIT_SHARE "%"
#define cp_forest_new(style, unit) cp_forest_new(style, cp_unit_named(unit))
#define cp_figure_in_unit(unit, value) cp_figure_in(cp_unit_named(unit), value)
#define cp_span cp_interval
#define cp_span_exact cp_interval_exact
#endif
