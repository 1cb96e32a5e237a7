/* SPDX-License-Identifier: MIT */
#include <math.h>

#include "analysis/queueing/means.h"
#include "base/text.h"
#include "report/each.h"
#include "report/model/model.h"

/* From this utilisation on, a resource is what limits the throughput. */
#define SATURATED 0.8

static cp_figure duration_or_dash(double duration_ns)
{
	return duration_ns > 0 ? cp_figure_duration(duration_ns) : (cp_figure){"-"};
}

/* Continues the latest words. */
static void append_bottleneck(cp_document *document, const cp_lqn *network,
			      const cp_resource *bottleneck)
{
	g_autofree char *name = cp_resource_name(network, bottleneck);

	cp_document_append(document, "{%s}, %.0f%% busy", name, 100 * bottleneck->utilisation);
}

static void write_predictions(cp_document *document, const cp_lqn *network,
			      const GPtrArray *predictions)
{
	cp_document_table(document,
			  (const char *[]){">clients", ">requests/s", ">95% interval", ">response",
					   ">95% interval", "bottleneck", NULL});
	CP_EACH_POINTER (cp_prediction, prediction, predictions) {
		const cp_resource *bottleneck = prediction->bottleneck;

		cp_document_cell(document, CP_TONE_PLAIN, "%u", prediction->clients);
		cp_document_estimate(document, CP_TONE_STRONG, CP_UNIT_NUMBER,
				     cp_change_amount(&prediction->throughput_per_s));
		cp_document_estimate(document, CP_TONE_STRONG, CP_UNIT_DURATION,
				     prediction->response_ns.amount > 0
					     ? cp_change_amount(&prediction->response_ns)
					     : cp_interval_exact(NAN));
		cp_document_cell(document,
				 bottleneck && bottleneck->utilisation >= SATURATED ? CP_TONE_BAD
										    : CP_TONE_PLAIN,
				 "%s", bottleneck ? "" : "-");
		if (bottleneck) {
			append_bottleneck(document, network, bottleneck);
		}
	}
}

/* The share of a task's threads or a processor's cores that is in use. */
static void write_utilisation(cp_document *document, const cp_prediction *prediction,
			      cp_resource_kind kind, size_t which)
{
	for (size_t index = 0; index < prediction->resources->len; index++) {
		const cp_resource *resource =
			&g_array_index(prediction->resources, cp_resource, index);

		if (resource->kind == kind && resource->index == which) {
			cp_document_cell(document, CP_TONE_PLAIN, "%.0f%%",
					 100 * resource->utilisation);
			return;
		}
	}
	cp_document_cell(document, CP_TONE_PLAIN, "-");
}

static void write_units(cp_document *document, unsigned units, const char *note)
{
	if (units == CP_UNLIMITED) {
		cp_document_cell(document, CP_TONE_PLAIN, "unlimited");
	} else {
		cp_document_cell(document, CP_TONE_PLAIN, "%u%s", units, note);
	}
}

static void write_calls(cp_document *document, const cp_lqn *network, const cp_entry_means *means)
{
	g_autoptr(GString) text = g_string_new(NULL);

	for (size_t index = 0; index < means->calls->len; index++) {
		const cp_mean_call *call = cp_entry_means_call(means, index);

		g_string_append_printf(text, "%s%s x%.3g", index > 0 ? ", " : "",
				       cp_lqn_get_task(network, call->target)->name,
				       cp_both_phases(call->count));
		if (call->kind != CP_STEP_CALL) {
			g_string_append_printf(text, " (%s)", cp_call_kind_name(call->kind));
		}
	}
	cp_document_cell(document, CP_TONE_PLAIN, "%s", text->len > 0 ? text->str : "-");
}

static void write_tasks(cp_document *document, const cp_lqn *network, const cp_prediction *heaviest)
{
	cp_document_table(document, (const char *[]){"task", ">threads", ">busy", ">CPU", ">sleep",
						     ">disk", ">other", "calls", NULL});
	for (size_t index = 0; index < network->tasks->len; index++) {
		static const cp_step_kind shown[] = {CP_STEP_CPU, CP_STEP_SLEEP, CP_STEP_DISK,
						     CP_STEP_DELAY};
		const cp_lqn_task *task = cp_lqn_get_task(network, index);
		g_autoptr(cp_entry_means) means = cp_task_means(network, index);

		cp_document_cell(document, CP_TONE_PLAIN, "{%s}", task->name);
		write_units(document, index == 0 ? heaviest->clients : task->threads,
			    means->is_event_driven ? " (event loop)" : "");
		write_utilisation(document, heaviest, CP_RESOURCE_TASK, index);
		for (size_t column = 0; column < G_N_ELEMENTS(shown); column++) {
			cp_document_cell(
				document, CP_TONE_PLAIN, "%s",
				duration_or_dash(cp_both_phases(means->ns[shown[column]])).text);
		}
		write_calls(document, network, means);
	}
}

static void write_processors(cp_document *document, const cp_lqn *network,
			     const cp_prediction *heaviest)
{
	cp_document_table(document,
			  (const char *[]){"processor", ">cores", ">busy", "tasks", NULL});
	for (size_t index = 0; index < network->processors->len; index++) {
		const cp_lqn_processor *processor = cp_lqn_get_processor(network, index);
		g_autofree const char **names = g_new0(const char *, network->tasks->len + 1);
		g_autofree char *list = NULL;
		size_t count = 0;

		for (size_t task = 0; task < network->tasks->len; task++) {
			if (cp_lqn_get_task(network, task)->processor == index) {
				names[count++] = cp_lqn_get_task(network, task)->name;
			}
		}
		list = cp_join_some(names, 8);
		cp_document_cell(document, CP_TONE_PLAIN, "{%s}", processor->name);
		write_units(document, processor->cores, "");
		write_utilisation(document, heaviest, CP_RESOURCE_PROCESSOR, index);
		cp_document_cell(document, CP_TONE_PLAIN, "%s", list);
	}
}

static void write_clocks(cp_document *document, const cp_extraction *extraction)
{
	for (size_t index = 1; index < extraction->clocks->len; index++) {
		const cp_clock *clock = &g_array_index(extraction->clocks, cp_clock, index);

		if (clock->packet_count > 0) {
			cp_document_note(document,
					 "The clock of %s is %s %s, within %s (%zu packets).",
					 (const char *)extraction->host_names->pdata[index],
					 cp_figure_duration(fabs((double)clock->offset_ns)).text,
					 clock->offset_ns > 0 ? "behind" : "ahead",
					 cp_figure_duration(clock->uncertainty_ns).text,
					 clock->packet_count);
		}
	}
}

static const cp_prediction *heaviest_load(const GPtrArray *predictions)
{
	const cp_prediction *heaviest = predictions->pdata[0];

	for (size_t index = 1; index < predictions->len; index++) {
		const cp_prediction *prediction = predictions->pdata[index];

		heaviest = prediction->clients > heaviest->clients ? prediction : heaviest;
	}
	return heaviest;
}

static void write_expectation(cp_document *document, const cp_lqn *network,
			      const cp_prediction *prediction)
{
	cp_document_answer(document, CP_TONE_PLAIN, "With %u client%s, expect %s requests a second",
			   prediction->clients, cp_plural(prediction->clients),
			   cp_figure_number(prediction->throughput_per_s.amount).text);
	if (prediction->response_ns.amount > 0) {
		cp_document_append(document, ", each answered in %s",
				   cp_figure_duration(prediction->response_ns.amount).text);
	}
	if (prediction->bottleneck) {
		cp_document_append(document, ". The bottleneck is ");
		append_bottleneck(document, network, prediction->bottleneck);
	}
	cp_document_append(document, ".");
}

void cp_model_describe(cp_document *document, const cp_extraction *extraction,
		       const cp_capacity *capacity)
{
	const cp_lqn *network = extraction->network;
	const cp_prediction *check = capacity->check->pdata[0];
	const cp_prediction *heaviest = heaviest_load(capacity->predictions);

	if (cp_document_is_illustrated(document)) {
		write_expectation(document, network, heaviest);
	}
	cp_document_sentence(
		document, CP_TONE_STRONG, "Predicted from %zu requests by %u client%s of %s%s",
		extraction->load.requests, check->clients, cp_plural(check->clients),
		cp_lqn_get_task(network, 0)->name, capacity->unchanged ? ", with the changes" : "");
	if (!capacity->matches_trace) {
		cp_document_answer(
			document, CP_TONE_BAD,
			"Do not trust these figures: the model does not reproduce the trace.");
	}
	cp_document_gap(document);
	cp_draw_against_load(document, &extraction->load, capacity);
	write_predictions(document, network, capacity->predictions);
	if (capacity->unchanged) {
		cp_document_gap(document);
		cp_document_sentence(document, CP_TONE_PLAIN, "Without the changes:");
		write_predictions(document, network, capacity->unchanged);
	}
	cp_document_gap(document);
	cp_document_sentence(
		document, CP_TONE_PLAIN,
		"The trace shows %s requests/s and %s; for that load the model gives %s and %s.",
		cp_figure_number(extraction->load.throughput_per_s).text,
		duration_or_dash(extraction->load.response_ns).text,
		cp_figure_number(check->throughput_per_s.amount).text,
		duration_or_dash(check->response_ns.amount).text);
	write_clocks(document, extraction);
	cp_document_gap(document);
	if (cp_document_is_illustrated(document)) {
		cp_draw_tasks(document, network, heaviest->bottleneck);
	}
	cp_document_heading(document, CP_HEADING_MINOR,
			    "For each request, and how busy with %u client%s", heaviest->clients,
			    cp_plural(heaviest->clients));
	cp_document_gap(document);
	write_tasks(document, network, heaviest);
	cp_document_gap(document);
	write_processors(document, network, heaviest);
}
