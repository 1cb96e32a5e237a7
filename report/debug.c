/* SPDX-License-Identifier: MIT */
#include "report/debug.h"

#include <math.h>

#include "base/text.h"
#include "report/each.h"
#include "report/html/chart.h"
#include "report/html/forest.h"
#include "report/phrases.h"
#include "sink/samples/columns.h"

/* A plot folds further rows away, and a chart with more boxes cannot be read. */
#define SHOWN_ROWS 8
#define MAX_BOXES 24

static cp_unit unit_of(const cp_findings *findings, size_t objective)
{
	return cp_header_unit(cp_column_header(cp_study_objective(findings->study, objective)));
}

static cp_figure cost_figure(const cp_findings *findings, size_t objective, double cost)
{
	return cp_figure_in(unit_of(findings, objective),
			    cp_cost_value(findings->model->objectives[objective].gap.scale, cost));
}

static const cp_repair *repair_at(const cp_findings *findings, size_t index)
{
	return &g_array_index(findings->repairs, cp_repair, index);
}

static char *describe_changes(const cp_findings *findings, const cp_repair *repair)
{
	g_autoptr(cp_config) changes = cp_point_options(findings->space, repair->point, TRUE);
	g_autoptr(cp_config) spelt = cp_study_spell(findings->study, changes);

	return cp_config_to_text(spelt);
}

/* What was measured, or else the prediction. */
static cp_interval value_of(const cp_counterfactual *outcome)
{
	return isnan(outcome->measured) ? outcome->predicted : cp_interval_exact(outcome->measured);
}

/* No model is as sure as 100% would read. */
static double percent_likely(const cp_findings *findings, const cp_repair *repair)
{
	const gboolean is_exact =
		repair->run_count > 0 && cp_dataset_is_exact(findings->model->dataset);

	return fmin(100 * repair->probability, is_exact ? 100 : 99);
}

static void write_answer(const cp_findings *findings, gboolean has_run, cp_document *document)
{
	const cp_repair *repair = findings->repairs->len > 0 ? repair_at(findings, 0) : NULL;
	g_autofree char *changes = repair ? describe_changes(findings, repair) : NULL;

	if (!repair) {
		cp_document_answer(
			document, CP_TONE_STRONG, "%s",
			has_run ? "No run did better than the fault."
				: "No repair is needed, or the data show none that would help.");
		if (!has_run) {
			cp_document_append(document,
					   " `causalperf rank` judges all the windows together.");
		}
		return;
	}
	cp_document_answer(document, CP_TONE_GOOD, "Set {%s}: ", changes);
	for (size_t objective = 0; objective < findings->model->count; objective++) {
		const cp_counterfactual *outcome = &repair->outcomes[objective];

		cp_document_append(
			document, "%s{%s} %s %s, not %s", objective > 0 ? "; " : "",
			cp_findings_objective_name(findings, objective),
			isnan(outcome->measured) ? "would have been about" : "was measured at",
			cp_figure_in(unit_of(findings, objective), value_of(outcome).value).text,
			cost_figure(findings, objective,
				    findings->model->objectives[objective].gap.observed)
				.text);
	}
	cp_document_append(document, ". It is %.0f%% likely to fix the fault.",
			   percent_likely(findings, repair));
}

static void write_fault(const cp_findings *findings, cp_document *document)
{
	g_autofree char *settings = cp_config_to_text(findings->fault->config);

	cp_document_sentence(document, CP_TONE_PLAIN, "Fault: ");
	if (findings->fault->row != CP_NO_ROW) {
		cp_document_append(document, "window %.0f, ",
				   cp_window_number(findings->study, findings->fault->row));
	}
	cp_document_append(document, "{%s}", settings);
	for (size_t objective = 0; objective < findings->model->count; objective++) {
		const cp_gap *gap = &findings->model->objectives[objective].gap;
		const gboolean is_only_kept = !cp_gap_is_clear(gap) && gap->target >= gap->observed;

		cp_document_sentence(
			document, CP_TONE_PLAIN,
			"{%s} is %s, where good settings give %s. %s %s or %s.",
			cp_findings_objective_name(findings, objective),
			cost_figure(findings, objective, gap->observed).text,
			cost_figure(findings, objective, gap->healthy).text,
			is_only_kept
				? "That is no worse than one window's noise can explain, so a repair need only keep it at"
				: "Fixed means",
			cost_figure(findings, objective, gap->target).text,
			gap->scale.sign > 0 ? "less" : "more");
	}
}

static void draw_repairs(const cp_findings *findings, size_t objective, cp_document *document)
{
	const cp_gap *gap = &findings->model->objectives[objective].gap;
	g_autoptr(cp_forest) forest = cp_forest_new(CP_FOREST_BARS, unit_of(findings, objective));

	cp_forest_add(forest,
		      &(cp_forest_row){
			      .label = "the fault",
			      .tone = "worse",
			      .span = cp_interval_exact(cp_cost_value(gap->scale, gap->observed)),
		      });
	for (size_t index = 0; index < findings->repairs->len; index++) {
		g_autofree char *label = describe_changes(findings, repair_at(findings, index));

		cp_forest_add(
			forest,
			&(cp_forest_row){
				.label = label,
				.tone = index == 0 ? "better" : "accent",
				.span = value_of(&repair_at(findings, index)->outcomes[objective]),
			});
	}
	cp_forest_set_goal(forest, cp_cost_value(gap->scale, gap->target));
	cp_document_heading(document, CP_HEADING_SECTION, "The fault and its repairs: %s",
			    cp_findings_objective_name(findings, objective));
	cp_document_note(document,
			 "The dashed line is the target. A prediction has its 95%% interval.");
	cp_forest_draw(forest, cp_document_plot(document), 1 + SHOWN_ROWS);
}

static void write_outcomes(const cp_findings *findings, const cp_repair *repair,
			   cp_document *document)
{
	cp_document_cell(document, CP_TONE_PLAIN, "%s", "");
	for (size_t objective = 0; objective < findings->model->count; objective++) {
		const cp_interval value = value_of(&repair->outcomes[objective]);
		const cp_unit unit = unit_of(findings, objective);

		cp_document_append(
			document, "%s%s (%s%s%s)", objective > 0 ? "; " : "",
			cp_figure_in(unit, value.value).text,
			cp_figure_signed(CP_UNIT_CHANGE, repair->outcomes[objective].change_pct)
				.text,
			isnan(value.low) ? "" : ", ", cp_figure_range(unit, value).text);
	}
	if (repair->run_count > 0) {
		cp_document_append(document, " in %zu run%s", repair->run_count,
				   cp_plural(repair->run_count));
	}
}

static void write_repairs(const cp_findings *findings, gboolean has_run, cp_document *document)
{
	const char *const headings[] = {">#", has_run ? "measured" : "would have been", ">fixes it",
					"set", NULL};

	for (size_t objective = 0;
	     cp_document_is_illustrated(document) && objective < findings->model->count;
	     objective++) {
		draw_repairs(findings, objective, document);
	}
	if (findings->repairs->len == 0) {
		return;
	}
	cp_document_sentence(document, CP_TONE_STRONG, "Repairs, the advised one first:");
	cp_document_table(document, headings);
	for (size_t index = 0; index < findings->repairs->len; index++) {
		const cp_repair *repair = repair_at(findings, index);
		g_autofree char *changes = describe_changes(findings, repair);

		cp_document_cell(document, CP_TONE_PLAIN, "%zu", index + 1);
		write_outcomes(findings, repair, document);
		cp_document_cell(document, CP_TONE_PLAIN, "%.0f%%",
				 percent_likely(findings, repair));
		cp_document_cell(document, index == 0 ? CP_TONE_GOOD : CP_TONE_PLAIN, "{%s}",
				 changes);
	}
}

static void write_causes(const cp_findings *findings, cp_document *document)
{
	g_autoptr(cp_forest) forest = cp_forest_new(CP_FOREST_BARS, CP_UNIT_SHARE);
	const gboolean has_several = findings->model->count > 1;

	cp_document_section(document, "What is to blame",
			    "Each cause's part of the gap between the fault and the good windows.");
	cp_document_sentence(document, CP_TONE_STRONG, "Root causes: ");
	for (size_t index = 0; index < findings->causes->len; index++) {
		const cp_cause *cause = &g_array_index(findings->causes, cp_cause, index);
		g_autofree char *setting =
			cp_phrase_setting(cp_space_name(findings->space, cause->variable),
					  cp_space_value(findings->space, cause->variable, 0));
		size_t objective = 0;

		while (cause->shares[objective] != cause->share) {
			objective++;
		}
		cp_document_append(document, "%s{%s} (%.0f%%%s%s)", index > 0 ? ", " : "", setting,
				   100 * cause->share, has_several ? " of " : "",
				   has_several ? cp_findings_objective_name(findings, objective)
					       : "");
		cp_forest_add(forest,
			      &(cp_forest_row){.label = setting,
					       .tone = "worse",
					       .span = cp_interval_exact(100 * cause->share)});
	}
	cp_document_append(document, "%s.",
			   findings->causes->len > 0 ? "" : "none that the data can show");
	cp_forest_draw(forest, cp_document_plot(document), SHOWN_ROWS);
}

/* "400, not 100"; NULL if either is unknown. */
static char *describe_step(const cp_path_step *step)
{
	const char *header = cp_column_header(step->event);

	return isnan(step->at_fault) || isnan(step->usually)
		       ? NULL
		       : g_strdup_printf("%s, not %s",
					 cp_figure_for_column(header, step->at_fault).text,
					 cp_figure_for_column(header, step->usually).text);
}

/* Adds the next name of a path to its cell, and to the chart unless that is NULL. */
static void extend_path(cp_document *document, cp_chart *chart, cp_chart_arrow *arrow,
			const char *name, const char *role, const char *note)
{
	cp_document_append(document, "%s{%s}", arrow->to ? " -> " : "", name);
	if (note) {
		cp_document_append(document, " (%s)", note);
	}
	arrow->from = arrow->to;
	arrow->to = name;
	if (chart) {
		cp_chart_add_box(chart, name, role, note);
	}
	if (chart && arrow->from) {
		cp_chart_add_arrow(chart, arrow);
	}
}

static void write_path(const cp_findings *findings, const cp_path *path, cp_document *document,
		       cp_chart *chart)
{
	const char *word = path->evidence == CP_EVIDENCE_SHOWN ? "because" : "with";
	cp_chart_arrow arrow = {.strength = path->share};

	cp_document_cell(document, CP_TONE_PLAIN, "%.0f%%", 100 * path->share);
	cp_document_cell(document, CP_TONE_PLAIN, "%s", path->steps->len > 0 ? word : "");
	cp_document_cell(document, CP_TONE_PLAIN, "%s", "");
	extend_path(document, chart, &arrow, cp_space_name(findings->space, path->variable),
		    "option", NULL);
	CP_EACH (cp_path_step, step, path->steps) {
		g_autofree char *note = describe_step(step);

		extend_path(document, chart, &arrow, cp_study_label(findings->study, step->event),
			    "event", note);
	}
	extend_path(document, chart, &arrow, cp_findings_objective_name(findings, path->objective),
		    "metric", NULL);
}

/* Says of a path through a sampled function what `rank` says. */
static void write_function(const cp_findings *findings, const cp_path *path, cp_document *document)
{
	const cp_path_step *step = &g_array_index(path->steps, cp_path_step, path->steps->len - 1);

	if (path->evidence == CP_EVIDENCE_SHOWN &&
	    cp_column_is_sampled(cp_study_table(findings->study), step->event)) {
		g_autofree char *setting =
			cp_phrase_setting(cp_space_name(findings->space, path->variable),
					  cp_space_value(findings->space, path->variable, 0));

		cp_document_sentence(
			document, CP_TONE_PLAIN,
			"With {%s}, {%s} is worse because it spends more in {%s}%s.", setting,
			cp_findings_objective_name(findings, path->objective),
			cp_column_name(step->event),
			cp_column_get_kind(step->event) == CP_KIND_TOTAL ? " and its callees" : "");
	}
}

static void write_paths(const cp_findings *findings, cp_document *document)
{
	const char *const headings[] = {">share", "", "path (in the fault, not as in good windows)",
					NULL};
	g_autoptr(cp_chart) chart = cp_chart_new();
	gboolean has_events = FALSE;

	for (size_t index = 0; index < findings->paths->len; index++) {
		has_events |= g_array_index(findings->paths, cp_path, index).steps->len > 0;
	}
	if (!has_events) {
		return;
	}
	if (g_array_index(findings->paths, cp_path, 0).steps->len > 0) {
		write_function(findings, &g_array_index(findings->paths, cp_path, 0), document);
	}
	cp_document_table(document, headings);
	for (size_t index = 0; index < findings->paths->len; index++) {
		write_path(findings, &g_array_index(findings->paths, cp_path, index), document,
			   cp_chart_box_count(chart) < MAX_BOXES ? chart : NULL);
	}
	if (cp_document_is_illustrated(document)) {
		cp_chart_draw(chart, cp_document_plot(document),
			      "Paths from the root causes to the objectives");
	}
}

static void write_notes(const cp_findings *findings, const cp_debug_runs *runs,
			cp_document *document)
{
	cp_document_note(document, "Worst windows: ");
	for (size_t index = 0; index < findings->tail->len; index++) {
		cp_document_append(document, "%s%.0f", index > 0 ? ", " : "",
				   cp_window_number(findings->study,
						    g_array_index(findings->tail, size_t, index)));
	}
	cp_document_append(document, ". {--fault window=N} debugs one.");
	if (runs->budget > 0) {
		cp_document_note(document, "%zu of %zu runs were used, and are saved in {%s}.",
				 runs->run_count, runs->budget, runs->saved_path);
	}
}

/* Some configuration is always the worst. That alone does not make it a fault. */
static gboolean has_fault(const cp_findings *findings)
{
	gboolean is_faulty = findings->fault->is_named || findings->repairs->len > 0;

	for (size_t objective = 0; objective < findings->model->count; objective++) {
		is_faulty |= cp_gap_is_clear(&findings->model->objectives[objective].gap);
	}
	return is_faulty;
}

void cp_report_debug(const cp_findings *findings, const cp_debug_runs *runs, cp_output *output)
{
	cp_document *document;

	if (cp_output_is(output, "json")) {
		cp_output_take_json(output,
				    cp_debug_to_json(findings, runs, cp_output_warnings(output)));
		return;
	}
	document = cp_output_document(output, "a fault and its repair");
	if (runs->budget == 0 && !has_fault(findings)) {
		cp_document_answer(document, CP_TONE_STRONG,
				   "No configuration is clearly slower than the good ones.");
		cp_document_append(
			document,
			" `causalperf explain` says why single windows are slow, and `causalperf rank` judges all the windows together.");
		cp_document_gap(document);
		write_notes(findings, runs, document);
		return;
	}
	write_answer(findings, runs->budget > 0, document);
	write_fault(findings, document);
	cp_document_gap(document);
	write_repairs(findings, runs->budget > 0, document);
	cp_document_gap(document);
	write_causes(findings, document);
	write_paths(findings, document);
	cp_document_gap(document);
	write_notes(findings, runs, document);
}
