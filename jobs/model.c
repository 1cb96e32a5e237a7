/* SPDX-License-Identifier: MIT */
#include "report/model/model.h"
#include "base/error.h"
#include "jobs/job.h"
#include "jobs/parameters/limits.h"
#include "jobs/parameters/parameters.h"
#include "jobs/parameters/reading.h"
#include "report/dot.h"
#include "sink/waits/activity.h"

static const cp_parameter own_parameters[] = {
	{
		.name = "clients",
		.type = CP_PARAMETER_LIST,
		.placeholder = "N,...",
		.help = "The loads to predict. By default, the traced one and five doublings.",
	},
	{
		.name = "threads",
		.type = CP_PARAMETER_LIST,
		.placeholder = "TASK=N,...",
		.help = "What if a task had this many threads, or `unlimited`.",
	},
	{
		.name = "cores",
		.type = CP_PARAMETER_LIST,
		.placeholder = "[PROCESSOR=]N,...",
		.help = "What if a processor had this many cores.",
	},
	{
		.name = "demand",
		.type = CP_PARAMETER_LIST,
		.placeholder = "TASK=FACTOR,...",
		.help = "What if a task took another CPU time for a request: 0.5x, or 2ms.",
	},
	{
		.name = "think",
		.type = CP_PARAMETER_DURATION,
		.placeholder = "TIME",
		.help = "What if clients paused this long, on average, between requests.",
	},
	{
		.name = "client",
		.type = CP_PARAMETER_TEXT,
		.placeholder = "NAME",
		.help = "The program that makes the load. By default, the one with most requests.",
	},
	{
		.name = "request-id",
		.type = CP_PARAMETER_TEXT,
		.placeholder = "FIELD",
		.help = "Take messages from user-space events, paired by this field, not from sockets.",
	},
	{
		.name = "send-event",
		.type = CP_PARAMETER_LIST,
		.placeholder = "GLOB,...",
		.help = "With --request-id: the events that send a request or an answer.",
	},
	{
		.name = "receive-event",
		.type = CP_PARAMETER_LIST,
		.placeholder = "GLOB,...",
		.help = "With --request-id: the events that receive one.",
	},
	{
		.name = "broker",
		.type = CP_PARAMETER_LIST,
		.placeholder = "NAME,...",
		.help = "With --request-id: the programs that carry those messages. Sockets that lead "
			"elsewhere then count too.",
	},
	CP_FORMAT_PARAMETER("text|json|html|dot|svg|lqn|lqnx", "text"),
	{0},
};

static cp_observer *observe(const cp_settings *settings, GError **error)
{
	g_autoptr(GArray) loads = cp_parse_loads(cp_settings_list(settings, "clients"), error);
	cp_message_events events = {
		.send_events = cp_settings_list(settings, "send-event"),
		.receive_events = cp_settings_list(settings, "receive-event"),
		.request_id = cp_settings_text(settings, "request-id"),
	};
	int given = !!events.send_events[0] + !!events.receive_events[0] + !!events.request_id;

	if (!loads) {
		return NULL;
	}
	if (given < 3 && (given > 0 || cp_settings_is_given(settings, "broker"))) {
		cp_fail_usage(error, "Messages in user-space events need all of --request-id, "
				     "--send-event and --receive-event.");
		return NULL;
	}
	return cp_activity_observer_new(events, cp_settings_time_limits(settings));
}

/* The model itself, unsolved, with the changes and the first number of clients. */
static gboolean export_model(cp_lqn *network, const cp_changes *changes, const GArray *loads,
			     cp_output *output, GError **error)
{
	GString *text = cp_output_text(output);
	g_autoptr(GString) dot = g_string_new(NULL);

	if (!cp_changes_apply(changes, network, error)) {
		return FALSE;
	}
	if (loads->len > 0) {
		cp_lqn_get_task(network, 0)->threads = g_array_index(loads, unsigned, 0);
	}
	if (cp_output_is(output, "lqn")) {
		cp_model_append_lqn(text, network, cp_output_warnings(output));
	} else if (cp_output_is(output, "lqnx")) {
		cp_model_append_lqnx(text, network, cp_output_warnings(output));
	} else if (cp_output_is(output, "dot")) {
		cp_model_append_dot(text, network);
	} else {
		cp_model_append_dot(dot, network);
		return cp_dot_append_svg(text, dot->str, error);
	}
	return TRUE;
}

static gboolean predict(cp_extraction *extraction, const cp_changes *changes, GArray *loads,
			const cp_settings *settings, cp_output *output, GError **error)
{
	g_autoptr(cp_capacity) capacity = cp_capacity_new(
		extraction, changes, loads, (uint64_t)cp_settings_integer(settings, "seed"),
		(unsigned)cp_settings_integer(settings, "jobs"), cp_output_warnings(output), error);

	if (capacity && cp_output_is(output, "json")) {
		cp_output_take_json(
			output, cp_model_to_json(extraction, capacity, cp_output_warnings(output)));
	} else if (capacity) {
		cp_model_describe(cp_output_document(output, "how it behaves under load"),
				  extraction, capacity);
	}
	return capacity != NULL;
}

static gboolean run(const cp_settings *settings, const cp_recording *recording, cp_output *output,
		    GError **error)
{
	g_autoptr(GArray) loads = cp_parse_loads(cp_settings_list(settings, "clients"), NULL);
	cp_message_rules rules = {
		.uses_sockets = !cp_settings_is_given(settings, "request-id") ||
				cp_settings_is_given(settings, "broker"),
		.brokers = cp_settings_list(settings, "broker"),
	};
	cp_changes changes = {
		.threads = cp_settings_list(settings, "threads"),
		.cores = cp_settings_list(settings, "cores"),
		.demands = cp_settings_list(settings, "demand"),
		.think_ns = cp_settings_is_given(settings, "think")
				    ? (double)cp_settings_duration_ns(settings, "think")
				    : -1,
	};
	g_autoptr(cp_extraction) extraction =
		cp_extract(cp_activity_observer_result(cp_recording_observer(recording)), &rules,
			   cp_settings_text(settings, "client"), cp_output_warnings(output), error);

	if (!extraction) {
		return FALSE;
	}
	if (cp_output_is(output, "text") || cp_output_is(output, "html") ||
	    cp_output_is(output, "json")) {
		return predict(extraction, &changes, loads, settings, output, error);
	}
	return export_model(extraction->network, &changes, loads, output, error);
}

static const cp_parameter *const parameters[] = {
	own_parameters,
	CP_JOB_PARAMETERS,
	NULL,
};

const cp_job cp_model_job = {
	.synopsis.name = "model",
	.synopsis.summary = "Predict loads that were never traced, from a queueing model",
	.synopsis.operands = "INPUT...",
	.synopsis.description =
		"Takes a layered queueing network from a kernel trace of clients and servers: who "
		"calls whom how often, with how many threads, and for how much CPU time. Simulating "
		"it gives the throughput, response time and bottleneck of other loads and setups.\n"
		"Trace one client that makes a few hundred requests, with scheduler, interrupt, "
		"network and system call events.",
	.synopsis.parameters = parameters,
	.observe = observe,
	.run = run,
};
