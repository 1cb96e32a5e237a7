/* SPDX-License-Identifier: MIT */
#include "jobs/parameters/learning.h"

#include "analysis/causal/graph/parse.h"

const cp_parameter cp_learning_parameters[] = {
	{
		.name = "method",
		.type = CP_PARAMETER_CHOICE,
		.placeholder = "order|notears|fci",
		.fallback = "order",
		.help = "How to learn the graph. The order search is the most accurate; FCI allows "
			"for hidden common causes.",
	},
	{
		.name = "effort",
		.type = CP_PARAMETER_CHOICE,
		.placeholder = "quick|normal|thorough",
		.help = "How long to search for the graph. By default normal for `graph`, and quick "
			"elsewhere.",
	},
	{
		.name = "max-nodes",
		.type = CP_PARAMETER_INTEGER,
		.placeholder = "N",
		.help = "The most columns in the graph; those that move least with the options and "
			"metrics are left out. The default follows the method and the effort.",
		.minimum = 2,
		.maximum = CP_GRAPH_MAX_NODES,
	},
	{
		.name = "alpha",
		.type = CP_PARAMETER_NUMBER,
		.placeholder = "P",
		.fallback = "0.01",
		.help = "The level of FCI's tests of independence. A lower one gives fewer edges.",
		.minimum = 1e-12,
		.maximum = 0.5,
	},
	{
		.name = "require-edge",
		.type = CP_PARAMETER_REPEATED,
		.placeholder = "\"A->B ...\"",
		.help = "Edges that the graph must have.",
	},
	{
		.name = "forbid-edge",
		.type = CP_PARAMETER_REPEATED,
		.placeholder = "\"A->B ...\"",
		.help = "Edges that the graph must not have. A name may be a glob, such as sched_*.",
	},
	{0},
};

cp_learning cp_settings_learning(const cp_settings *settings, cp_effort effort)
{
	return (cp_learning){
		.method = cp_settings_choice(settings, "method"),
		.effort = cp_settings_is_given(settings, "effort")
				  ? cp_settings_choice(settings, "effort")
				  : effort,
		.alpha = cp_settings_number(settings, "alpha"),
		.max_nodes = cp_settings_integer(settings, "max-nodes"),
		.required = cp_settings_list(settings, "require-edge"),
		.forbidden = cp_settings_list(settings, "forbid-edge"),
		.seed = cp_settings_integer(settings, "seed"),
		.threads = cp_settings_integer(settings, "jobs"),
	};
}
