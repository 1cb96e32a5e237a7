/* SPDX-License-Identifier: MIT */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "base/error.h"
#include "base/text.h"
#include "cli/cluster/slurm.h"
#include "cli/cluster/tasks.h"
#include "cli/command.h"
#include "cli/experiment.h"
#include "cli/study-folder.h"
#include "cli/study-plan.h"
#include "jobs/parameters/cluster.h"
#include "lttng-sessions/reading.h"
#include "lttng-sessions/template.h"

/* If this many runs fail before any succeeds, the command is wrong, and not some settings. */
#define HOPELESS_FAILURES 10

static const cp_parameter own_parameters[] = {
	{
		.name = "output",
		.type = CP_PARAMETER_TEXT,
		.placeholder = "DIR",
		.help = "The folder for the recording: a new one, or one to resume.",
	},
	{
		.name = "runs",
		.type = CP_PARAMETER_INTEGER,
		.placeholder = "N",
		.fallback = "60",
		.help = "How many runs the study has in all.",
		.minimum = 1,
		.maximum = 1000000,
	},
	{
		.name = "current",
		.type = CP_PARAMETER_TEXT,
		.placeholder = "SETTINGS",
		.help = "What you run today, as \"a=1 b=2\". It is measured too, and `rank` and "
			"`verify` measure changes from it.",
	},
	{
		.name = "minimize",
		.type = CP_PARAMETER_LIST,
		.placeholder = "NAME,...",
		.help = "The recording's default objectives where lower is better. With no "
			"objective, wall_ms.",
	},
	{
		.name = "maximize",
		.type = CP_PARAMETER_LIST,
		.placeholder = "NAME,...",
		.help = "Its default objectives where higher is better.",
	},
	{
		.name = "seed",
		.type = CP_PARAMETER_INTEGER,
		.placeholder = "N",
		.fallback = "1",
		.help = "Seed of the order of the runs.",
	},
	{
		.name = "shard",
		.type = CP_PARAMETER_TEXT,
		.placeholder = "K/N",
		.help = "Run only the Kth of N shares of the plan, into DIR/shard-K, with the "
			"host as a fixed variable.",
	},
	{
		.name = "restore",
		.type = CP_PARAMETER_FLAG,
		.help = "Only put back the system settings that a killed study left changed.",
	},
	{0},
};

#define STUDY_GROUPS                                                                               \
	own_parameters, cp_space_parameters, cp_recipe_parameters, cp_tracing_parameters

/* Where a study runs is no part of it. */
static const cp_parameter *const study_parameters[] = {STUDY_GROUPS, NULL};
static const cp_parameter *const parameters[] = {STUDY_GROUPS, cp_slurm_parameters,
						 cp_shards_parameters, NULL};

/* The part of a study that this process records. */
typedef struct {
	/* These three are borrowed. */
	cp_settings *settings;
	cp_warnings *warnings;
	cp_experiment *experiment;
	char *path;
	cp_space *space;
	cp_run_plan *plan;
	cp_study_folder *folder;
	gboolean is_shard;
	size_t first_window;
	size_t last_window;
	size_t runs_left;
	gboolean has_success;
} recorder;

static void clear_recorder(recorder *self)
{
	cp_study_folder_free(self->folder);
	cp_run_plan_free(self->plan);
	cp_space_free(self->space);
	g_free(self->path);
}

G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(recorder, clear_recorder)

/* Each shard takes a stretch of the plan, since every stretch of it is about balanced. */
static gboolean choose_share(recorder *self, GError **error)
{
	const char *output = cp_settings_text(self->settings, "output");
	const char *shard = cp_settings_text(self->settings, "shard");
	const guint64 runs = cp_settings_integer(self->settings, "runs");
	g_auto(GStrv) parts = g_strsplit(shard ? shard : "1/1", "/", -1);
	guint64 number;
	guint64 count;

	if (!output) {
		return cp_fail_usage(error, "Name the folder for the recording with --output.");
	}
	if (g_strv_length(parts) != 2 ||
	    !g_ascii_string_to_unsigned(parts[1], 10, 1, runs, &count, NULL) ||
	    !g_ascii_string_to_unsigned(parts[0], 10, 1, count, &number, NULL)) {
		return cp_fail_usage(
			error,
			"--shard takes K/N, with K from 1 to N and N at most --runs, not \"%s\".",
			shard);
	}
	self->is_shard = shard != NULL;
	self->first_window = (number - 1) * runs / count + 1;
	self->last_window = number * runs / count;
	self->path =
		shard ? g_strdup_printf("%s/shard-%u", output, (unsigned)number) : g_strdup(output);
	return TRUE;
}

static gboolean make_plan(recorder *self, GError **error)
{
	self->space = cp_settings_space(self->settings, error);
	if (!self->space) {
		return FALSE;
	}
	if (self->is_shard && cp_space_find(self->space, "host") >= 0) {
		return cp_fail_usage(
			error, "A shard records its machine as \"host\". Rename that option.");
	}
	if (self->is_shard) {
		cp_space_add_value(self->space, cp_space_add_variable(self->space, "host", TRUE),
				   g_get_host_name());
	}
	self->plan = cp_study_plan_new(self->settings, cp_experiment_recipe(self->experiment),
				       self->space, error);
	return self->plan != NULL;
}

/* Before the runs, while it costs nothing to stop and correct the command. */
static void point_out_unused_options(const recorder *self)
{
	g_autoptr(cp_warnings) warnings = cp_warnings_new();

	cp_experiment_warn_of_unused(self->experiment, self->space, warnings);
	cp_print_warnings(warnings);
}

static gboolean open_folder(recorder *self, GError **error)
{
	/* More runs extend a plan, but would move the borders between its shards. */
	const char *const changeable[] = {
		"output",
		"study",
		"show-output",
		"warm-up-runs",
		"minimize",
		"maximize",
		self->is_shard ? NULL : "runs",
		NULL,
	};

	self->folder =
		cp_study_folder_open(self->path, self->settings, study_parameters, changeable,
				     cp_experiment_recipe(self->experiment)->program, error);
	for (size_t window = self->first_window; self->folder && window <= self->last_window;
	     window++) {
		self->runs_left += !cp_study_folder_has_run(self->folder, window);
		self->has_success |= cp_study_folder_has_run(self->folder, window);
	}
	return self->folder != NULL;
}

static gboolean open_share(recorder *self, GError **error)
{
	return choose_share(self, error) && make_plan(self, error) && open_folder(self, error);
}

static gboolean start(const recorder *self, GError **error)
{
	static const char *const wall_time[] = {"wall_ms", NULL};
	cp_series series = cp_study_folder_series(self->folder);

	series.run_count = self->runs_left;
	series.minimize = cp_settings_list(self->settings, "minimize");
	series.maximize = cp_settings_list(self->settings, "maximize");
	if (!series.minimize[0] && !series.maximize[0]) {
		series.minimize = wall_time;
	}
	if (self->has_success) {
		cp_print_notice("Resuming, with %zu run%s left.", self->runs_left,
				cp_plural(self->runs_left));
	}
	point_out_unused_options(self);
	return cp_experiment_start(self->experiment, &series, error);
}

static void point_out_missing_objectives(const cp_table *reading, const char *const *names)
{
	g_autoptr(cp_warnings) warnings = cp_warnings_new();

	for (; *names; names++) {
		/* An event's name has a colon, and its count is only in the trace. */
		if (!cp_table_match(reading, *names) && !strchr(*names, ':')) {
			cp_warn(warnings, "objective-missing",
				"The first run gave no %s. The program can print `causalperf: metric "
				"%s=NUMBER`, or --metric can find it in what it prints.",
				*names, *names);
		}
	}
	cp_print_warnings(warnings);
}

static gboolean run_window(recorder *self, const cp_config *config, size_t window, GError **error)
{
	g_autoptr(cp_table) reading = cp_experiment_run(self->experiment, config, window, error);

	if (!reading) {
		g_prefix_error(error, "%zu run%s left; the same command resumes the study. ",
			       self->runs_left, self->runs_left == 1 ? " is" : "s are");
		return FALSE;
	}
	self->runs_left--;
	if (!self->has_success && cp_reading_get(reading, "status") == 0) {
		self->has_success = TRUE;
		point_out_missing_objectives(reading, cp_settings_list(self->settings, "minimize"));
		point_out_missing_objectives(reading, cp_settings_list(self->settings, "maximize"));
	}
	if (!self->has_success &&
	    (self->runs_left == 0 || window + 1 - self->first_window == HOPELESS_FAILURES)) {
		return cp_fail_input(
			error,
			"Every run has failed. %s If a run leaves files in the way of the next, "
			"remove them with --prepare.",
			cp_experiment_last_failure(self->experiment));
	}
	return TRUE;
}

static gboolean run_plan(recorder *self, GError **error)
{
	size_t warm_up_count = cp_experiment_warm_up_count(self->experiment, 1);

	for (size_t window = 1; window <= self->last_window; window++) {
		g_autoptr(cp_config) config =
			cp_space_config(self->space, cp_run_plan_next(self->plan));

		if (window < self->first_window || cp_study_folder_has_run(self->folder, window)) {
			continue;
		}
		if ((warm_up_count &&
		     !cp_experiment_warm_up(self->experiment, config, warm_up_count, error)) ||
		    !run_window(self, config, window, error)) {
			return FALSE;
		}
		warm_up_count = 0;
	}
	cp_experiment_finish(self->experiment);
	return TRUE;
}

/* Refuses the flags of `--slurm` where they would do nothing or contradict others. */
static gboolean check_slurm_flags(const cp_settings *settings, GError **error)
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

/* Saves each shard's study.conf, counts the runs left, and gives the commands that do them. */
static GStrv list_unfinished(recorder *self, GError **error)
{
	const char *output = cp_settings_text(self->settings, "output");
	const unsigned count = MIN(cp_settings_integer(self->settings, "tasks"),
				   cp_settings_integer(self->settings, "runs"));
	g_autoptr(GStrvBuilder) commands = g_strv_builder_new();

	self->runs_left = 0;
	for (unsigned number = 1; number <= count; number++) {
		g_autofree char *share = g_strdup_printf("%u/%u", number, count);
		g_autofree char *file = g_strdup_printf("%s/shard-%u/study.conf", output, number);
		g_autofree char *command = cp_task_command(
			(const char *const[]){"record", "--study", file, "--output", output, NULL});
		g_auto(recorder) shard = {.settings = self->settings,
					  .experiment = self->experiment};

		if (!cp_settings_set(self->settings, "shard", share, error) ||
		    !open_share(&shard, error)) {
			return NULL;
		}
		if (shard.runs_left > 0) {
			g_strv_builder_add(commands, command);
		}
		self->runs_left += shard.runs_left;
	}
	return g_strv_builder_end(commands);
}

static gboolean run_array(recorder *self, const char *const *commands, GError **error)
{
	g_autofree char *folder =
		g_build_filename(cp_settings_text(self->settings, "output"), "logs", NULL);
	/* A neighbour on the node would be measured too. */
	const cp_slurm_array array = {
		.name = "causalperf-record",
		.commands = commands,
		.option = "--exclusive",
		.folder = folder,
	};
	g_autofree char *job = cp_task_make_folder(folder, error)
				       ? cp_slurm_run(&array, self->settings, error)
				       : NULL;
	g_auto(GStrv) unfinished = job ? list_unfinished(self, error) : NULL;
	g_autofree char *reason = NULL;

	if (!unfinished || !unfinished[0]) {
		return unfinished != NULL;
	}
	reason = cp_slurm_explain_failure(&array, job);
	return cp_fail_input(error,
			     "Slurm job %s left %zu of %s runs undone; the same command resumes "
			     "the study. %s",
			     job, self->runs_left, cp_settings_text(self->settings, "runs"),
			     reason);
}

/* The nodes work in one folder at the same time, so one could run what another has written. */
static void point_out_shared_files(const cp_recipe *recipe)
{
	g_autoptr(cp_warnings) warnings = cp_warnings_new();
	gboolean is_shared = recipe->build[0] && !cp_recipe_reaches(recipe, "host", CP_STEP_BUILD);

	for (size_t index = 0; index < cp_template_files_count(recipe->templates); index++) {
		is_shared |= !cp_template_uses(cp_template_files_output(recipe->templates, index),
					       "host");
	}
	if (is_shared) {
		cp_warn(warnings, "shared-files",
			"The nodes may overwrite each other's --template or --build files. Put {host} "
			"in their names, unless they are on each node's own disk.");
	}
	cp_print_warnings(warnings);
}

static gboolean record_on_slurm(recorder *self, GError **error)
{
	g_auto(GStrv) commands = list_unfinished(self, error);

	point_out_shared_files(cp_experiment_recipe(self->experiment));
	return commands && (!commands[0] || run_array(self, (const char *const *)commands, error));
}

/* With nothing varied there is nothing to rank, but the runs can be one side of a comparison. */
static char *suggest_next_step(const cp_settings *settings, const char *output)
{
	g_autoptr(cp_space) space = cp_settings_space(settings, NULL);

	return cp_template_join(
		space && cp_space_count(space) == 0
			? (const char *const[]){"causalperf", "regress", "--good", output, "--bad",
						"OTHER", NULL}
			: (const char *const[]){"causalperf", "rank", output, NULL});
}

static gboolean record(recorder *self, const cp_invocation *invocation, GError **error)
{
	static const char *const only_for_tune[] = {"budget", "limit", NULL};
	g_autoptr(cp_experiment) experiment = NULL;
	g_autofree char *next_step = NULL;
	const char *output;

	if (invocation->operands[0]) {
		return cp_fail_usage(error, "Put -- before the command to run, as in: -- %s",
				     invocation->operands[0]);
	}
	self->experiment = experiment =
		cp_experiment_new(invocation, only_for_tune, self->warnings, error);
	if (!experiment || !check_slurm_flags(self->settings, error)) {
		return FALSE;
	}
	output = cp_settings_text(self->settings, "output");
	next_step = suggest_next_step(self->settings, output);
	if (cp_settings_flag(self->settings, "slurm")) {
		if (!record_on_slurm(self, error)) {
			return FALSE;
		}
		printf("%s holds %s runs. Next: %s\n", output,
		       cp_settings_text(self->settings, "runs"), next_step);
		return TRUE;
	}
	if (!open_share(self, error) ||
	    (self->runs_left > 0 && !(start(self, error) && run_plan(self, error)))) {
		return FALSE;
	}
	printf("%s holds %zu runs. Next: %s\n", self->path,
	       self->last_window + 1 - self->first_window, next_step);
	return TRUE;
}

static gboolean restore(const recorder *self, GError **error)
{
	g_autoptr(cp_system) system = cp_system_open(
		cp_settings_text(self->settings, "system-root"), self->warnings, error);

	if (system) {
		puts("No system setting is left changed.");
	}
	return system != NULL;
}

static int run(const cp_invocation *invocation, GError **error)
{
	g_autoptr(cp_warnings) warnings = cp_warnings_new();
	g_auto(recorder) self = {.settings = invocation->settings, .warnings = warnings};
	const gboolean is_done = cp_settings_flag(self.settings, "restore")
					 ? restore(&self, error)
					 : record(&self, invocation, error);

	cp_print_warnings(self.warnings);
	return is_done ? EXIT_SUCCESS : EXIT_FAILURE;
}

static const cp_synopsis synopsis = {
	.name = "record",
	.summary = "Run a program under many settings, and trace it",
	.operands = "-- CMD",
	.description =
		"Runs CMD once for each configuration of a balanced plan, in random order, and writes a "
		"recording that `causalperf rank` reads. For example:\n"
		"causalperf record --output study --vary level=1,9 --runs 40 -- gzip -c '-{level}' FILE\n"
		"{name} stands for an option's value in CMD, and in the flags that say how it runs. No "
		"shell is involved. Each run gives wall_ms, cpu_ms, peak_memory_bytes, energy_j where "
		"there is a sensor, and whatever CMD prints as `causalperf: metric NAME=NUMBER`.\n"
		"If it is interrupted, the same command resumes it.",
	.parameters = parameters,
};

const cp_command cp_record_command = {.synopsis = &synopsis, .main = run};
