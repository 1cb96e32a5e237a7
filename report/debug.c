/* SPDX-License-Identifier: MIT */
#include "report/debug.h"

#include <math.h>

#include "analysis/repair/origin.h"
#include "base/text.h"
#include "base/units.h"

static const char *objective_name(const cp_findings *findings, size_t objective)
{
	return cp_study_label(findings->study, cp_study_objective(findings->study, objective));
}

static cp_figure figure(const cp_findings *findings, size_t objective, double value)
{
	return cp_figure_for_column(
		cp_column_header(cp_study_objective(findings->study, objective)), value);
}

static cp_figure cost_figure(const cp_findings *findings, size_t objective, double cost)
{
	return figure(findings, objective,
		      cp_scale_value(findings->surrogates->objectives[objective].scale, cost));
}

static void write_fault(const cp_findings *findings, cp_page *page)
{
	g_autofree char *settings = cp_config_to_text(findings->fault->config);

	if (findings->fault->row == CP_NO_ROW) {
		cp_page_paragraph(page, CP_TONE_STRONG, "Fault: %s", settings);
	} else {
		cp_page_paragraph(page, CP_TONE_STRONG, "Fault: window %.0f, %s",
				  cp_window_number(findings->study, findings->fault->row),
				  settings);
	}
	for (size_t objective = 0; objective < findings->surrogates->count; objective++) {
		const cp_surrogate *surrogate = &findings->surrogates->objectives[objective];
		const gboolean is_only_kept = !cp_surrogate_is_faulty(surrogate) &&
					      surrogate->target >= surrogate->observed;

		cp_page_paragraph(
			page, CP_TONE_PLAIN, "%s is %s, where good settings give %s. %s %s or %s.",
			objective_name(findings, objective),
			cost_figure(findings, objective, surrogate->observed).text,
			cost_figure(findings, objective, surrogate->healthy).text,
			is_only_kept
				? "That is no worse than one window's noise can explain, so a repair need only keep it at"
				: "Fixed means",
			cost_figure(findings, objective, surrogate->target).text,
			surrogate->scale.sign > 0 ? "less" : "more");
	}
}

static char *describe_outcomes(const cp_findings *findings, const cp_repair *repair)
{
	GString *text = g_string_new(NULL);

	for (size_t objective = 0; objective < findings->surrogates->count; objective++) {
		const cp_outcome *outcome = &repair->outcomes[objective];
		const gboolean is_measured = !isnan(outcome->measured);

		g_string_append_printf(text, "%s%s (%s%%", objective > 0 ? "; " : "",
				       figure(findings, objective,
					      is_measured ? outcome->measured : outcome->value)
					       .text,
				       cp_figure_change(outcome->change_pct).text);
		if (!is_measured) {
			g_string_append_printf(text, ", %s .. %s",
					       figure(findings, objective, outcome->low).text,
					       figure(findings, objective, outcome->high).text);
		}
		g_string_append_c(text, ')');
	}
	return g_string_free(text, FALSE);
}

static void write_repairs(const cp_findings *findings, gboolean are_measured, cp_page *page)
{
	const char *const headings[] = {">#", are_measured ? "measured" : "would have been",
					">fixes it", "set", NULL};

	if (findings->repairs->len == 0) {
		cp_page_paragraph(
			page, CP_TONE_PLAIN, "%s",
			are_measured
				? "No run did better than the fault."
				: "No repair is needed, or the data show none that would help. `causalperf rank` judges all the windows together.");
		return;
	}
	cp_page_paragraph(page, CP_TONE_STRONG, "Repairs, the advised one first:");
	cp_page_begin_table(page, headings);
	for (size_t index = 0; index < findings->repairs->len; index++) {
		const cp_repair *repair = &g_array_index(findings->repairs, cp_repair, index);
		g_autoptr(cp_config) changes =
			cp_point_options(findings->space, repair->point, TRUE);
		g_autofree char *settings = cp_config_to_text(changes);
		g_autofree char *outcomes = describe_outcomes(findings, repair);
		const gboolean is_exact = repair->run_count > 0 &&
					  cp_evidence_is_exact(findings->surrogates->evidence);

		cp_page_cell(page, CP_TONE_PLAIN, "%zu", index + 1);
		if (are_measured) {
			cp_page_cell(page, CP_TONE_PLAIN, "%s in %zu run%s", outcomes,
				     repair->run_count, cp_plural(repair->run_count));
		} else {
			cp_page_cell(page, CP_TONE_PLAIN, "%s", outcomes);
		}
		/* No model is as sure as 100% would read. */
		cp_page_cell(page, CP_TONE_PLAIN, "%.0f%%",
			     fmin(100 * repair->probability, is_exact ? 100 : 99));
		cp_page_cell(page, index == 0 ? CP_TONE_GOOD : CP_TONE_PLAIN, "%s", settings);
	}
	cp_page_end_table(page);
}

static void write_causes(const cp_findings *findings, cp_page *page)
{
	g_autoptr(GString) text = g_string_new(NULL);

	for (size_t index = 0; index < findings->causes->len; index++) {
		const cp_cause *cause = &g_array_index(findings->causes, cp_cause, index);
		size_t objective = 0;

		while (cause->shares[objective] != cause->share) {
			objective++;
		}
		g_string_append_printf(
			text, "%s%s=%s (%.0f%%%s%s)", index > 0 ? ", " : "",
			cp_space_name(findings->space, cause->variable),
			cp_space_value(findings->space, cause->variable, 0), 100 * cause->share,
			findings->surrogates->count > 1 ? " of " : "",
			findings->surrogates->count > 1 ? objective_name(findings, objective) : "");
	}
	cp_page_paragraph(page, CP_TONE_STRONG, "Root causes: %s.",
			  text->len > 0 ? text->str : "none that the data can show");
}

static char *describe_path(const cp_findings *findings, const cp_path *path)
{
	GString *text = g_string_new(cp_space_name(findings->space, path->variable));

	for (size_t place = 0; place < path->steps->len; place++) {
		const cp_path_step *step = &g_array_index(path->steps, cp_path_step, place);
		const char *header = cp_column_header(step->event);

		g_string_append_printf(text, " -> %s",
				       cp_study_label(findings->study, step->event));
		if (!isnan(step->at_fault) && !isnan(step->usually)) {
			g_string_append_printf(text, " (%s, not %s)",
					       cp_figure_for_column(header, step->at_fault).text,
					       cp_figure_for_column(header, step->usually).text);
		}
	}
	g_string_append_printf(text, " -> %s", objective_name(findings, path->objective));
	return g_string_free(text, FALSE);
}

static void write_paths(const cp_findings *findings, cp_page *page)
{
	if (findings->paths->len == 0 || cp_study_count(findings->study, CP_ROLE_EVENT) == 0) {
		return;
	}
	cp_page_begin_table(
		page, (const char *const[]){">share", "path (in the fault, not as in good windows)",
					    NULL});
	for (size_t index = 0; index < findings->paths->len; index++) {
		const cp_path *path = &g_array_index(findings->paths, cp_path, index);
		g_autofree char *text = describe_path(findings, path);

		cp_page_cell(page, CP_TONE_PLAIN, "%.0f%%", 100 * path->share);
		cp_page_cell(page, CP_TONE_PLAIN, "%s", text);
	}
	cp_page_end_table(page);
}

static void write_tail(const cp_findings *findings, cp_page *page)
{
	g_autoptr(GString) text = g_string_new(NULL);

	for (size_t index = 0; index < findings->tail->len; index++) {
		const size_t row = g_array_index(findings->tail, size_t, index);

		g_string_append_printf(text, "%s%.0f", index > 0 ? ", " : "",
				       cp_window_number(findings->study, row));
	}
	cp_page_paragraph(page, CP_TONE_FAINT, "Worst windows: %s. --fault window=N debugs one.",
			  text->str);
}

void cp_report_debug(const cp_findings *findings, const cp_debug_runs *runs, cp_output *output)
{
	cp_page *page = cp_output_page(output);

	if (cp_output_wants_document(output)) {
		g_autoptr(json_t) document =
			cp_debug_to_json(findings, runs, cp_output_warnings(output));

		cp_output_set_document(output, document);
		return;
	}
	write_fault(findings, page);
	cp_page_blank_line(page);
	write_repairs(findings, runs->budget > 0, page);
	cp_page_blank_line(page);
	write_causes(findings, page);
	write_paths(findings, page);
	cp_page_blank_line(page);
	write_tail(findings, page);
	if (runs->budget > 0) {
		cp_page_paragraph(page, CP_TONE_FAINT,
				  "%zu of %zu runs were used, and are saved in %s.",
				  runs->run_count, runs->budget, runs->saved_path);
	}
}
