/* SPDX-License-Identifier: MIT */
#include "cli/cluster/shards.h"

#include <stdio.h>

#include "base/error.h"
#include "cli/cluster/slurm.h"
#include "cli/cluster/tasks.h"
#include "lttng-sessions/template.h"

typedef struct {
	cp_settings *settings;
	cp_shard_opener open_shard;
	void *data;
	/* Of all shards, as last counted. */
	size_t runs_left;
} sharded_study;

gboolean cp_shards_check_flags(const cp_settings *settings, GError **error)
{
	if (!cp_settings_flag(settings, "slurm")) {
		return !(cp_settings_is_given(settings, "sbatch") ||
			 cp_settings_is_given(settings, "tasks")) ||
		       cp_fail_usage(error, "--sbatch and --tasks need --slurm.");
	}
	if (!cp_settings_is_given(settings, "output")) {
		return cp_fail_usage(error,
				     "With --output, name a folder that every node can write.");
	}
	if (cp_settings_is_given(settings, "shard")) {
		return cp_fail_usage(error,
				     "--slurm makes the shards itself; --tasks says how many. "
				     "Leave out --shard, and the line `shard` of a study file.");
	}
	if (cp_settings_is_given(settings, "session")) {
		return cp_fail_usage(error, "The nodes cannot reach a session of this machine. "
					    "With --slurm, leave out --session.");
	}
	return TRUE;
}

/* The shell command of each shard that lacks runs. */
static GStrv list_unfinished(sharded_study *study, GError **error)
{
	const char *output = cp_settings_text(study->settings, "output");
	const unsigned count = MIN(cp_settings_integer(study->settings, "tasks"),
				   cp_settings_integer(study->settings, "runs"));
	g_autoptr(GStrvBuilder) commands = g_strv_builder_new();

	study->runs_left = 0;
	for (unsigned number = 1; number <= count; number++) {
		g_autofree char *shard = g_strdup_printf("%u/%u", number, count);
		g_autofree char *file = g_strdup_printf("%s/shard-%u/study.conf", output, number);
		g_autofree char *command = cp_task_command(
			(const char *const[]){"record", "--study", file, "--output", output, NULL});
		size_t runs_left;

		if (!cp_settings_set(study->settings, "shard", shard, error) ||
		    !study->open_shard(study->data, &runs_left, error)) {
			return NULL;
		}
		if (runs_left > 0) {
			g_strv_builder_add(commands, command);
		}
		study->runs_left += runs_left;
	}
	return g_strv_builder_end(commands);
}

static gboolean run_array(sharded_study *study, const char *const *commands, GError **error)
{
	g_autofree char *folder =
		g_build_filename(cp_settings_text(study->settings, "output"), "logs", NULL);
	/* A neighbour on the node would be measured too. */
	const cp_slurm_array array = {
		.name = "causalperf-record",
		.commands = commands,
		.option = "--exclusive",
		.folder = folder,
	};
	g_autofree char *job = cp_task_make_folder(folder, error)
				       ? cp_slurm_run(&array, study->settings, error)
				       : NULL;
	g_auto(GStrv) unfinished = job ? list_unfinished(study, error) : NULL;
	g_autofree char *reason = NULL;

	if (!unfinished || !unfinished[0]) {
		return unfinished != NULL;
	}
	reason = cp_slurm_explain_failure(&array, job);
	return cp_fail_input(error,
			     "Slurm job %s left %zu of %s runs undone; the same command resumes "
			     "the study. %s",
			     job, study->runs_left, cp_settings_text(study->settings, "runs"),
			     reason);
}

gboolean cp_shards_record(cp_settings *settings, cp_shard_opener open_shard, void *data,
			  GError **error)
{
	sharded_study study = {.settings = settings, .open_shard = open_shard, .data = data};
	g_auto(GStrv) commands = list_unfinished(&study, error);
	const char *output = cp_settings_text(settings, "output");
	g_autofree char *next_step = NULL;

	if (!commands ||
	    (commands[0] && !run_array(&study, (const char *const *)commands, error))) {
		return FALSE;
	}
	next_step = cp_template_join((const char *const[]){"causalperf", "rank", output, NULL});
	printf("%s holds %s runs. Next: %s\n", output, cp_settings_text(settings, "runs"),
	       next_step);
	return TRUE;
}
