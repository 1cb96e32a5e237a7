/* SPDX-License-Identifier: MIT */
#include "report/prune.h"

#include <string.h>

#include "base/error.h"
#include "base/text.h"
#include "base/units.h"
#include "jobs/job.h"
#include "jobs/parameters/parameters.h"
#include "jobs/parameters/reading.h"
#include "report/tracing.h"
#include "sink/calls/columns.h"
#include "sink/calls/observer.h"

/* Below this R², the counts say too little of the objective for it to guide the choice. */
#define WEAK_MODEL 0.5
#define NOTABLE_LOSS 0.02

static unsigned parse_methods(const cp_settings *settings, GError **error)
{
	unsigned methods = 0;

	for (const char *const *name = cp_settings_list(settings, "method"); *name; name++) {
		size_t method = 0;

		while (method < CP_PRUNE_METHOD_COUNT &&
		       !g_str_equal(*name, cp_prune_method_names[method])) {
			method++;
		}
		if (method == CP_PRUNE_METHOD_COUNT) {
			cp_fail_usage(error, "Unknown method \"%s\". Did you mean \"%s\"?", *name,
				      cp_nearest_name(*name, cp_prune_method_names));
			return 0;
		}
		methods |= 1U << method;
	}
	return methods ? methods : 1U << CP_PRUNE_CAUSAL;
}

static cp_observer *observe(const cp_settings *settings, GError **error)
{
	if (!parse_methods(settings, error)) {
		return NULL;
	}
	return cp_call_observer_new(&(cp_call_options){
		.symbol_paths = cp_settings_list(settings, "symbols"),
		.adds_columns = !cp_settings_flag(settings, "functions"),
	});
}

/* A rebuild moves the functions, so a session that goes with compiler flags has no filter. */
static cp_route route_for(const cp_settings *settings)
{
	const gboolean writes_session = cp_settings_is_given(settings, "profile") ||
					cp_settings_is_given(settings, "commands");
	const gboolean rebuilds = cp_settings_is_given(settings, "compiler-flags") ||
				  cp_settings_is_given(settings, "function-list");

	return writes_session && !rebuilds ? CP_ROUTE_FILTER : CP_ROUTE_COMPILER;
}

static gboolean check_route(const cp_probes *probes, const cp_settings *settings,
			    cp_warnings *warnings, GError **error)
{
	for (size_t index = 0; index < probes->count; index++) {
		const cp_probe *probe = &probes->all[index];

		if (probe->is_function && !probe->routine &&
		    route_for(settings) == CP_ROUTE_FILTER) {
			return cp_fail_input(
				error,
				"A filter needs the address of %s, which a table does not "
				"hold. Give the trace, or rebuild with --compiler-flags.",
				probe->name);
		}
		if (probe->is_function && route_for(settings) == CP_ROUTE_FILTER &&
		    strstr(probe->routine->events->pdata[0], "_fast:")) {
			cp_warn(warnings, "needs-full-variant",
				"The fast variant's exits cannot be filtered. With this session, preload "
				"liblttng-ust-cyg-profile.so instead.");
		}
		if (probe->is_function && probe->routine && !probe->routine->is_named &&
		    cp_settings_is_given(settings, "compiler-flags")) {
			cp_warn(warnings, "unnamed-functions",
				"The compiler cannot leave out functions that have no name here, so it "
				"will save less than is shown. Give their binary with --symbols.");
		}
	}
	return TRUE;
}

static gboolean write_if_asked(const cp_settings *settings, const char *name, char *text,
			       GError **error)
{
	g_autofree char *owned = text;
	const char *path = cp_settings_text(settings, name);

	return !path || cp_write_file(path, owned, strlen(owned), error);
}

static gboolean write_files(const cp_settings *settings, const cp_prune_report *report,
			    GError **error)
{
	const cp_probes *probes = report->probes;

	return write_if_asked(settings, "profile",
			      cp_tracing_profile(probes, report->after, report->route), error) &&
	       write_if_asked(settings, "commands",
			      cp_tracing_commands(probes, report->after, report->route), error) &&
	       write_if_asked(settings, "compiler-flags",
			      cp_tracing_compiler_flags(probes, report->after), error) &&
	       write_if_asked(settings, "function-list",
			      cp_tracing_function_list(probes, report->after), error);
}

static void warn_of_quality(const cp_prune_report *report, cp_warnings *warnings)
{
	const double before = cp_pruning_r_squared(report->before);
	const double after = cp_pruning_r_squared(report->after);

	if (cp_study_objective_count(report->probes->study) > 1) {
		cp_warn(warnings, "one-objective", "Only the first objective guides the choice.");
	}
	if (MAX(before, after) < WEAK_MODEL) {
		cp_warn(warnings, "weak-model",
			"Even all the counts predict the objective poorly, so this choice says little. "
			"Record on more varied inputs or a quieter machine, or model CPU time.");
	} else if (before - after > NOTABLE_LOSS) {
		cp_warn(warnings, "costly-pruning",
			"Pruning costs %s of R². A smaller --tolerance or a larger --budget keeps more.",
			cp_figure_number(before - after).text);
	}
}

static gboolean prune(const cp_probes *probes, const cp_settings *settings, cp_output *output,
		      GError **error)
{
	cp_prune_settings wishes = {
		.methods = parse_methods(settings, NULL),
		.tolerance = cp_settings_number(settings, "tolerance"),
		.budget = cp_settings_number(settings, "budget") / 100,
		.keep = cp_settings_list(settings, "keep"),
		.seed = cp_settings_integer(settings, "seed"),
		.threads = cp_settings_integer(settings, "jobs"),
	};
	g_autoptr(cp_pruning) before = cp_prune_nothing(probes, &wishes);
	g_autoptr(cp_pruning) after = cp_prune(probes, &wishes);
	g_autoptr(GPtrArray) by_method =
		g_ptr_array_new_with_free_func((GDestroyNotify)cp_pruning_free);
	cp_prune_report report = {probes, route_for(settings), before, after, NULL};

	for (size_t method = 0;
	     cp_settings_flag(settings, "compare") && method < CP_PRUNE_METHOD_COUNT; method++) {
		wishes.methods = 1U << method;
		g_ptr_array_add(by_method, cp_prune(probes, &wishes));
		report.by_method = (cp_pruning *const *)by_method->pdata;
	}
	warn_of_quality(&report, cp_output_warnings(output));
	cp_report_pruning(output, &report);
	return write_files(settings, &report, error);
}

static gboolean check_wishes(const cp_probes *probes, const cp_settings *settings, GError **error)
{
	for (const char *const *name = cp_settings_list(settings, "keep"); *name; name++) {
		size_t index = 0;

		while (index < probes->count &&
		       !cp_column_matches(probes->all[index].column,
					  (const char *const[]){*name, NULL})) {
			index++;
		}
		if (index == probes->count) {
			return cp_fail_usage(error,
					     "--keep: nothing that was traced is named \"%s\". "
					     "--format json lists the names.",
					     *name);
		}
	}
	return TRUE;
}

static gboolean check_methods(const cp_probes *probes, const cp_settings *settings, GError **error)
{
	const gboolean is_causal_alone = parse_methods(settings, NULL) == 1U << CP_PRUNE_CAUSAL &&
					 !cp_settings_flag(settings, "compare");

	return is_causal_alone || probes->count <= CP_PRUNE_MAX_PUBLISHED_PROBES ||
	       cp_fail_input(error,
			     "There are %zu functions and events, and the limit of the published "
			     "methods is %d. Leave out --method and --compare.",
			     probes->count, CP_PRUNE_MAX_PUBLISHED_PROBES);
}

static gboolean run(const cp_settings *settings, const cp_recording *recording, cp_output *output,
		    GError **error)
{
	const cp_roles roles = cp_settings_roles(settings);
	const cp_call_tree *tree = cp_call_observer_tree(cp_recording_observer(recording));
	cp_warnings *warnings = cp_output_warnings(output);
	g_autoptr(cp_study) study =
		cp_study_new(cp_recording_table(recording), &roles, warnings, error);
	g_autoptr(cp_probes) probes =
		study ? cp_probes_new(study, tree, route_for(settings),
				      cp_settings_list(settings, "ignore"), error)
		      : NULL;

	return probes && check_methods(probes, settings, error) &&
	       check_wishes(probes, settings, error) &&
	       check_route(probes, settings, warnings, error) &&
	       prune(probes, settings, output, error);
}

static const cp_parameter own_parameters[] = {
	{
		.name = "profile",
		.type = CP_PARAMETER_TEXT,
		.placeholder = "FILE",
		.help = "Write a session for `causalperf record --profile`, or for `lttng load` with "
			"an `--override-url` to write to. Unless you rebuild, it picks functions with a filter that fits this build only.",
	},
	{
		.name = "commands",
		.type = CP_PARAMETER_TEXT,
		.placeholder = "FILE",
		.help = "Write the same as a script of `lttng enable-event` commands.",
	},
	{
		.name = "compiler-flags",
		.type = CP_PARAMETER_TEXT,
		.placeholder = "FILE",
		.help = "Write options for `gcc @FILE` that leave the other functions uninstrumented. "
			"This saves the most.",
	},
	{
		.name = "function-list",
		.type = CP_PARAMETER_TEXT,
		.placeholder = "FILE",
		.help = "Write the functions to keep, one a line, for another compiler or tracer.",
	},
	{
		.name = "method",
		.type = CP_PARAMETER_LIST,
		.placeholder = "NAME,...",
		.help = "How to choose: causal (the default), entropy, entropy-cr, cov, cov-cr, "
			"correlation or significance. Several keep what any of them keeps.",
	},
	{
		.name = "compare",
		.type = CP_PARAMETER_FLAG,
		.help = "Also show what each method saves and costs.",
	},
	{
		.name = "tolerance",
		.type = CP_PARAMETER_NUMBER,
		.placeholder = "R2",
		.fallback = "0.005",
		.help = "How much R² the causal method may give up for fewer events.",
		.maximum = 1,
	},
	{
		.name = "budget",
		.type = CP_PARAMETER_NUMBER,
		.placeholder = "PERCENT",
		.fallback = "100",
		.help = "The most events that the causal method may keep, whatever that costs.",
		.maximum = 100,
	},
	{
		.name = "keep",
		.type = CP_PARAMETER_LIST,
		.placeholder = "NAME,...",
		.help = "Functions and events to keep in any case; * and ? match.",
	},
	{
		.name = "ignore",
		.type = CP_PARAMETER_LIST,
		.placeholder = "NAME,...",
		.help = "Fixed variables that later runs will not have. The models use the others, "
			"since they cost no event.",
	},
	CP_FORMAT_PARAMETER("text|json|html", "text"),
	{0},
};

static const cp_parameter *const parameters[] = {
	own_parameters,
	cp_role_parameters,
	CP_JOB_PARAMETERS,
	NULL,
};

const cp_job cp_prune_job = {
	.synopsis.name = "prune",
	.synopsis.summary = "Choose the functions and tracepoints that are worth tracing",
	.synopsis.operands = "INPUT...",
	.synopsis.description =
		"Takes fully traced runs on varied inputs, and finds the few functions and events "
		"that predict the objective and explain the options' effects. Shows the events and "
		"bytes saved against the accuracy lost, and writes what LTTng and the compiler need.",
	.synopsis.parameters = parameters,
	.observe = observe,
	.run = run,
};
