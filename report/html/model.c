/* SPDX-License-Identifier: MIT */
#define CP_TYPED_UNITS
#include <math.h>

#include "base/text.h"
#include "report/html/chart.h"
#include "report/html/pages.h"
#include "report/html/plot.h"

#define MAX_TASKS 40
#define MAX_CALLS 80
#define MARGIN 0.05

/* What is plotted against the load, and the keys that hold it. */
typedef struct {
	const char *title;
	cp_unit unit;
	const char *value;
	const char *low;
	const char *high;
} measure;

static const measure throughput = {"throughput, per second", CP_UNIT_NUMBER, "throughput_per_s",
				   "throughput_low_per_s", "throughput_high_per_s"};
static const measure response = {"response time", CP_UNIT_DURATION, "response_ns",
				 "response_low_ns", "response_high_ns"};

static cp_interval span_of(const json_t *prediction, const measure *what)
{
	return cp_span_at(prediction, what->value, what->low, what->high);
}

static cp_figure figure_of(const json_t *prediction, const measure *what)
{
	return cp_figure_in(what->unit, cp_number_at(prediction, what->value));
}

static const json_t *heaviest_load(const json_t *document)
{
	const json_t *heaviest = NULL;

	CP_EACH_ITEM (prediction, document, "predictions") {
		if (cp_integer_at(prediction, "clients") > cp_integer_at(heaviest, "clients")) {
			heaviest = prediction;
		}
	}
	return heaviest;
}

static void write_answer(cp_html *html, const json_t *document)
{
	const json_t *heaviest = heaviest_load(document);
	const json_t *bottleneck = cp_object_at(heaviest, "bottleneck");
	const json_t *traced = cp_object_at(document, "traced");
	const size_t clients = cp_integer_at(heaviest, "clients");
	const size_t traced_clients = cp_integer_at(traced, "clients");

	if (json_is_false(json_object_get(traced, "model_matches"))) {
		cp_html_answer(
			html, "worse",
			"<b>Do not trust these figures:</b> the model does not reproduce the trace.");
	}
	cp_html_add(
		html,
		"<p class='answer accent'>With %zu client%s%s, expect <b>%s</b> requests a second",
		clients, cp_plural(clients),
		cp_count_at(document, "unchanged") > 0 ? " and the changes" : "",
		figure_of(heaviest, &throughput).text);
	if (!isnan(cp_number_at(heaviest, response.value))) {
		cp_html_add(html, ", each answered in <b>%s</b>",
			    figure_of(heaviest, &response).text);
	}
	if (bottleneck) {
		cp_html_add(html, ". The bottleneck is <code>%s</code>, %.0f%% busy",
			    cp_text_at(bottleneck, "name"),
			    100 * cp_number_at(bottleneck, "utilisation"));
	}
	cp_html_add(html, ".</p>\n");
	cp_html_note(html, "The trace has %zu requests from %zu client%s, at %s a second.",
		     (size_t)cp_integer_at(traced, "requests"), traced_clients,
		     cp_plural(traced_clients), figure_of(traced, &throughput).text);
}

static void draw_curve(const cp_plot *plot, const json_t *document, const char *key,
		       const measure *what, const char *tone)
{
	g_autoptr(GArray) points = cp_plot_points_new();
	g_autofree size_t *order = cp_order_by_size(document, key, "clients");

	for (size_t rank = 0; rank < cp_count_at(document, key); rank++) {
		const json_t *prediction = cp_item_at(document, key, order[rank]);

		cp_plot_points_add(points, cp_number_at(prediction, "clients"),
				   span_of(prediction, what).value);
	}
	cp_plot_line(plot, tone, points);
	CP_EACH_ITEM (prediction, document, key) {
		cp_plot_dot(plot, tone, cp_number_at(prediction, "clients"),
			    span_of(prediction, what), figure_of(prediction, what).text);
	}
}

static void cover(cp_plot *plot, const json_t *prediction, const measure *what)
{
	cp_axis_cover(&plot->x, cp_number_at(prediction, "clients"));
	cp_axis_cover_interval(&plot->y, span_of(prediction, what));
}

static void draw_against_load(cp_html *html, const json_t *document, const measure *what)
{
	const json_t *traced = cp_object_at(document, "traced");
	cp_plot plot = {html,
			{.unit = CP_UNIT_NUMBER, .counts = TRUE},
			{.unit = what->unit},
			"clients",
			what->title,
			NULL};

	cover(&plot, traced, what);
	CP_EACH_ITEM (prediction, document, "predictions") {
		cover(&plot, prediction, what);
		cover(&plot, cp_item_at(document, "unchanged", prediction_index), what);
	}
	if (plot.y.high == 0) {
		return;
	}
	cp_axis_choose_ticks(&plot.x, MARGIN);
	cp_axis_choose_ticks(&plot.y, MARGIN);
	cp_plot_begin(&plot);
	draw_curve(&plot, document, "unchanged", what, "reference");
	draw_curve(&plot, document, "predictions", what, "accent");
	cp_plot_dot(&plot, "metric", cp_number_at(traced, "clients"), span_of(traced, what),
		    figure_of(traced, what).text);
	cp_plot_end(&plot);
}

static void write_predictions(cp_html *html, const json_t *document)
{
	cp_html_begin_table(html, (const char *const[]){">clients", ">per second", ">response",
							"bottleneck", NULL});
	CP_EACH_ITEM (prediction, document, "predictions") {
		const json_t *bottleneck = cp_object_at(prediction, "bottleneck");

		cp_html_cell(html, "%zu", (size_t)cp_integer_at(prediction, "clients"));
		cp_html_cell(html, "%s", figure_of(prediction, &throughput).text);
		cp_html_cell(html, "%s", figure_of(prediction, &response).text);
		if (bottleneck) {
			cp_html_cell(html, "<code>%s</code>, %.0f%% busy",
				     cp_text_at(bottleneck, "name"),
				     100 * cp_number_at(bottleneck, "utilisation"));
		} else {
			cp_html_cell(html, "none");
		}
	}
	cp_html_end_table(html);
}

static void add_task(cp_chart *chart, const json_t *task, const json_t *bottleneck)
{
	const char *name = cp_text_at(task, "name");
	const size_t threads = cp_integer_at(task, "threads");
	const gboolean is_client = cp_flag_at(task, "client");
	g_autofree char *count =
		threads ? g_strdup_printf("%zu thread%s", threads, cp_plural(threads))
			: g_strdup("unlimited threads");
	g_autofree char *note = g_strdup_printf(
		"%s\n%s on %s", count, cp_figure_duration(cp_number_at(task, "demand_ns")).text,
		cp_text_at(task, "processor"));

	cp_chart_add_box(chart, name,
			 cp_text_at_is(bottleneck, "name", name) ? "worse"
			 : is_client                             ? "metric"
								 : "option",
			 note);
}

static void draw_diagram(cp_html *html, const json_t *document)
{
	const json_t *bottleneck = cp_object_at(heaviest_load(document), "bottleneck");
	g_autoptr(cp_chart) chart = cp_chart_new();

	for (size_t index = 0; index < MIN(cp_count_at(document, "tasks"), MAX_TASKS); index++) {
		add_task(chart, cp_item_at(document, "tasks", index), bottleneck);
	}
	for (size_t index = 0; index < MIN(cp_count_at(document, "calls"), MAX_CALLS); index++) {
		const json_t *call = cp_item_at(document, "calls", index);
		const cp_figure mean = cp_figure_number(cp_number_at(call, "mean"));

		cp_chart_add_arrow(chart, &(cp_chart_arrow){
						  .from = cp_text_at(call, "from"),
						  .to = cp_text_at(call, "to"),
						  .tone = cp_text_at_is(call, "kind", "sync") ? NULL
							  : cp_text_at_is(call, "kind", "async")
								  ? "dashed"
								  : "dotted",
						  .strength = 0.2,
						  .label = mean.text,
						  .hint = cp_text_at(call, "kind"),
					  });
	}
	cp_html_section(
		html, "The model",
		"Each task, with its threads and its CPU time for a request. An arrow gives the "
		"calls for each request: solid if the caller waits, dashed if it does not, "
		"dotted if it hands the request on.");
	cp_html_legend(html, (const char *const[]){"metric", "client", "option", "server", "worse",
						   "bottleneck", NULL});
	cp_chart_draw(chart, html, "Tasks and the calls between them");
	if (cp_count_at(document, "tasks") > MAX_TASKS ||
	    cp_count_at(document, "calls") > MAX_CALLS) {
		cp_html_note(html, "Only the first %d tasks and %d calls are drawn.", MAX_TASKS,
			     MAX_CALLS);
	}
}

static void draw_pictures(cp_html *html, const json_t *document)
{
	const gboolean has_changes = cp_count_at(document, "unchanged") > 0;

	cp_html_section(html, "Against load", "Predictions, with 95%% intervals.");
	cp_html_legend(html, (const char *const[]){"accent", "predicted", "metric", "traced",
						   has_changes ? "reference" : NULL,
						   "without the changes", NULL});
	cp_html_add(html, "<div class='plots pair'>\n");
	draw_against_load(html, document, &throughput);
	draw_against_load(html, document, &response);
	cp_html_add(html, "</div>\n");
	write_predictions(html, document);
	draw_diagram(html, document);
}

const cp_html_page cp_model_page = {"causalperf.model", "how it behaves under load", write_answer,
				    draw_pictures};
