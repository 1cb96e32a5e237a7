/* SPDX-License-Identifier: MIT */
#include <stdlib.h>

#include "analysis/causal/identify/identify.h"
#include "base/error.h"
#include "base/text.h"
#include "cli/command.h"
#include "jobs/parameters/diagram.h"
#include "jobs/parameters/parameters.h"
#include "report/identify.h"

static gboolean fail_unknown_node(const cp_graph *graph, const char *name, GError **error)
{
	g_autofree const char **names = g_new0(const char *, cp_graph_node_count(graph) + 1);

	for (size_t node = 0; node < cp_graph_node_count(graph); node++) {
		names[node] = cp_graph_name(graph, node);
	}
	return cp_fail_usage(error, "The graph has no node \"%s\". Did you mean \"%s\"?", name,
			     cp_nearest_name(name, names));
}

static gboolean mark_nodes(const cp_graph *graph, const char *const *names, cp_members *set,
			   const cp_members *taken, GError **error)
{
	if (!*names) {
		return cp_fail_usage(error,
				     "Name what is set with --do, and the result with --outcome.");
	}
	for (; *names; names++) {
		const size_t node = cp_graph_find(graph, *names);

		if (node == CP_NO_NODE) {
			return fail_unknown_node(graph, *names, error);
		}
		if (taken[node]) {
			return cp_fail_usage(
				error, "\"%s\" is in --do and in --outcome. Choose one.", *names);
		}
		set[node] = TRUE;
	}
	return TRUE;
}

static gboolean answer(const cp_settings *settings, const cp_graph *graph, cp_output *output,
		       GError **error)
{
	g_autofree cp_members *treatments = g_new0(cp_members, cp_graph_node_count(graph));
	g_autofree cp_members *outcomes = g_new0(cp_members, cp_graph_node_count(graph));
	g_autoptr(cp_diagram) diagram = NULL;
	g_autoptr(cp_identification) identification = NULL;

	if (!mark_nodes(graph, cp_settings_list(settings, "do"), treatments, outcomes, error) ||
	    !mark_nodes(graph, cp_settings_list(settings, "outcome"), outcomes, treatments,
			error)) {
		return FALSE;
	}
	diagram = cp_diagram_new(graph, outcomes, error);
	if (!diagram) {
		return FALSE;
	}
	identification = cp_identify(diagram, treatments, outcomes);
	cp_report_identification(output, diagram, treatments, outcomes, identification);
	return cp_output_deliver(output, error);
}

static int run(const cp_invocation *invocation, GError **error)
{
	g_autoptr(cp_output) output = cp_output_for_settings(invocation->settings);
	g_autoptr(cp_graph) graph = NULL;

	if (invocation->operands[0]) {
		cp_fail_usage(error,
			      "`identify` reads no input such as \"%s\". Put the whole graph in "
			      "quotes after --graph, or use --graph-file.",
			      invocation->operands[0]);
		return EXIT_FAILURE;
	}
	if (!cp_settings_graph(invocation->settings, &graph, cp_output_warnings(output), error)) {
		return EXIT_FAILURE;
	}
	if (!graph || cp_graph_node_count(graph) == 0) {
		cp_fail_usage(error, "Give a graph, such as --graph \"a->b b->c a<->c\".");
		return EXIT_FAILURE;
	}
	return answer(invocation->settings, graph, output, error) ? EXIT_SUCCESS : EXIT_FAILURE;
}

static const cp_parameter own_parameters[] = {
	{
		.name = "do",
		.type = CP_PARAMETER_LIST,
		.placeholder = "NAME,...",
		.help = "The nodes that would be set.",
	},
	{
		.name = "outcome",
		.type = CP_PARAMETER_LIST,
		.placeholder = "NAME,...",
		.help = "The nodes whose response is wanted.",
	},
	CP_FORMAT_PARAMETER("text|json|html", "text"),
	{0},
};

static const cp_parameter *const parameters[] = {
	own_parameters,
	cp_diagram_parameters,
	cp_output_parameters,
	NULL,
};

static const cp_synopsis synopsis = {
	.name = "identify",
	.summary = "Say whether observations alone can give an effect",
	.operands = "",
	.description =
		"Takes a graph that may have hidden common causes, and gives the formula for "
		"the effect and what to adjust for, or the reason why there is none.",
	.parameters = parameters,
};

const cp_command cp_identify_command = {&synopsis, run};
