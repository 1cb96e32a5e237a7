/* SPDX-License-Identifier: MIT */
#include <math.h>

#include "report/html/forest.h"
#include "report/html/pages.h"

#define SHOWN_CAUSES 8
#define SHOWN_CALLERS 4

static const char *unit_of(const json_t *document)
{
	return *cp_text_at(document, "symptom") ? CP_UNIT_NUMBER : CP_UNIT_DURATION;
}

static const char *symptom_of(const json_t *document)
{
	return *cp_text_at(document, "symptom") ? cp_text_at(document, "symptom") : "Traced time";
}

/* The sentences of `relate` put names between backticks. */
static void write_sentence(cp_html *html, const json_t *change)
{
	g_auto(GStrv) parts = g_strsplit(cp_text_at(change, "text"), "`", -1);

	for (size_t index = 0; parts[index]; index++) {
		cp_html_add(html, index % 2 ? "<code>%s</code>" : "%s", parts[index]);
	}
}

static void write_answer(cp_html *html, const json_t *document)
{
	const json_t *good = cp_object_at(document, "good");
	const json_t *bad = cp_object_at(document, "bad");

	if (cp_count_at(document, "causes") > 0) {
		cp_html_add(html, "<p class='answer worse'>");
		write_sentence(html, cp_item_at(document, "causes", 0));
		cp_html_add(html, ".</p>\n");
	} else {
		cp_html_answer(html, "",
			       "No relation changed by more than windows differ by themselves.");
	}
	cp_html_note(html, "%s per window: %s in %zu good, %s in %zu bad.", symptom_of(document),
		     cp_figure_in_unit(unit_of(document), cp_number_at(good, "symptom")).text,
		     (size_t)cp_integer_at(good, "windows"),
		     cp_figure_in_unit(unit_of(document), cp_number_at(bad, "symptom")).text,
		     (size_t)cp_integer_at(bad, "windows"));
}

static char *describe_place(const json_t *change)
{
	g_autofree char *callers = cp_names_at(change, "callers", SHOWN_CALLERS);
	GString *text = g_string_new(cp_text_at(change, "file"));

	if (text->len > 0) {
		g_string_append_printf(text, ":%zu", (size_t)cp_integer_at(change, "line"));
	}
	if (*callers) {
		g_string_append_printf(text, "%sunder %s", text->len > 0 ? ", " : "", callers);
	}
	return g_string_free(text, FALSE);
}

static void draw_causes(cp_html *html, const json_t *document)
{
	g_autoptr(cp_forest) forest = cp_forest_new(CP_FOREST_BARS, unit_of(document));

	CP_EACH_ITEM (cause, document, "causes") {
		g_auto(GStrv) parts = g_strsplit(cp_text_at(cause, "text"), "`", -1);
		g_autofree char *label = g_strjoinv("", parts);
		g_autofree char *place = describe_place(cause);

		cp_forest_add(forest, &(cp_forest_row){.label = label,
						       .note = place,
						       .tone = "worse",
						       .span = cp_span_exact(
							       cp_number_at(cause, "impact"))});
	}
	cp_html_section(html, "What changed", "What each relation adds to a window.");
	cp_forest_draw(forest, html, SHOWN_CAUSES);
}

static void draw_pictures(cp_html *html, const json_t *document)
{
	if (cp_count_at(document, "causes") > 0) {
		draw_causes(html, document);
	}
	if (cp_count_at(document, "stopped") > 0) {
		cp_html_section(html, "What stopped", "These may or may not matter.");
	}
	CP_EACH_ITEM (change, document, "stopped") {
		g_autofree char *place = describe_place(change);

		cp_html_add(html, "<p>");
		write_sentence(html, change);
		cp_html_add(html, ". <small>%s</small></p>\n", place);
	}
}

const cp_html_page cp_relate_page = {"causalperf.relate", "which relation changed", write_answer,
				     draw_pictures};
