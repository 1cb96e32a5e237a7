/* SPDX-License-Identifier: MIT */
#include "cli/command.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "base/error.h"
#include "base/text.h"
#include "catalogue.h"
#include "jobs/destinations.h"

#define DECLARE_COMMAND(name) extern const cp_command cp_##name##_command;
#define LIST_COMMAND(name) &cp_##name##_command,

CP_EACH_COMMAND(DECLARE_COMMAND)

static const cp_command *const commands[] = {CP_EACH_COMMAND(LIST_COMMAND) NULL};

static const cp_command *find_command(const char *name)
{
	for (const cp_command *const *command = commands; *command; command++) {
		if (g_str_equal((*command)->synopsis->name, name)) {
			return *command;
		}
	}
	return NULL;
}

static int compare_names(const void *left, const void *right)
{
	return strcmp((*(const cp_synopsis *const *)left)->name,
		      (*(const cp_synopsis *const *)right)->name);
}

GPtrArray *cp_subcommands(void)
{
	GPtrArray *synopses = g_ptr_array_new();

	for (const cp_command *const *command = commands; *command; command++) {
		g_ptr_array_add(synopses, (void *)(*command)->synopsis);
	}
	for (const cp_job *const *job = cp_jobs(); *job; job++) {
		if (!find_command((*job)->synopsis.name)) {
			g_ptr_array_add(synopses, (void *)&(*job)->synopsis);
		}
	}
	g_ptr_array_sort(synopses, compare_names);
	return synopses;
}

static void fail_unknown_subcommand(const char *name, GError **error)
{
	g_autoptr(GPtrArray) synopses = cp_subcommands();
	g_autofree const char **names = g_new0(const char *, synopses->len + 1);

	for (size_t index = 0; index < synopses->len; index++) {
		names[index] = ((const cp_synopsis *)synopses->pdata[index])->name;
	}
	cp_fail_usage(
		error,
		"Unknown command \"%s\". Did you mean \"%s\"? `causalperf --help` lists them.",
		name, cp_nearest_name(name, names));
}

int cp_command_dispatch(const char *const *words, GError **error)
{
	const cp_command *command = find_command(words[0]);
	const cp_job *job = cp_job_find(words[0]);
	g_auto(cp_invocation) invocation = {0};
	const cp_synopsis *synopsis;

	if (!command && !job) {
		fail_unknown_subcommand(words[0], error);
		return EXIT_FAILURE;
	}
	synopsis = command ? command->synopsis : &job->synopsis;
	if (!cp_invocation_parse(&invocation, synopsis, words + 1, error)) {
		return EXIT_FAILURE;
	}
	if (invocation.wants_help) {
		g_autofree char *help = cp_help_for_command(synopsis);

		fputs(help, stdout);
		return EXIT_SUCCESS;
	}
	if (!cp_check_destinations(invocation.settings, synopsis->parameters,
				   (const char *const *)invocation.operands, error)) {
		return EXIT_FAILURE;
	}
	return command ? command->main(&invocation, error)
		       : cp_command_run_job(job, &invocation, error);
}
