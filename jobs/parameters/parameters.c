/* SPDX-License-Identifier: MIT */
#include "jobs/parameters/parameters.h"

const cp_parameter cp_output_parameters[] = {
	{
		.name = "output",
		.type = CP_PARAMETER_TEXT,
		.placeholder = "FILE",
		.help = "Write the result to this file, not to standard output. The file is "
			"replaced only once the result is whole.",
	},
	{0},
};

const cp_parameter cp_compute_parameters[] = {
	{
		.name = "seed",
		.type = CP_PARAMETER_INTEGER,
		.placeholder = "N",
		.fallback = "1",
		.help = "Seed of the random numbers. The same input and seed give the same result.",
	},
	{
		.name = "jobs",
		.type = CP_PARAMETER_INTEGER,
		.placeholder = "N",
		.fallback = "0",
		.help = "How many cores to use; 0 is all. The result does not depend on it.",
		.maximum = 1024,
	},
	{0},
};

const cp_parameter cp_role_parameters[] = {
	{
		.name = "minimize",
		.type = CP_PARAMETER_LIST,
		.placeholder = "NAME,...",
		.help = "Objectives where lower is better. With no objective, duration_ns.",
	},
	{
		.name = "maximize",
		.type = CP_PARAMETER_LIST,
		.placeholder = "NAME,...",
		.help = "Objectives where higher is better.",
	},
	{
		.name = "option",
		.type = CP_PARAMETER_LIST,
		.placeholder = "NAME,...",
		.help = "Columns that you can set, in a table whose headers do not say so. Here and in "
			"the other roles, a name may be a pattern such as 'params_*'.",
	},
	{
		.name = "fixed",
		.type = CP_PARAMETER_LIST,
		.placeholder = "NAME,...",
		.help = "Columns that describe the work or the machine, such as the input size. They "
			"are adjusted for and never recommended.",
	},
	CP_SUCCESS_PARAMETER,
	{0},
};

cp_roles cp_settings_roles(const cp_settings *settings)
{
	return (cp_roles){
		.minimize = cp_settings_list(settings, "minimize"),
		.maximize = cp_settings_list(settings, "maximize"),
		.options = cp_settings_list(settings, "option"),
		.fixed = cp_settings_list(settings, "fixed"),
		.success = cp_settings_list(settings, "success"),
	};
}
