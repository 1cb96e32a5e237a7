/* SPDX-License-Identifier: MIT */
#include <math.h>

#include "base/text.h"
#include "report/html/chart.h"
#include "report/html/forest.h"
#include "report/html/pages.h"
#include "report/rank-document.h"

#define SHOWN_REPAIRS 8
#define SHOWN_CAUSES 8
#define MAX_BOXES 24

static gboolean is_measured(const json_t *outcome)
{
	return !isnan(cp_number_at(outcome, "measured"));
}

static cp_span span_of(const json_t *outcome)
{
	return is_measured(outcome) ? cp_span_exact(cp_number_at(outcome, "measured"))
				    : cp_span_at(outcome, "counterfactual", "low", "high");
}

/* No model is as sure as 100% would read. */
static cp_figure chance_of(const json_t *repair)
{
	const double percent = 100 * cp_number_at(repair, "probability");
	cp_figure figure;

	g_snprintf(figure.text, sizeof(figure.text), "%s%.0f%%", percent > 99 ? "over " : "",
		   fmin(percent, 99));
	return figure;
}

static void write_repair(cp_html *html, const json_t *document, const json_t *repair)
{
	g_autofree char *changes = cp_config_at(repair, "changes");

	cp_html_add(html, "<p class='answer better'>Set <b><code>%s</code></b>: ", changes);
	CP_EACH_ITEM (outcome, repair, "outcomes") {
		const char *name = cp_text_at(outcome, "objective");
		const json_t *objective = cp_item_at(document, "objectives", outcome_index);

		cp_html_add(html, "%s<code>%s</code> %s %s, not %s", outcome_index ? "; " : "",
			    name,
			    is_measured(outcome) ? "was measured at" : "would have been about",
			    cp_figure_for_column(name, span_of(outcome).value).text,
			    cp_figure_for_column(name, cp_number_at(objective, "fault")).text);
	}
	cp_html_add(html, ". It is %s likely to fix the fault.</p>\n", chance_of(repair).text);
}

static void write_answer(cp_html *html, const json_t *document)
{
	const json_t *fault = cp_object_at(document, "fault");
	g_autofree char *config = cp_config_at(fault, "config");

	if (cp_count_at(document, "repairs") > 0) {
		write_repair(html, document, cp_item_at(document, "repairs", 0));
	} else if (cp_object_at(document, "search")) {
		cp_html_answer(html, "", "None of the runs improved on the fault.");
	} else {
		cp_html_answer(html, "", "The data show no repair that is needed and would help.");
	}
	cp_html_add(html, "<p class='note'>The fault is <code>%s</code>", config);
	if (!isnan(cp_number_at(fault, "window"))) {
		cp_html_add(html, ", in window %" JSON_INTEGER_FORMAT,
			    cp_integer_at(fault, "window"));
	}
	cp_html_add(html, ".</p>\n");
}

static void add_repair(cp_forest *forest, const json_t *repair, const json_t *outcome,
		       gboolean is_advised)
{
	const size_t runs = cp_integer_at(repair, "runs");
	g_autofree char *label = cp_config_at(repair, "changes");
	g_autoptr(GString) note = g_string_new(is_advised ? "advised; " : "");

	if (is_measured(outcome)) {
		g_string_append_printf(note, "measured in %zu run%s; ", runs, cp_plural(runs));
	}
	g_string_append_printf(note, "%s likely to fix it", chance_of(repair).text);
	cp_forest_add(forest, &(cp_forest_row){.label = label,
					       .note = note->str,
					       .tone = is_advised ? "better" : "accent",
					       .span = span_of(outcome)});
}

static void draw_repairs(cp_html *html, const json_t *document, size_t index)
{
	const json_t *objective = cp_item_at(document, "objectives", index);
	const char *name = cp_text_at(objective, "name");
	g_autoptr(cp_forest) forest = cp_forest_new(CP_FOREST_BARS, name);
	g_autofree char *title = g_strconcat("The fault and its repairs: ", name, NULL);

	cp_forest_add(forest,
		      &(cp_forest_row){.label = "the fault",
				       .tone = "worse",
				       .span = cp_span_exact(cp_number_at(objective, "fault"))});
	CP_EACH_ITEM (repair, document, "repairs") {
		add_repair(forest, repair, cp_item_at(repair, "outcomes", index),
			   repair_index == 0);
	}
	cp_forest_set_goal(forest, cp_number_at(objective, "target"));
	cp_html_section(
		html, title,
		"The dashed line is the target, %s or %s. A prediction has its 95%% interval.",
		cp_figure_for_column(name, cp_number_at(objective, "target")).text,
		cp_text_at_is(objective, "goal", "min") ? "less" : "more");
	cp_forest_draw(forest, html, 1 + SHOWN_REPAIRS);
}

static void draw_causes(cp_html *html, const json_t *document)
{
	g_autoptr(cp_forest) forest = cp_forest_new(CP_FOREST_BARS, CP_UNIT_SHARE);

	CP_EACH_ITEM (cause, document, "causes") {
		g_autofree char *label = cp_setting_label(cause);

		cp_forest_add(forest,
			      &(cp_forest_row){
				      .label = label,
				      .tone = "worse",
				      .span = cp_span_exact(100 * cp_number_at(cause, "share")),
			      });
	}
	cp_html_section(html, "Root causes",
			"Each one's part of the gap between the fault and the good windows.");
	cp_forest_draw(forest, html, SHOWN_CAUSES);
}

static void add_path(cp_chart *chart, const json_t *path)
{
	cp_chart_arrow arrow = {.to = cp_text_at(path, "option"),
				.strength = cp_number_at(path, "share")};

	cp_chart_add_box(chart, arrow.to, "option", NULL);
	CP_EACH_ITEM (step, path, "events") {
		const char *event = cp_text_at(step, "event");
		const double at_fault = cp_number_at(step, "fault");
		g_autofree char *note = g_strdup_printf(
			"%s, usually %s", cp_figure_for_column(event, at_fault).text,
			cp_figure_for_column(event, cp_number_at(step, "healthy")).text);

		cp_chart_add_box(chart, event, "event", isnan(at_fault) ? NULL : note);
		arrow.from = arrow.to;
		arrow.to = event;
		cp_chart_add_arrow(chart, &arrow);
	}
	arrow.from = arrow.to;
	arrow.to = cp_text_at(path, "objective");
	cp_chart_add_box(chart, arrow.to, "metric", NULL);
	cp_chart_add_arrow(chart, &arrow);
}

static void draw_paths(cp_html *html, const json_t *document)
{
	g_autoptr(cp_chart) chart = cp_chart_new();
	gboolean has_events = FALSE;

	CP_EACH_ITEM (path, document, "paths") {
		if (cp_chart_box_count(chart) < MAX_BOXES) {
			add_path(chart, path);
			has_events |= cp_count_at(path, "events") > 0;
		}
	}
	if (has_events) {
		cp_html_section(
			html, "How they do harm",
			"The strongest paths, with each event's amount in the fault's window.");
		cp_chart_draw(chart, html, "Paths from the root causes to the objectives");
	}
}

static void draw_pictures(cp_html *html, const json_t *document)
{
	for (size_t index = 0; index < cp_count_at(document, "objectives"); index++) {
		draw_repairs(html, document, index);
	}
	if (cp_count_at(document, "causes") > 0) {
		draw_causes(html, document);
	}
	draw_paths(html, document);
}

const cp_html_page cp_debug_page = {"causalperf.debug", "a fault and its repair", write_answer,
				    draw_pictures};
