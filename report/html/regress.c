/* SPDX-License-Identifier: MIT */
#include <math.h>

#include "report/html/forest.h"
#include "report/html/pages.h"
#include "report/rank-document.h"

#define SHOWN_MOVEMENTS 10
#define MAX_NAMED 6

typedef struct {
	const char *name;
	const char *tone;
	const char *words;
} verdict;

static const verdict *verdict_of(const json_t *objective)
{
	static const verdict verdicts[] = {
		{"regression", "worse", "Regression"},
		{"improvement", "better", "Improvement"},
		{"unclear", "unclear", "No regression found"},
		{"more-work", "metric", "More work, but no slower for the calls that were made"},
		{NULL, "unsupported", "The data cannot say"},
	};
	const verdict *found = verdicts;

	while (found->name && !cp_text_at_is(objective, "verdict", found->name)) {
		found++;
	}
	return found;
}

static void write_verdict(cp_html *html, const json_t *objective)
{
	const verdict *found = verdict_of(objective);
	const char *name = cp_text_at(objective, "name");
	const json_t *only_with = cp_object_at(objective, "only_with");
	const cp_span span = cp_percent_span(objective);
	g_autofree char *change =
		isnan(span.value) ? g_strdup("from 0") : cp_phrase_percent_span(span);
	g_autofree char *setting = only_with ? cp_setting_label(only_with) : g_strdup("");

	if (found->name) {
		cp_html_answer(html, found->tone, "<b>%s:</b> <code>%s</code> %s%s%s.",
			       found->words, name, change, only_with ? ", with " : "", setting);
	} else {
		cp_html_answer(html, found->tone,
			       "<b>%s</b> whether <code>%s</code> changed: too few bad windows are "
			       "like good ones.",
			       found->words, name);
	}
}

static void write_answer(cp_html *html, const json_t *document)
{
	const json_t *windows = cp_object_at(cp_item_at(document, "objectives", 0), "windows");
	g_autofree char *adjusted = cp_names_at(document, "adjusted_for", MAX_NAMED);

	CP_EACH_ITEM (objective, document, "objectives") {
		write_verdict(html, objective);
	}
	cp_html_note(html, "%zu bad windows against %zu good ones%s%s.",
		     (size_t)cp_integer_at(windows, "bad"), (size_t)cp_integer_at(windows, "good"),
		     *adjusted ? ", adjusted for " : "", adjusted);
}

static char *describe_shift(const json_t *shift, const char *unit)
{
	if (isnan(cp_number_at(shift, "observed"))) {
		return g_strdup("");
	}
	return g_strdup_printf("%s, where %s was expected",
			       cp_figure_for_column(unit, cp_number_at(shift, "observed")).text,
			       cp_figure_for_column(unit, cp_number_at(shift, "expected")).text);
}

static void add_movement(cp_forest *forest, const json_t *movement)
{
	const char *column = cp_text_at(movement, "column");
	const double extra_ns = cp_number_at(movement, "extra_ns");
	g_autofree char *shift = describe_shift(movement, column);
	g_autoptr(GString) note = g_string_new(cp_flag_at(movement, "per_call") ? "per call " : "");

	g_string_append(note, shift);
	if (!isnan(extra_ns)) {
		g_string_append_printf(note, "; %s %s a window",
				       cp_figure_duration(fabs(extra_ns)).text,
				       extra_ns > 0 ? "more" : "less");
	}
	cp_forest_add(forest, &(cp_forest_row){.label = column,
					       .note = note->str,
					       .span = cp_percent_span(movement)});
}

static void draw_pictures(cp_html *html, const json_t *document)
{
	g_autoptr(cp_forest) objectives = cp_forest_new(CP_FOREST_POINTS, CP_UNIT_CHANGE);
	g_autoptr(cp_forest) moved = cp_forest_new(CP_FOREST_POINTS, CP_UNIT_CHANGE);

	CP_EACH_ITEM (objective, document, "objectives") {
		const char *name = cp_text_at(objective, "name");
		g_autofree char *note = describe_shift(objective, name);

		cp_forest_add(objectives, &(cp_forest_row){.label = name,
							   .note = note,
							   .tone = verdict_of(objective)->tone,
							   .span = cp_percent_span(objective)});
	}
	cp_html_section(html, "Bad against good",
			"The change from what the good windows predict, and its 95%% interval.");
	cp_forest_draw(objectives, html, G_MAXSIZE);
	CP_EACH_ITEM (movement, document, "moved") {
		add_movement(moved, movement);
	}
	if (cp_count_at(document, "moved") > 0) {
		cp_html_section(html, "What moved", "The functions and events that changed too.");
		cp_forest_draw(moved, html, SHOWN_MOVEMENTS);
	}
}

const cp_html_page cp_regress_page = {"causalperf.regress", "whether it got slower", write_answer,
				      draw_pictures};
