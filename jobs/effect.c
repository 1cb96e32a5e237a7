/* SPDX-License-Identifier: MIT */
#include "report/effect.h"
#include "jobs/job.h"
#include "jobs/parameters/diagram.h"
#include "jobs/parameters/learning.h"
#include "jobs/parameters/parameters.h"
#include "jobs/parameters/reading.h"
#include "jobs/rank.h"

static cp_config *read_side(const cp_settings *settings, const char *name, GError **error)
{
	g_autofree char *text = g_strjoinv(" ", (char **)cp_settings_list(settings, name));
	cp_config *config = cp_config_parse(text, error);

	if (!config) {
		g_prefix_error(error, "--%s: ", name);
	}
	return config;
}

static gboolean answer(const cp_settings *settings, const cp_study *study, const cp_graph *graph,
		       cp_output *output, GError **error)
{
	g_autoptr(cp_config) set = read_side(settings, "set", error);
	g_autoptr(cp_config) versus = set ? read_side(settings, "versus", error) : NULL;
	const cp_query query = {
		.objective = cp_study_objective(study, 0),
		.goal = cp_study_goal(study, 0),
		.least_change_pct = cp_settings_number(settings, "min-change"),
		.set = set,
		.versus = versus,
		.graph = graph,
		.through = cp_settings_list(settings, "through"),
		.estimator = cp_settings_choice(settings, "estimator"),
		.model = cp_settings_choice(settings, "model"),
		.learning = cp_settings_learning(settings, CP_EFFORT_QUICK),
	};
	g_autoptr(cp_effect) effect =
		versus ? cp_effect_estimate(study, &query, cp_output_warnings(output), error)
		       : NULL;

	if (!effect) {
		return FALSE;
	}
	if (cp_study_objective_count(study) > 1) {
		cp_warn(cp_output_warnings(output), "one-objective",
			"This is the effect on %s only. Name another objective to ask about that.",
			cp_study_label(study, query.objective));
	}
	cp_report_effect(output, study, &query, effect);
	return TRUE;
}

static gboolean run(const cp_settings *settings, const cp_recording *recording, cp_output *output,
		    GError **error)
{
	const cp_roles roles = cp_settings_roles(settings);
	g_autoptr(cp_study) study = cp_study_new(cp_recording_table(recording), &roles,
						 cp_output_warnings(output), error);
	g_autoptr(cp_graph) graph = NULL;

	return study && cp_settings_graph(settings, &graph, cp_output_warnings(output), error) &&
	       answer(settings, study, graph, output, error);
}

static const cp_parameter own_parameters[] = {
	{
		.name = "set",
		.type = CP_PARAMETER_REPEATED,
		.placeholder = "\"NAME=VALUE ...\"",
		.help = "What to change. An event or a numeric option may also take a change, as in "
			"page-faults=-50%.",
	},
	{
		.name = "versus",
		.type = CP_PARAMETER_REPEATED,
		.placeholder = "\"NAME=VALUE ...\"",
		.help = "What to compare with; by default the windows as they ran. A name that only "
			"this has keeps its value on both sides.",
	},
	{
		.name = "through",
		.type = CP_PARAMETER_LIST,
		.placeholder = "NAME,...",
		.help = "Split the effect into the part that goes through these events and the rest.",
	},
	{
		.name = "estimator",
		.type = CP_PARAMETER_CHOICE,
		.placeholder = "auto|ipw|gformula|aipw|eff-aipw|front-door",
		.fallback = "auto",
		.help = "How to remove confounding. auto is gformula, as in rank; eff-aipw with "
			"another --model; or the front door where no adjustment works.",
	},
	{
		.name = "model",
		.type = CP_PARAMETER_CHOICE,
		.placeholder = "auto|linear|process|trees|forest",
		.fallback = "auto",
		.help = "The model of the objective. auto stacks Gaussian processes and boosted trees; "
			"linear is the textbook form, without logarithms or cross-fitting.",
	},
	CP_MIN_CHANGE_PARAMETER,
	CP_FORMAT_PARAMETER("text|json|html", "text"),
	{0},
};

static const cp_parameter *const parameters[] = {
	own_parameters,         cp_role_parameters, cp_diagram_parameters,
	cp_learning_parameters, CP_JOB_PARAMETERS,  NULL,
};

const cp_job cp_effect_job = {
	.synopsis.name = "effect",
	.synopsis.summary = "Answer one what-if question",
	.synopsis.operands = "INPUT...",
	.synopsis.description =
		"Estimates the objective's mean had every window run with --set, against --versus. "
		"An option is adjusted for the other options and the fixed variables, an event also "
		"for its causes in a learned graph, and either as --graph says if that is given.",
	.synopsis.parameters = parameters,
	.run = run,
};
