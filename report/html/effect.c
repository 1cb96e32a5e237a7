/* SPDX-License-Identifier: MIT */
#include <math.h>

#include "report/html/forest.h"
#include "report/html/pages.h"

#define MAX_NAMED 8

static void write_answer(cp_html *html, const json_t *document)
{
	const char *verdict = cp_text_at(document, "verdict");
	const char *objective = cp_text_at(document, "objective");
	const cp_span percent = cp_percent_span(document);
	g_autofree char *set = cp_config_at(document, "set");
	g_autofree char *given = cp_config_at(document, "versus");
	g_autofree char *change = cp_phrase_percent_span(percent);
	const char *versus = *given ? given : "what was recorded";

	if (g_str_equal(verdict, "unsupported")) {
		cp_html_answer(html, verdict,
			       "The data cannot say how <code>%s</code> compares with %s.", set,
			       versus);
		cp_html_paragraph(html, "%s", cp_text_at(document, "reason"));
		return;
	}
	cp_html_answer(html, verdict,
		       "<b><code>%s</code></b> %s %s: mean <code>%s</code> is %s against %s%s%s.",
		       set,
		       g_str_equal(verdict, "better")  ? "is better than"
		       : g_str_equal(verdict, "worse") ? "is worse than"
						       : "cannot be told from",
		       versus, objective,
		       cp_figure_for_column(objective, cp_number_at(document, "set_mean")).text,
		       cp_figure_for_column(objective, cp_number_at(document, "versus_mean")).text,
		       isnan(percent.value) ? "" : ", or ", isnan(percent.value) ? "" : change);
}

static void add_part(cp_forest *forest, const json_t *part, const char *label, const char *tone)
{
	if (part) {
		cp_forest_add(forest,
			      &(cp_forest_row){.label = label,
					       .tone = tone,
					       .span = cp_span_at(part, "effect", "low", "high")});
	}
}

static void draw_pictures(cp_html *html, const json_t *document)
{
	const char *objective = cp_text_at(document, "objective");
	g_autoptr(cp_forest) forest = cp_forest_new(CP_FOREST_POINTS, objective);
	g_autofree char *mediators = cp_names_at(document, "mediators", MAX_NAMED);
	g_autofree char *adjusted = cp_names_at(document, "adjusted_for", MAX_NAMED);
	g_autofree char *through = g_strconcat("through ", mediators, NULL);

	if (cp_text_at_is(document, "verdict", "unsupported")) {
		return;
	}
	add_part(forest, document, "in all", cp_text_at(document, "verdict"));
	add_part(forest, cp_object_at(document, "indirect"), through, "accent");
	add_part(forest, cp_object_at(document, "direct"), "by other ways", "accent");
	cp_html_section(html, "The effect",
			"The change in mean <code>%s</code>, and its 95%% interval.", objective);
	cp_forest_draw(forest, html, G_MAXSIZE);
	if (*cp_text_at(document, "split_reason")) {
		cp_html_paragraph(html, "It cannot be split. %s",
				  cp_text_at(document, "split_reason"));
	}
	cp_html_section(html, "What it rests on",
			"%zu windows and the %s estimator, adjusted for %s.",
			(size_t)cp_integer_at(cp_object_at(document, "windows"), "used"),
			cp_text_at(document, "estimator"), *adjusted ? adjusted : "nothing");
	CP_EACH_ITEM (assumption, document, "assumptions") {
		cp_html_paragraph(html, "Assumed: %s", json_string_value(assumption));
	}
}

const cp_html_page cp_effect_page = {"causalperf.effect", "the effect of one change", write_answer,
				     draw_pictures};
