/* SPDX-License-Identifier: MIT */
#include "jobs/parameters/cluster.h"

/* The largest array that Slurm takes, unless its MaxArraySize has been raised. */
#define MAX_TASKS 1000

const cp_parameter cp_slurm_parameters[] = {
	{
		.name = "slurm",
		.type = CP_PARAMETER_FLAG,
		.help = "Do the work as a Slurm job array, and wait for it. The nodes must see "
			"this program and its files at the same paths. If tasks fail, the same "
			"command does only what is left.",
		.command_only = TRUE,
	},
	{
		.name = "sbatch",
		.type = CP_PARAMETER_REPEATED,
		.placeholder = "OPTIONS",
		.help = "Options for sbatch, such as \"--partition=short --time=30\".",
		.command_only = TRUE,
	},
	{0},
};

const cp_parameter cp_parts_parameters[] = {
	{
		.name = "tasks",
		.type = CP_PARAMETER_INTEGER,
		.placeholder = "N",
		.fallback = "100",
		.help = "With --slurm or --print-tasks, share the inputs among at most this many "
			"tasks.",
		.minimum = 1,
		.maximum = MAX_TASKS,
		.command_only = TRUE,
	},
	{
		.name = "parts",
		.type = CP_PARAMETER_TEXT,
		.placeholder = "DIR",
		.fallback = "causalperf-parts",
		.help = "Where tasks leave each input's part of the table. Given alone, it merges "
			"the parts that are there, and reads and saves the others.",
		.command_only = TRUE,
	},
	{
		.name = "print-tasks",
		.type = CP_PARAMETER_FLAG,
		.help = "Only print a shell command for each task that is left, for GNU parallel "
			"or another scheduler.",
		.command_only = TRUE,
	},
	{
		.name = "task",
		.type = CP_PARAMETER_TEXT,
		.placeholder = "FILE",
		.help = "Do one such task.",
		.command_only = TRUE,
	},
	{0},
};

const cp_parameter cp_shards_parameters[] = {
	{
		.name = "tasks",
		.type = CP_PARAMETER_INTEGER,
		.placeholder = "N",
		.fallback = "2",
		.help = "With --slurm, how many shards the plan has. Each gets a node to itself.",
		.minimum = 1,
		.maximum = MAX_TASKS,
		.command_only = TRUE,
	},
	{0},
};
