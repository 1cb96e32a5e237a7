/* SPDX-License-Identifier: MIT */
#include "report/relate.h"

#include "base/error.h"
#include "jobs/parameters/comparison.h"
#include "jobs/parameters/parameters.h"
#include "jobs/parameters/reading.h"
#include "sink/calls/observer.h"

extern const cp_job cp_relate_job;

static cp_observer *observe(const cp_settings *settings, GError **error)
{
	if (cp_settings_is_given(settings, "weight") &&
	    !cp_settings_is_given(settings, "symptom")) {
		cp_fail_usage(error, "--weight weighs an event. Name that with --symptom.");
		return NULL;
	}
	return cp_call_observer_new(&(cp_call_options){
		.symbol_paths = cp_settings_list(settings, "symbols"),
		.keeps_samples = TRUE,
		.keys = cp_settings_list(settings, "key"),
		.weight = cp_settings_text(settings, "weight"),
	});
}

static const cp_call_tree *traced_calls(const cp_recording *recording)
{
	return cp_call_observer_tree(cp_recording_observer(recording));
}

/* Samples know only time, and where every call is traced they mostly see the tracer. */
static gboolean is_for_samples(const cp_settings *settings, const cp_recording *recording)
{
	return cp_recording_samples(recording) && !cp_settings_is_given(settings, "symptom") &&
	       !cp_settings_is_given(settings, "key") &&
	       !cp_call_tree_has_functions(traced_calls(recording));
}

static gboolean relate_samples(const cp_settings *settings, const cp_comparison *comparison,
			       const cp_sides *sides, cp_output *output, GError **error)
{
	const cp_call_tree *const trees[] = {
		cp_recording_samples(comparison->recordings[CP_SIDE_GOOD]),
		cp_recording_samples(comparison->recordings[CP_SIDE_BAD]),
	};
	const cp_descent_settings limits = {cp_settings_number(settings, "alpha"),
					    cp_settings_flag(settings, "interleaved")};
	g_autoptr(cp_descent) descent =
		cp_descend(sides, trees, limits, cp_output_warnings(output), error);

	if (descent) {
		cp_report_descent(output, descent);
	}
	return descent != NULL;
}

static gboolean relate_traces(const cp_settings *settings, const cp_comparison *comparison,
			      const cp_sides *sides, cp_output *output, GError **error)
{
	const cp_call_tree *const trees[] = {traced_calls(comparison->recordings[CP_SIDE_GOOD]),
					     traced_calls(comparison->recordings[CP_SIDE_BAD])};
	const char *symptom = cp_settings_text(settings, "symptom");
	g_autoptr(cp_relating) relating =
		cp_comparison_check_traced_alike(comparison, error)
			? cp_relate(sides, trees, symptom, cp_settings_number(settings, "alpha"),
				    cp_output_warnings(output), error)
			: NULL;

	if (relating) {
		cp_report_relations(output, relating, symptom,
				    cp_settings_text(settings, "weight"));
	}
	return relating != NULL;
}

static gboolean run(const cp_settings *settings, const cp_recording *recording, cp_output *output,
		    GError **error)
{
	const cp_roles roles = {
		.fixed = cp_settings_list(settings, "fixed"),
		.success = cp_settings_list(settings, "success"),
		.objective_is_optional = TRUE,
	};
	cp_warnings *warnings = cp_output_warnings(output);
	g_autoptr(cp_comparison) comparison =
		cp_comparison_read(&cp_relate_job, settings, recording, warnings, error);
	g_autoptr(cp_sides) sides =
		comparison ? cp_comparison_sides(comparison, settings, &roles, warnings, error)
			   : NULL;
	gboolean is_sampled;

	if (!sides) {
		return FALSE;
	}
	is_sampled = is_for_samples(settings, comparison->recordings[CP_SIDE_GOOD]);
	if (is_sampled != is_for_samples(settings, recording)) {
		return cp_fail_input(
			error,
			"Only the %s side is sampled stacks. Record both sides in the same way.",
			cp_side_name(is_sampled ? CP_SIDE_GOOD : CP_SIDE_BAD));
	}
	return (is_sampled ? relate_samples : relate_traces)(settings, comparison, sides, output,
							     error);
}

static const cp_parameter own_parameters[] = {
	{
		.name = "symptom",
		.type = CP_PARAMETER_TEXT,
		.placeholder = "EVENT",
		.help = "The event or function that there is too much of; * and ? match. Without it, "
			"the symptom is time.",
	},
	{
		.name = "weight",
		.type = CP_PARAMETER_TEXT,
		.placeholder = "FIELD",
		.help = "Add up this field of the symptom, such as size, instead of counting it.",
	},
	{
		.name = "key",
		.type = CP_PARAMETER_REPEATED,
		.placeholder = "[EVENT.]FIELD,...",
		.help = "Relate events that have the same value in this field, such as a request's "
			"id or ptr, across threads and time. List the names that one key has; give "
			"it again for another key.",
	},
	{
		.name = "fixed",
		.type = CP_PARAMETER_LIST,
		.placeholder = "NAME,...",
		.help = "Options that describe the work, such as the input size.",
	},
	{
		.name = "interleaved",
		.type = CP_PARAMETER_FLAG,
		.help = "The sampled sides ran in turns on one machine, so a slowdown of all "
			"functions is the code's and not the machine's.",
	},
	CP_SUCCESS_PARAMETER,
	CP_FORMAT_PARAMETER("text|json|html|markdown", "text"),
	{0},
};

static const cp_parameter *const parameters[] = {
	cp_comparison_parameters,
	own_parameters,
	CP_JOB_PARAMETERS,
	NULL,
};

const cp_job cp_relate_job = {
	.synopsis.name = "relate",
	.synopsis.summary = "Find the call that changed between good and bad runs",
	.synopsis.operands = "[INPUT...]",
	.synopsis.description =
		"From sampled stacks (perf.data, folded stacks, `record --profile samples`), finds the "
		"deepest function that holds more than half of the extra time.\n"
		"From traces with tracepoints or of a build with -finstrument-functions, compares how "
		"often each function calls each other one, emits each event and takes how long, per "
		"call. A caller that only inherits a change is not blamed.",
	.synopsis.parameters = parameters,
	.observe = observe,
	.run = run,
};
