/* SPDX-License-Identifier: MIT */
#include <stdlib.h>
#include <string.h>

#include "analysis/repair/search.h"
#include "base/error.h"
#include "cli/command.h"
#include "cli/trials.h"
#include "jobs/debug.h"
#include "jobs/inputs/inputs.h"
#include "jobs/parameters/parameters.h"
#include "jobs/parameters/reading.h"
#include "lttng-sessions/files.h"

static const cp_parameter own_parameters[] = {
	{
		.name = "budget",
		.type = CP_PARAMETER_INTEGER,
		.placeholder = "N",
		.fallback = "20",
		.help = "How many times CMD may be run.",
		.minimum = 1,
		.maximum = 500,
	},
	{
		.name = "save",
		.type = CP_PARAMETER_TEXT,
		.placeholder = "FILE",
		.help = "The table to add the runs to. By default, a new file beside the first "
			"input.",
	},
	{0},
};

/* A run that did not really change an option would be evidence that it does nothing. */
static gboolean hold_unused_options(const cp_debug_case *subject, const cp_experiment *experiment,
				    cp_warnings *warnings, GError **error)
{
	cp_space *space = subject->space;
	gboolean can_change = FALSE;

	for (size_t variable = 0; variable < cp_space_count(space); variable++) {
		const char *name = cp_space_name(space, variable);

		if (cp_space_value_count(space, variable) > 1 &&
		    !cp_trials_can_set(experiment, subject->study, name)) {
			cp_warn(warnings, "unused-option",
				"The command has no {%s}, so no repair changes it.", name);
			cp_space_restrict(space, variable, NULL);
		}
		can_change |= cp_space_value_count(space, variable) > 1;
	}
	return can_change || cp_fail_usage(error,
					   "There is nothing to try. Put options in the command as "
					   "{%s}, and offer new values with --vary.",
					   cp_space_name(space, 0));
}

static char *choose_saved_path(const cp_invocation *invocation)
{
	const char *chosen = cp_settings_text(invocation->settings, "save");
	const char *input = invocation->operands[0];
	g_autofree char *stem = g_strdup(input);
	g_autofree char *name = g_path_get_basename(input);

	if (chosen) {
		return g_strdup(chosen);
	}
	/* Beside a folder, not in it, where it would become part of the input. */
	if (g_str_has_suffix(input, "/") || *name == '.') {
		g_free(stem);
		stem = g_canonicalize_filename(input, NULL);
	}
	if (g_str_has_suffix(stem, ".csv")) {
		*strrchr(stem, '.') = '\0';
	}
	return cp_unused_path(stem, "-debug-", ".csv");
}

static gboolean spend_budget(const cp_experiment *experiment, cp_search *search,
			     cp_dataset *dataset, cp_trials *trials, cp_debug_runs *runs,
			     GError **error)
{
	const size_t cost = cp_experiment_run_cost(experiment, cp_dataset_space(dataset));

	while (runs->run_count + cost <= runs->budget) {
		const int *point = cp_search_next(search, (runs->budget - runs->run_count) / cost);
		g_autoptr(cp_config) config =
			point ? cp_space_config(cp_dataset_space(dataset), point) : NULL;
		const double *values = NULL;

		if (!point) {
			break;
		}
		if (!cp_trials_run(trials, config, &values, error)) {
			return FALSE;
		}
		cp_dataset_add_trial(dataset, point, values);
		runs->run_count = cp_experiment_spent(experiment);
	}
	return cp_trials_finish(trials, error);
}

static gboolean warm_up(const cp_experiment *experiment, cp_trials *trials, const cp_space *space,
			cp_debug_runs *runs, GError **error)
{
	g_autofree int *origin = g_new0(int, cp_space_count(space));
	g_autoptr(cp_config) config = cp_space_config(space, origin);

	runs->run_count = cp_experiment_warm_up_count(experiment, 0);
	if (runs->run_count + cp_experiment_run_cost(experiment, space) > runs->budget) {
		return cp_fail_usage(error,
				     "The warm-up would use the whole budget. Raise --budget.");
	}
	return cp_trials_warm_up(trials, config, runs->run_count, error);
}

static gboolean search_and_report(const cp_invocation *invocation, cp_experiment *experiment,
				  const cp_debug_case *subject, cp_output *output, GError **error)
{
	const uint64_t seed = cp_settings_integer(invocation->settings, "seed");
	g_autofree char *saved_path = choose_saved_path(invocation);
	cp_debug_runs runs = {.budget = cp_settings_integer(invocation->settings, "budget"),
			      .saved_path = saved_path};
	g_autoptr(cp_search) search = cp_search_new(subject->dataset, subject->targets, seed);
	g_autoptr(cp_trials) trials = cp_trials_start(experiment, subject->study, subject->space,
						      saved_path, runs.budget, error);
	g_autoptr(cp_points) results = NULL;

	if (!trials || !warm_up(experiment, trials, subject->space, &runs, error) ||
	    !spend_budget(experiment, search, subject->dataset, trials, &runs, error)) {
		if (runs.run_count > 0) {
			g_prefix_error(error, "The runs so far are in %s. ", saved_path);
		}
		return FALSE;
	}
	results = cp_search_results(search, cp_output_warnings(output));
	return cp_debug_case_report(subject, invocation->settings, results, &runs, output, error);
}

static gboolean debug_by_running(const cp_invocation *invocation, cp_experiment *experiment,
				 cp_output *output, GError **error)
{
	cp_warnings *warnings = cp_output_warnings(output);
	g_autoptr(cp_recording) recording = cp_inputs_read(
		(const char *const *)invocation->operands, invocation->settings, NULL, error);
	g_auto(cp_debug_case) subject = {0};

	if (!recording) {
		return FALSE;
	}
	cp_warnings_add_all(warnings, cp_recording_warnings(recording));
	if (!cp_debug_case_open(&subject, invocation->settings, recording, warnings, error) ||
	    !hold_unused_options(&subject, experiment, warnings, error)) {
		return FALSE;
	}
	subject.dataset = cp_dataset_new(subject.study, subject.space, subject.fault.row, error);
	return subject.dataset &&
	       search_and_report(invocation, experiment, &subject, output, error);
}

static int run(const cp_invocation *invocation, GError **error)
{
	g_autoptr(cp_output) output = cp_output_for_settings(invocation->settings);
	g_autoptr(cp_experiment) experiment = cp_experiment_new(invocation, cp_record_only_flags,
								cp_output_warnings(output), error);

	if (!experiment) {
		return EXIT_FAILURE;
	}
	if (!cp_experiment_recipe(experiment)->program[0]) {
		if (cp_settings_is_given(invocation->settings, "budget")) {
			cp_fail_usage(error, "--budget needs a command to run. Give it after --.");
			return EXIT_FAILURE;
		}
		return cp_command_run_job(&cp_debug_job, invocation, error);
	}
	if (!debug_by_running(invocation, experiment, output, error)) {
		cp_print_warnings(cp_output_warnings(output));
		return EXIT_FAILURE;
	}
	return cp_output_deliver(output, error) ? EXIT_SUCCESS : EXIT_FAILURE;
}

static const cp_parameter *const parameters[] = {
	cp_debug_parameters,  own_parameters,        cp_role_parameters, cp_space_parameters,
	cp_recipe_parameters, cp_tracing_parameters, CP_JOB_PARAMETERS,  NULL,
};

static const cp_synopsis synopsis = {
	.name = "debug",
	.summary = CP_DEBUG_SUMMARY,
	.operands = "INPUT... [-- CMD]",
	.description = CP_DEBUG_DESCRIPTION
	"\n"
	"With CMD, as for `record`, it measures the most useful repair, learns again, and repeats "
	"until the target is met or the budget is spent. It ends with the smallest repair that keeps "
	"the gain.",
	.parameters = parameters,
};

const cp_command cp_debug_command = {.synopsis = &synopsis, .main = run};
