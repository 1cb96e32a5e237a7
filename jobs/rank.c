/* SPDX-License-Identifier: MIT */
#include "jobs/rank.h"

#include "analysis/rank/queries.h"
#include "base/advice.h"
#include "base/error.h"
#include "jobs/explain.h"
#include "jobs/parameters/learning.h"
#include "jobs/parameters/parameters.h"
#include "jobs/parameters/reading.h"
#include "report/rank.h"

static gboolean rank_study(const cp_settings *settings, const cp_study *study,
			   const cp_origin *origin, cp_rank_request *request, cp_output *output,
			   GError **error)
{
	cp_warnings *warnings = cp_output_warnings(output);
	cp_learning learning = cp_settings_learning(settings, CP_EFFORT_QUICK);
	g_autoptr(cp_warnings) graph_warnings = cp_warnings_new();
	g_autoptr(cp_ranking) ranking = NULL;
	g_autoptr(cp_graph) graph = NULL;

	request->learning = learning;
	ranking = cp_rank(study, request, warnings, error);
	if (!ranking) {
		return FALSE;
	}
	learning.mechanisms = ranking->mechanisms;
	graph = cp_graph_learn(study, &learning, graph_warnings, error);
	if (!graph) {
		return FALSE;
	}
	/* The graph only serves to explain a ranking by events. */
	if (cp_study_count(study, CP_ROLE_EVENT) > 0) {
		cp_warnings_add_all(warnings, graph_warnings);
	}
	cp_report_ranking(output, ranking, graph, origin);
	return TRUE;
}

/* Sets `baseline` from either flag, or else from the study. An empty one is none. */
static gboolean read_baseline(const cp_settings *settings, const cp_origin *origin,
			      cp_rank_request *request, cp_config **baseline, GError **error)
{
	const char *asked = cp_settings_text(settings, "baseline");
	const char *current = cp_settings_text(settings, "current");
	const char *text = asked ? asked : current ? current : origin->current;

	if (asked && current) {
		return cp_fail_usage(
			error,
			"--current and --baseline both say where to measure from. Keep one.");
	}
	if (!text || (!asked && !*text)) {
		return TRUE;
	}
	request->baseline_flag = asked ? "--baseline" : "--current";
	request->may_drop_baseline = !asked && !current;
	request->baseline = *baseline = cp_config_parse(text, error);
	if (!*baseline) {
		g_prefix_error(error, "%s: ",
			       asked || current ? cp_advice(request->baseline_flag)
						: "\"current\" in study.conf");
	}
	return *baseline != NULL;
}

static gboolean rank_settings(const cp_settings *settings, const cp_recording *recording,
			      cp_output *output, GError **error)
{
	const cp_origin *origin = cp_recording_origin(recording);
	const char *queries_path = cp_settings_text(settings, "queries");
	cp_roles roles = cp_settings_roles(settings);
	g_autoptr(cp_config) baseline = NULL;
	g_autoptr(GPtrArray) queries = NULL;
	g_autoptr(cp_study) study = NULL;
	cp_rank_request request = {
		.forbidden = cp_settings_list(settings, "forbid"),
		.groups = cp_settings_list(settings, "group"),
		.estimator = cp_settings_choice(settings, "estimator"),
		.least_change_pct = cp_settings_number(settings, "min-change"),
		.seed = cp_settings_integer(settings, "seed"),
		.threads = cp_settings_integer(settings, "jobs"),
	};

	if (!read_baseline(settings, origin, &request, &baseline, error)) {
		return FALSE;
	}
	if (queries_path) {
		request.queries = queries =
			cp_queries_read(queries_path, cp_output_warnings(output), error);
		if (!queries) {
			return FALSE;
		}
	}
	roles.ranges = (const char *const *)origin->ranges;
	study = cp_study_new(cp_recording_table(recording), &roles, cp_output_warnings(output),
			     error);
	return study && rank_study(settings, study, origin, &request, output, error);
}

/* These make sense only with options, so their absence is then a mistake to be told of. */
static gboolean asks_for_settings(const cp_settings *settings)
{
	static const char *const names[] = {"maximize", "current", "baseline", "forbid", "queries"};

	for (size_t index = 0; index < G_N_ELEMENTS(names); index++) {
		if (cp_settings_is_given(settings, names[index])) {
			return TRUE;
		}
	}
	return g_strv_length((char **)cp_settings_list(settings, "minimize")) > 1;
}

static gboolean run(const cp_settings *settings, const cp_recording *recording, cp_output *output,
		    GError **error)
{
	if (!cp_job_lacks_options(&cp_rank_job, settings, recording) ||
	    asks_for_settings(settings)) {
		if (cp_settings_is_given(settings, "slow")) {
			cp_warn(cp_output_warnings(output), "flag-unused",
				"--slow applies where there are no options, so it did nothing to this "
				"ranking. `causalperf explain` uses it on any input.");
		}
		return rank_settings(settings, recording, output, error);
	}
	if (cp_recording_rules(recording)->len == 0) {
		cp_warn(cp_output_warnings(output), "no-options",
			"No column is an option, so the slow windows are explained and no setting is "
			"ranked. Name the columns that you can set with --option.");
	}
	return cp_explain_for_rank(settings, recording, output, error);
}

static const cp_parameter format_parameters[] = {
	CP_FORMAT_PARAMETER("text|json|csv|html", "text"),
	{0},
};

const cp_parameter cp_ranking_parameters[] = {
	{
		.name = "current",
		.type = CP_PARAMETER_TEXT,
		.placeholder = "\"A=1 B=2\"",
		.help = "The settings that you run today. Gains are measured from there, and the result says what to adopt. A study that was recorded with them needs none; an empty text ignores them.",
	},
	{
		.name = "baseline",
		.type = CP_PARAMETER_TEXT,
		.placeholder = "\"A=1 B=2\"",
		.help = "Another name for --current, for a configuration that need not be yours.",
	},
	{
		.name = "forbid",
		.type = CP_PARAMETER_LIST,
		.placeholder = "A=1,...",
		.help = "Settings never to advise.",
	},
	{
		.name = "queries",
		.type = CP_PARAMETER_TEXT,
		.placeholder = "FILE",
		.help = "Also rank these what-if queries, one on each line: [NAME: ]A=1 B=2[ versus A=0].",
	},
	{
		.name = "group",
		.type = CP_PARAMETER_LIST,
		.placeholder = "NAME=GLOB,...",
		.help = "Count the events that match as a subsystem, ahead of the built-in ones: "
			"scheduler, memory, block-io, file-systems and network.",
	},
	{
		.name = "estimator",
		.type = CP_PARAMETER_CHOICE,
		.placeholder = "auto|ipw|gformula|aipw|eff-aipw",
		.fallback = "auto",
		.help = "How the effect of each setting is estimated.",
	},
	CP_MIN_CHANGE_PARAMETER,
	{0},
};

static const cp_parameter *const parameters[] = {
	cp_role_parameters,     format_parameters,     cp_ranking_parameters,
	cp_slow_parameters,     cp_output_parameters,  cp_reading_parameters,
	cp_learning_parameters, cp_compute_parameters, NULL,
};

const cp_job cp_rank_job = {
	.synopsis.name = "rank",
	.synopsis.summary = "Say which setting to change, how much it helps, and why",
	.synopsis.operands = "INPUT...",
	.synopsis.description =
		"Estimates, for each value of each option, how the objective's mean would change had "
		"every window run with it and all its other options as they were. Gives each change "
		"an interval, a verdict, and the events that carry it.\n"
		"Where there are no options, it says why the slow windows are slow, as `explain` does.",
	.synopsis.parameters = parameters,
	.run = run,
	.without_options = &cp_explain_job,
};
