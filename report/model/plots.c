/* SPDX-License-Identifier: MIT */
#include "report/model/model.h"

#include "analysis/queueing/means.h"
#include "base/text.h"
#include "report/each.h"
#include "report/html/chart.h"
#include "report/html/plot.h"

#define MAX_TASKS 40
#define MAX_CALLS 80
#define MARGIN 0.05
#define CALL_STRENGTH 0.2

/* A plot of durations has the response time, and the other the throughput. */
static cp_interval height_of(const cp_plot *plot, const cp_prediction *prediction)
{
	return cp_change_amount(plot->y.unit == CP_UNIT_DURATION ? &prediction->response_ns
								 : &prediction->throughput_per_s);
}

static void cover(cp_plot *plot, const GPtrArray *predictions)
{
	for (size_t index = 0; predictions && index < predictions->len; index++) {
		const cp_prediction *prediction = predictions->pdata[index];

		cp_axis_cover(&plot->x, prediction->clients);
		cp_axis_cover_interval(&plot->y, height_of(plot, prediction));
	}
}

static void draw_dot(const cp_plot *plot, const char *tone, unsigned clients, cp_interval height)
{
	cp_plot_dot(plot, tone, clients, height, cp_figure_in(plot->y.unit, height.value).text);
}

static void draw_curve(const cp_plot *plot, const GPtrArray *predictions, const char *tone)
{
	g_autoptr(GArray) points = cp_plot_points_new();
	cp_prediction **all = (cp_prediction **)predictions->pdata;
	g_autofree size_t *order = CP_ORDER_BY(index, predictions->len, all[index]->clients);

	for (size_t rank = 0; rank < predictions->len; rank++) {
		cp_plot_points_add(points, all[order[rank]]->clients,
				   height_of(plot, all[order[rank]]).value);
	}
	cp_plot_points(plot, tone, points, TRUE);
	CP_EACH_POINTER (cp_prediction, prediction, predictions) {
		draw_dot(plot, tone, prediction->clients, height_of(plot, prediction));
	}
}

static void draw_measure(cp_html *html, const cp_capacity *capacity, const char *title,
			 cp_unit unit, double traced)
{
	const cp_prediction *check = capacity->check->pdata[0];
	cp_plot plot = {.html = html,
			.x = {.unit = CP_UNIT_NUMBER, .counts = TRUE},
			.y = {.unit = unit},
			.x_title = "clients",
			.y_title = title};

	cp_axis_cover(&plot.x, check->clients);
	cp_axis_cover(&plot.y, traced);
	cover(&plot, capacity->predictions);
	cover(&plot, capacity->unchanged);
	if (plot.y.high == 0) {
		return;
	}
	cp_axis_choose_ticks(&plot.x, MARGIN);
	cp_axis_choose_ticks(&plot.y, MARGIN);
	cp_plot_begin(&plot);
	if (capacity->unchanged) {
		draw_curve(&plot, capacity->unchanged, "reference");
	}
	draw_curve(&plot, capacity->predictions, "accent");
	draw_dot(&plot, "metric", check->clients, cp_interval_exact(traced));
	cp_plot_end(&plot);
}

void cp_draw_against_load(cp_document *document, const cp_traced_load *load,
			  const cp_capacity *capacity)
{
	cp_html *html;

	cp_document_section(document, "Against load", "Predictions, with 95%% intervals.");
	html = cp_document_plot(document);
	cp_html_legend(html, (const char *const[]){"accent", "predicted", "metric", "traced",
						   capacity->unchanged ? "reference" : NULL,
						   "without the changes", NULL});
	cp_html_add(html, "<div class='plots pair'>\n");
	draw_measure(html, capacity, "throughput, per second", CP_UNIT_NUMBER,
		     load->throughput_per_s);
	draw_measure(html, capacity, "response time", CP_UNIT_DURATION, load->response_ns);
	cp_html_add(html, "</div>\n");
}

static void add_task(cp_chart *chart, const cp_lqn *network, size_t index, gboolean is_bottleneck)
{
	const cp_lqn_task *task = cp_lqn_get_task(network, index);
	const char *role = task->is_client ? "metric" : "option";
	g_autoptr(cp_entry_means) means = cp_task_means(network, index);
	g_autofree char *note = g_strdup_printf(
		"%s thread%s\n%s on %s",
		task->threads == CP_UNLIMITED ? "unlimited" : cp_figure_number(task->threads).text,
		cp_plural(task->threads),
		cp_figure_duration(cp_both_phases(means->ns[CP_STEP_CPU])).text,
		cp_lqn_get_processor(network, task->processor)->name);

	cp_chart_add_box(chart, task->name, is_bottleneck ? "worse" : role, note);
}

/* Draws at most `room` of a task's calls, and returns how many it has. */
static size_t add_calls(cp_chart *chart, const cp_lqn *network, size_t task, size_t room)
{
	static const char *const tones[CP_STEP_KIND_COUNT] = {
		[CP_STEP_SEND] = "dashed",
		[CP_STEP_FORWARD] = "dotted",
	};
	g_autoptr(cp_entry_means) means = cp_task_means(network, task);

	for (size_t index = 0; index < MIN(means->calls->len, room); index++) {
		const cp_mean_call *call = cp_entry_means_call(means, index);
		const cp_figure mean = cp_figure_number(cp_both_phases(call->count));

		cp_chart_add_arrow(chart,
				   &(cp_chart_arrow){
					   .from = cp_lqn_get_task(network, task)->name,
					   .to = cp_lqn_get_task(network, call->target)->name,
					   .tone = tones[call->kind],
					   .strength = CALL_STRENGTH,
					   .label = mean.text,
					   .hint = cp_call_kind_name(call->kind),
				   });
	}
	return means->calls->len;
}

void cp_draw_tasks(cp_document *document, const cp_lqn *network, const cp_resource *bottleneck)
{
	const size_t shown = MIN(network->tasks->len, MAX_TASKS);
	g_autoptr(cp_chart) chart = cp_chart_new();
	size_t calls = 0;

	for (size_t task = 0; task < shown; task++) {
		add_task(chart, network, task,
			 bottleneck && bottleneck->kind == CP_RESOURCE_TASK &&
				 bottleneck->index == task);
	}
	for (size_t task = 0; task < shown; task++) {
		calls += add_calls(chart, network, task, MAX_CALLS - MIN(calls, MAX_CALLS));
	}
	cp_document_section(
		document, "The model",
		"Each task, with its threads and its CPU time for a request. An arrow gives the "
		"calls for each request: solid if the caller waits, dashed if it does not, "
		"dotted if it hands the request on.");
	cp_html_legend(cp_document_plot(document),
		       (const char *const[]){"metric", "client", "option", "server", "worse",
					     "bottleneck", NULL});
	cp_chart_draw(chart, cp_document_plot(document), "Tasks and the calls between them");
	if (shown < network->tasks->len || calls > MAX_CALLS) {
		cp_document_note(document, "Only the first %d tasks and %d calls are drawn.",
				 MAX_TASKS, MAX_CALLS);
	}
}
