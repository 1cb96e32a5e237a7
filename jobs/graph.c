/* SPDX-License-Identifier: MIT */
#include "report/graph.h"
#include "jobs/job.h"
#include "jobs/parameters/learning.h"
#include "jobs/parameters/parameters.h"
#include "jobs/parameters/reading.h"

static json_t *result_to_json(const cp_graph *graph, const cp_study *study,
			      const cp_learning *learning, const cp_warnings *warnings)
{
	json_t *result = cp_json_result("graph", 1, warnings);

	json_object_set_new(result, "method", json_string(cp_method_name(learning->method)));
	json_object_set_new(result, "windows",
			    json_pack("{s:I, s:I}", "used", (json_int_t)cp_study_row_count(study),
				      "excluded", (json_int_t)cp_study_excluded_count(study)));
	json_object_update_new(result, cp_graph_to_json(graph));
	return result;
}

static gboolean run(const cp_settings *settings, const cp_recording *recording, cp_output *output,
		    GError **error)
{
	cp_learning learning = cp_settings_learning(settings, CP_EFFORT_NORMAL);
	cp_roles roles = cp_settings_roles(settings);
	g_autoptr(cp_study) study = NULL;
	g_autoptr(cp_graph) graph = NULL;

	roles.objective_is_optional = TRUE;
	learning.is_raw = cp_settings_flag(settings, "raw");
	learning.bootstrap_count = cp_settings_integer(settings, "bootstrap");
	study = cp_study_new(cp_recording_table(recording), &roles, cp_output_warnings(output),
			     error);
	graph = study ? cp_graph_learn(study, &learning, cp_output_warnings(output), error) : NULL;
	if (!graph) {
		return FALSE;
	}
	if (cp_output_is(output, "svg")) {
		return cp_graph_append_svg(cp_output_text(output), graph, error);
	}
	if (cp_output_is(output, "json")) {
		cp_output_take_json(output, result_to_json(graph, study, &learning,
							   cp_output_warnings(output)));
	} else if (cp_output_is(output, "csv")) {
		cp_graph_append_csv(cp_output_text(output), graph);
	} else if (cp_output_is(output, "dot")) {
		cp_graph_append_dot(cp_output_text(output), graph);
	} else {
		cp_graph_describe(cp_output_document(output, "the causal graph"), graph,
				  cp_study_row_count(study));
	}
	return TRUE;
}

static const cp_parameter own_parameters[] = {
	CP_FORMAT_PARAMETER("text|csv|json|dot|svg|html", "text"),
	{
		.name = "raw",
		.type = CP_PARAMETER_FLAG,
		.help = "Use the numbers as they are: no logarithms, no scaling, and no entropic resolution.",
	},
	{
		.name = "bootstrap",
		.type = CP_PARAMETER_INTEGER,
		.placeholder = "N",
		.fallback = "0",
		.help = "Learn the graph again on N resamples, and give the share that has each edge.",
		.maximum = 1000,
	},
	{0},
};

static const cp_parameter *const parameters[] = {
	own_parameters, cp_learning_parameters, cp_role_parameters, CP_JOB_PARAMETERS, NULL,
};

const cp_job cp_graph_job = {
	.synopsis.name = "graph",
	.synopsis.summary = "Learn what causes what",
	.synopsis.operands = "INPUT...",
	.synopsis.description =
		"Learns a causal graph over the fixed variables, options, events and metrics. No "
		"edge points backwards in that list, except to a symptom. Constant columns are "
		"left out, and identical ones are merged.",
	.synopsis.parameters = parameters,
	.run = run,
};
