/* SPDX-License-Identifier: MIT */
#include "report/prune.h"

#include <math.h>

#include "report/each.h"
#include "report/html/forest.h"
#include "report/phrases.h"

#define FORMAT_VERSION 1
#define SHOWN_KEPT 12
#define SHOWN_DROPPED 5

static const struct {
	const char *code;
	const char *words;
} reasons[] = {
	[CP_DROPPED] = {NULL, NULL},
	[CP_KEPT_PREDICTS] = {"predicts", "predicts the objective"},
	[CP_KEPT_EXPLAINS] = {"explains", "explains an option's effect"},
	[CP_KEPT_ACCOMPANIES] = {"accompanies", "moves with an option that has an effect"},
	[CP_KEPT_HOLDS_TIME] = {"holds-time", "holds much of the time"},
	[CP_KEPT_BY_SCORE] = {"score", "scores high"},
	[CP_KEPT_ON_REQUEST] = {"requested", "was asked for"},
	[CP_KEPT_CAPTIVE] = {"inseparable", "cannot be switched off alone"},
};

static double saved_pct(double after, double before)
{
	return 100 * (1 - after / before);
}

static const cp_column *objective_of(const cp_prune_report *report)
{
	return cp_study_objective(report->probes->study, 0);
}

/* The probes, the most events first. */
static size_t *order_by_events(const cp_probes *probes)
{
	return CP_ORDER_BY(index, probes->count, -probes->all[index].events);
}

static json_t *pruning_to_json(const cp_probes *probes, const cp_pruning *pruning)
{
	json_t *models = json_object();

	for (size_t model = 0; model < CP_PRUNE_MODEL_COUNT; model++) {
		const cp_accuracy *accuracy = &pruning->models[model];

		json_object_set_new(models, cp_prune_model_names[model],
				    json_pack("{so so so}", "r_squared",
					      cp_json_number(accuracy->r_squared), "mae",
					      cp_json_number(accuracy->mean_absolute_error), "rmse",
					      cp_json_number(accuracy->root_mean_square_error)));
	}
	return json_pack(
		"{sI so so so so so so}", "probes", (json_int_t)pruning->kept_count, "events",
		cp_json_number(pruning->events), "bytes", cp_json_number(pruning->bytes),
		"events_saved_pct", cp_json_number(saved_pct(pruning->events, probes->events)),
		"bytes_saved_pct", cp_json_number(saved_pct(pruning->bytes, probes->bytes)),
		"r_squared", cp_json_number(cp_pruning_r_squared(pruning)), "models", models);
}

static json_t *probe_to_json(const cp_prune_report *report, size_t index)
{
	const cp_probe *probe = &report->probes->all[index];
	const cp_keeping keeping = report->after->choice[index];
	double correlation = NAN;
	const cp_probe *stand_in =
		keeping == CP_DROPPED
			? cp_pruning_stand_in(report->probes, report->after, index, &correlation)
			: NULL;

	return json_pack("{so ss so sb sb so so so}", "name", cp_json_text(probe->name), "kind",
			 probe->is_function ? "function" : "event", "events",
			 cp_json_number(probe->events), "kept", keeping != CP_DROPPED, "symptom",
			 probe->is_symptom, "reason", cp_json_text(reasons[keeping].code),
			 "stand_in", cp_json_text(stand_in ? stand_in->name : NULL), "correlation",
			 cp_json_number(stand_in ? correlation : NAN));
}

static void write_json(cp_output *output, const cp_prune_report *report)
{
	const cp_probes *probes = report->probes;
	json_t *result = cp_json_result("prune", FORMAT_VERSION, cp_output_warnings(output));
	g_autofree size_t *order = order_by_events(probes);
	json_t *methods = json_object();

	for (size_t method = 0; report->by_method && method < CP_PRUNE_METHOD_COUNT; method++) {
		json_object_set_new(methods, cp_prune_method_names[method],
				    pruning_to_json(probes, report->by_method[method]));
	}
	cp_json_set_text(result, "objective", cp_study_label(probes->study, objective_of(report)));
	json_object_set_new(result, "windows",
			    cp_json_windows(probes->study, probes->window_count));
	cp_json_set_text(result, "route", report->route == CP_ROUTE_FILTER ? "filter" : "compiler");
	json_object_set_new(result, "before", pruning_to_json(probes, report->before));
	json_object_set_new(result, "after", pruning_to_json(probes, report->after));
	json_object_set_new(result, "methods", methods);
	json_object_set_new(result, "probes",
			    CP_JSON_ARRAY(rank, probes->count, probe_to_json(report, order[rank])));
	cp_output_take_json(output, result);
}

static cp_figure figure_r_squared(double r_squared)
{
	cp_figure figure = {"< 0"};

	if (r_squared >= 0) {
		g_ascii_formatd(figure.text, sizeof(figure.text), "%.3f", r_squared);
	}
	return figure;
}

static void write_pruning_row(cp_document *document, const cp_prune_report *report,
			      const char *name, const cp_pruning *pruning)
{
	cp_document_cell(document, CP_TONE_STRONG, "%s", name);
	cp_document_cell(document, CP_TONE_PLAIN, "%zu", pruning->kept_count);
	cp_document_cell(document, CP_TONE_PLAIN, "%s", cp_figure_number(pruning->events).text);
	cp_document_cell(document, CP_TONE_PLAIN, "%s", cp_figure_bytes(pruning->bytes).text);
	for (size_t model = 0; model < CP_PRUNE_MODEL_COUNT; model++) {
		const cp_accuracy *accuracy = &pruning->models[model];

		cp_document_cell(document, CP_TONE_PLAIN, "%s (%s)",
				 figure_r_squared(accuracy->r_squared).text,
				 cp_figure_for_column(cp_column_header(objective_of(report)),
						      accuracy->mean_absolute_error)
					 .text);
	}
}

static void write_comparison(cp_document *document, const cp_prune_report *report)
{
	cp_document_table(document, (const char *const[]){"", ">traced", ">events", ">size",
							  ">linear", ">forest", ">boosted", NULL});
	write_pruning_row(document, report, "before", report->before);
	write_pruning_row(document, report, "after", report->after);
	for (size_t method = 0; report->by_method && method < CP_PRUNE_METHOD_COUNT; method++) {
		write_pruning_row(document, report, cp_prune_method_names[method],
				  report->by_method[method]);
	}
	cp_document_note(document,
			 "Events and size are per window. A model's figures are R² (mean error), "
			 "cross-validated over %zu windows.",
			 report->probes->window_count);
}

static void write_probe(cp_document *document, const cp_prune_report *report, size_t index)
{
	const cp_probe *probe = &report->probes->all[index];
	const cp_probe *stand_in;
	double correlation;

	cp_document_cell(document, CP_TONE_PLAIN, "{%s}", probe->name);
	cp_document_cell(document, CP_TONE_PLAIN, "%s", cp_figure_number(probe->events).text);
	if (report->after->choice[index] != CP_DROPPED) {
		cp_document_cell(document, CP_TONE_PLAIN, "%s",
				 reasons[report->after->choice[index]].words);
		return;
	}
	stand_in = cp_pruning_stand_in(report->probes, report->after, index, &correlation);
	if (probe->is_symptom) {
		cp_document_cell(document, CP_TONE_PLAIN,
				 "the objective, of which it is a symptom");
	} else if (stand_in) {
		cp_document_cell(document, CP_TONE_PLAIN, "{%s} (r = %s)", stand_in->name,
				 cp_figure_number(correlation).text);
	} else {
		cp_document_cell(document, CP_TONE_FAINT, "no single one");
	}
}

static void write_probes(cp_document *document, const cp_prune_report *report, gboolean are_kept)
{
	const size_t kept_count = report->after->kept_count;
	const size_t count = are_kept ? kept_count : report->probes->count - kept_count;
	const size_t limit = MIN(count, are_kept ? SHOWN_KEPT : SHOWN_DROPPED);
	g_autofree size_t *order = order_by_events(report->probes);

	if (count == 0) {
		return;
	}
	cp_document_gap(document);
	cp_document_table(document,
			  (const char *const[]){are_kept ? "keep" : "drop", ">events",
						are_kept ? "because it" : "moves with", NULL});
	for (size_t rank = 0, shown = 0; shown < limit; rank++) {
		if ((report->after->choice[order[rank]] != CP_DROPPED) == are_kept) {
			write_probe(document, report, order[rank]);
			shown++;
		}
	}
	if (count > limit) {
		cp_document_note(document, "and %zu more.", count - limit);
	}
}

static void plot_probes(cp_document *document, const cp_prune_report *report)
{
	g_autoptr(cp_forest) forest = cp_forest_new(CP_FOREST_BARS, CP_UNIT_NUMBER);
	g_autofree size_t *order = order_by_events(report->probes);
	cp_html *plot;

	for (size_t rank = 0; rank < report->probes->count; rank++) {
		const cp_probe *probe = &report->probes->all[order[rank]];
		const cp_keeping keeping = report->after->choice[order[rank]];

		cp_forest_add(forest, &(cp_forest_row){.label = probe->name,
						       .note = reasons[keeping].words,
						       .tone = keeping == CP_DROPPED ? "reference"
										     : "better",
						       .span = cp_interval_exact(probe->events)});
	}
	cp_document_section(document, "What each one costs",
			    "Events in a window, the busiest first.");
	plot = cp_document_plot(document);
	cp_html_legend(plot, (const char *const[]){"better", "keep", "reference", "drop", NULL});
	cp_forest_draw(forest, plot, SHOWN_KEPT);
}

static void describe(cp_document *document, const cp_prune_report *report)
{
	const cp_probes *probes = report->probes;

	cp_document_answer(
		document, CP_TONE_STRONG,
		"Trace %zu of %zu functions and events: %s%% fewer events and about %s%% fewer "
		"bytes. They predict {%s} with R² %s, against %s for all.",
		report->after->kept_count, probes->count,
		cp_figure_number(saved_pct(report->after->events, probes->events)).text,
		cp_figure_number(saved_pct(report->after->bytes, probes->bytes)).text,
		cp_study_label(probes->study, objective_of(report)),
		figure_r_squared(cp_pruning_r_squared(report->after)).text,
		figure_r_squared(cp_pruning_r_squared(report->before)).text);
	cp_document_gap(document);
	write_comparison(document, report);
	write_probes(document, report, TRUE);
	write_probes(document, report, FALSE);
	plot_probes(document, report);
}

void cp_report_pruning(cp_output *output, const cp_prune_report *report)
{
	if (cp_output_is(output, "json")) {
		write_json(output, report);
	} else {
		describe(cp_output_document(output, "what to trace"), report);
	}
}
