/* SPDX-License-Identifier: MIT */
#include <stdlib.h>

#include "analysis/repair/origin.h"
#include "base/error.h"
#include "base/text.h"
#include "cli/command.h"
#include "cli/origin.h"
#include "cli/study-folder.h"
#include "cli/tuning.h"
#include "jobs/inputs/inputs.h"
#include "jobs/parameters/parameters.h"
#include "jobs/parameters/reading.h"
#include "lttng-sessions/files.h"
#include "lttng-sessions/plan.h"
#include "report/commands.h"
#include "report/tune.h"
#include "table/read.h"

/* If this many configurations give nothing before any gives a result, the command is wrong. */
#define HOPELESS_STARTS 10

static const cp_parameter own_parameters[] = {
	{
		.name = "budget",
		.type = CP_PARAMETER_INTEGER,
		.placeholder = "N",
		.fallback = "50",
		.help = "How many times CMD may be run in all. Every run counts.",
		.minimum = CP_TUNER_LEAST_BUDGET,
		.maximum = 500,
	},
	{
		.name = "output",
		.type = CP_PARAMETER_TEXT,
		.placeholder = "DIR",
		.help = "The folder for the study: a new one, or one to resume. By default, a new tune-N.",
	},
	{
		.name = "current",
		.type = CP_PARAMETER_TEXT,
		.placeholder = "SETTINGS",
		.help = "The configuration to start from, such as \"a=1 b=2\". By default, each option's first value and the middle of each range.",
	},
	{
		.name = "minimize",
		.type = CP_PARAMETER_LIST,
		.placeholder = "NAME,...",
		.help = "Objectives where lower is better. With no objective, wall_ms.",
	},
	{
		.name = "maximize",
		.type = CP_PARAMETER_LIST,
		.placeholder = "NAME,...",
		.help = "Objectives where higher is better.",
	},
	{
		.name = "limit",
		.type = CP_PARAMETER_REPEATED,
		.placeholder = "NAME<NUMBER",
		.help = "Advise only what keeps a measurement below or above a bound: \"peak_memory_bytes<1e9\". --require takes these too.",
	},
	{
		.name = "seed",
		.type = CP_PARAMETER_INTEGER,
		.placeholder = "N",
		.fallback = "1",
		.help = "Seed of the search.",
	},
	{0},
};

static const cp_parameter format_parameters[] = {CP_FORMAT_PARAMETER("text|json|html", "text"),
						 {0}};

#define STUDY_GROUPS                                                                               \
	own_parameters, cp_space_parameters, cp_recipe_parameters, cp_tracing_parameters

static const cp_parameter *const study_parameters[] = {STUDY_GROUPS, NULL};
static const cp_parameter *const parameters[] = {STUDY_GROUPS, format_parameters, NULL};

typedef struct {
	cp_output *output;
	cp_origin *origin;
	cp_experiment *experiment;
	cp_tuning_task task;
	char *path;
	cp_study_folder *folder;
	/* Those of the folder, earlier ones included. */
	cp_table *runs;
	/* Without the warm-up. */
	size_t budget;
	gboolean has_started;
	cp_points *screen;
	cp_tuner *tuner;
} tune_state;

static void clear_state(tune_state *self)
{
	cp_tuner_free(self->tuner);
	cp_points_free(self->screen);
	cp_table_free(self->runs);
	cp_experiment_free(self->experiment);
	cp_study_folder_free(self->folder);
	g_free(self->path);
	cp_tuning_task_clear(&self->task);
	cp_output_free(self->output);
	cp_origin_free(self->origin);
}

G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(tune_state, clear_state)

static uint64_t seed_of(const tune_state *self)
{
	return cp_settings_integer(self->task.settings, "seed");
}

/* Warm-up runs count too. */
static size_t count_recorded_runs(const tune_state *self)
{
	const size_t budget = cp_settings_integer(self->task.settings, "budget");
	const size_t warm_up_count = cp_experiment_warm_up_count(self->experiment, 0);
	const size_t cost = cp_experiment_run_cost(self->experiment, self->task.space);

	return cost > 1 ? budget / cost : budget - MIN(warm_up_count, budget);
}

static gboolean open_folder(tune_state *self, GError **error)
{
	/* The runs hold all that was measured, so they serve other aims too. */
	static const char *const changeable[] = {"output",       "study",    "show-output",
						 "warm-up-runs", "minimize", "maximize",
						 "limit",        "budget",   NULL};
	const cp_settings *settings = self->task.settings;
	const char *chosen = cp_settings_text(settings, "output");
	const char *table_path;

	self->budget = count_recorded_runs(self);
	if (self->budget < CP_TUNER_LEAST_BUDGET) {
		return cp_fail_usage(error,
				     "The warm-up leaves fewer than %d runs. Raise --budget.",
				     CP_TUNER_LEAST_BUDGET);
	}
	self->path = chosen ? g_strdup(chosen) : cp_unused_path("tune", "-", "");
	self->folder = cp_study_folder_open(self->path, settings, study_parameters, changeable,
					    cp_experiment_recipe(self->experiment)->program, error);
	if (!self->folder) {
		return FALSE;
	}
	table_path = cp_study_folder_series(self->folder).table_path;
	self->runs = g_file_test(table_path, G_FILE_TEST_EXISTS)
			     ? cp_table_read(table_path, NULL, error)
			     : cp_table_new();
	return self->runs != NULL;
}

static gboolean start(tune_state *self, const cp_config *config, GError **error)
{
	cp_series series = cp_study_folder_series(self->folder);

	series.run_count = self->budget - cp_table_row_count(self->runs);
	series.minimize = self->task.minimize;
	series.maximize = self->task.maximize;
	if (cp_table_row_count(self->runs) > 0) {
		cp_print_notice("Resuming, with up to %zu run%s left.", series.run_count,
				cp_plural(series.run_count));
	}
	self->has_started = cp_experiment_start(self->experiment, &series, error);
	return self->has_started &&
	       cp_experiment_warm_up(self->experiment, config,
				     cp_experiment_warm_up_count(self->experiment, 0), error);
}

static gboolean run_point(tune_state *self, const int *point, GError **error)
{
	g_autoptr(cp_config) config = cp_space_config(self->task.space, point);
	g_autoptr(cp_table) reading =
		self->has_started || start(self, config, error)
			? cp_experiment_run(self->experiment, config, 0, error)
			: NULL;

	if (!reading) {
		if (cp_table_row_count(self->runs) > 0) {
			g_prefix_error(error,
				       "The same command with --output %s resumes the study. ",
				       self->path);
		}
		return FALSE;
	}
	cp_table_append(self->runs, reading);
	return TRUE;
}

/* FALSE, with the reason, if a run has ended well and none has given one of the names. */
static gboolean check_names(const tune_state *self, GError **error)
{
	const cp_column *status = cp_table_lookup(self->runs, "status");
	gboolean has_success = FALSE;

	for (size_t row = 0; row < cp_table_row_count(self->runs); row++) {
		has_success |= cp_column_numbers(status)[row] == 0;
	}
	for (size_t index = 0; has_success && index < self->task.names->len; index++) {
		const char *name = self->task.names->pdata[index];

		if (!cp_table_find(self->runs, name, error)) {
			g_prefix_error(
				error,
				"No run gave %s%s. The program can print `causalperf: metric %s=NUMBER`, or --metric can find it in what it prints. ",
				name, index < self->task.goals->len ? "" : ", and it is no option",
				name);
			return FALSE;
		}
	}
	return TRUE;
}

static gboolean fail_to_start(const tune_state *self, GError **error)
{
	const char *failure =
		self->has_started ? cp_experiment_last_failure(self->experiment) : NULL;

	return check_names(self, error) &&
	       cp_fail_input(error, "%s %s",
			     self->task.has_current
				     ? "Gains are measured from --current, which gives no result."
				     : "No run gave a result.",
			     failure ? failure : "--show-output shows what the program prints.");
}

/* Whether a row can be the start. If so, its values become the first of the space. */
static gboolean adopt_start(const tune_state *self, size_t row)
{
	cp_space *space = self->task.space;
	g_autofree int *point = g_new(int, cp_space_count(space));
	g_autofree double *values = cp_tuning_task_values(&self->task, self->runs, row);

	if (!values || !cp_tuning_task_point(&self->task, self->runs, row, point) ||
	    (self->task.has_current && cp_point_change_count(space, point) > 0)) {
		return FALSE;
	}
	for (size_t variable = 0; variable < cp_space_count(space); variable++) {
		cp_space_put_first(space, variable,
				   cp_space_value(space, variable, point[variable]));
	}
	return TRUE;
}

/* The start is --current, or else the first configuration that gives a result. */
static gboolean find_start(tune_state *self, cp_run_plan *plan, GError **error)
{
	g_autofree int *origin = g_new0(int, cp_space_count(self->task.space));
	const gboolean can_try_origin =
		self->task.has_current || cp_space_allows(self->task.space, origin);
	const size_t most = self->task.has_current
				    ? cp_table_row_count(self->runs) + 1
				    : cp_table_row_count(self->runs) + HOPELESS_STARTS;

	for (size_t row = 0; row < most; row++) {
		const int *point = self->task.has_current || (row == 0 && can_try_origin)
					   ? origin
					   : cp_run_plan_next(plan);

		if (row == cp_table_row_count(self->runs)) {
			/* A program may print nothing for some settings, but not half its figures.
			 */
			if (row + CP_TUNER_LEAST_BUDGET > self->budget ||
			    (cp_table_match(self->runs, self->task.names->pdata[0]) &&
			     !check_names(self, NULL))) {
				break;
			}
			if (!run_point(self, point, error)) {
				return FALSE;
			}
		}
		if (adopt_start(self, row)) {
			return cp_tuning_task_check_goals(&self->task, self->runs, error);
		}
	}
	return fail_to_start(self, error);
}

static void make_tuner(tune_state *self)
{
	const cp_tuning_task *task = &self->task;
	g_autoptr(cp_run_plan) plan = cp_run_plan_new(task->space, seed_of(self), NULL);

	self->screen = cp_points_new(task->space);
	for (size_t run = 0; plan && run < cp_tuner_screen_count(task->space, self->budget);
	     run++) {
		cp_points_add(self->screen, cp_run_plan_next(plan));
	}
	self->tuner = cp_tuner_new(&(cp_tuner_request){
		.space = task->space,
		.screen = self->screen,
		.goals = (const cp_goal *)(void *)task->goals->data,
		.goal_count = task->goals->len,
		.limits = (const cp_limit *)(void *)task->limits->data,
		.limit_count = task->limits->len,
		.budget = self->budget,
		.seed = seed_of(self),
	});
}

/* Pairs count as independent, so two of them may not share a start of the server. */
static void begin_pair(const tune_state *self)
{
	g_autofree int *origin = g_new0(int, cp_space_count(self->task.space));
	g_autoptr(GPtrArray) configs =
		g_ptr_array_new_with_free_func((GDestroyNotify)cp_config_free);

	g_ptr_array_add(configs, cp_space_config(self->task.space, origin));
	g_ptr_array_add(configs,
			cp_space_config(self->task.space, cp_tuner_candidate(self->tuner)));
	cp_experiment_begin_round(self->experiment, configs, (size_t[]){0, 1});
}

/* The tuner learns of each run from its row, whether that is new or from an earlier time. */
static gboolean search(tune_state *self, GError **error)
{
	g_autofree int *point = g_new(int, cp_space_count(self->task.space));

	make_tuner(self);
	for (size_t row = 0;; row++) {
		g_autofree double *values = NULL;

		if (row == cp_table_row_count(self->runs)) {
			const int *next = cp_tuner_next(self->tuner);

			if (!next) {
				break;
			}
			if (self->has_started && cp_tuner_begins_pair(self->tuner)) {
				begin_pair(self);
			}
			if (!run_point(self, next, error)) {
				return FALSE;
			}
		}
		if (!cp_tuning_task_point(&self->task, self->runs, row, point)) {
			return cp_fail_input(
				error,
				"Run %zu of %s has a value that is not on offer. Choose a new folder for --output.",
				row + 1, self->path);
		}
		values = cp_tuning_task_values(&self->task, self->runs, row);
		cp_tuner_add(self->tuner, point, values);
	}
	if (self->has_started) {
		cp_experiment_finish(self->experiment);
	}
	return !cp_tuner_candidate(self->tuner) || cp_tuner_pair_count(self->tuner) > 1 ||
	       cp_fail_usage(
		       error,
		       "%s has %zu runs, which leaves too few to verify a result. Raise --budget to %zu or more.",
		       self->path, cp_table_row_count(self->runs),
		       cp_table_row_count(self->runs) + CP_TUNER_LEAST_BUDGET);
}

/* As any analysis reads it, with the events of its traces. */
static cp_study *read_study(const tune_state *self, GError **error)
{
	static const cp_parameter *const groups[] = {cp_reading_parameters, cp_compute_parameters,
						     NULL};
	g_autoptr(cp_settings) defaults = cp_settings_new(groups);
	g_autoptr(cp_recording) recording =
		cp_inputs_read((const char *const[]){self->path, NULL}, defaults, NULL, error);
	g_autofree const char **names = g_new0(const char *, cp_space_count(self->task.space) + 1);
	const cp_roles roles = {.minimize = self->task.minimize,
				.maximize = self->task.maximize,
				.independent = names,
				.ranges = cp_settings_list(self->task.settings, "range")};

	for (size_t variable = 0; variable < cp_space_count(self->task.space); variable++) {
		names[variable] = cp_space_name(self->task.space, variable);
	}
	if (!recording) {
		return NULL;
	}
	cp_warnings_add_all(cp_output_warnings(self->output), cp_recording_warnings(recording));
	return cp_study_new(cp_recording_table(recording), &roles, NULL, error);
}

static void report(const tune_state *self, const cp_study *study)
{
	const cp_tuning_task *task = &self->task;
	g_autoptr(cp_tuned) tuned = cp_tuned_new(self->tuner, study);
	g_autofree int *origin = g_new0(int, cp_space_count(task->space));
	const int *best = cp_tuned_keeps_start(tuned) ? origin : tuned->point;
	g_autoptr(cp_config) whole = cp_space_config(task->space, best);
	g_autoptr(cp_config) changes = cp_point_options(task->space, best, TRUE);
	g_autoptr(GArray) commands = cp_changed_commands(self->origin, changes, whole);
	const cp_tune_runs runs = {
		.folder = self->path,
		.run_count = cp_table_row_count(self->runs),
		.budget = cp_settings_integer(task->settings, "budget"),
		.limit_texts = cp_settings_list(task->settings, "limit"),
		.limit_headers = (const char *const *)task->names->pdata + task->goals->len,
		.commands = commands,
		.is_sampled = cp_settings_ask_samples(task->settings),
	};

	cp_report_tune(tuned, &runs, self->output);
	if (cp_tuned_keeps_start(tuned) && !tuned->is_start_allowed) {
		cp_output_set_finding(self->output);
	}
}

/* Before the runs, while it costs nothing to stop and correct the command. */
static gboolean prepare(tune_state *self, const cp_invocation *invocation, GError **error)
{
	static const char *const ignored[] = {"runs", "shard", NULL};
	g_autoptr(cp_warnings) early = cp_warnings_new();

	if (invocation->operands[0]) {
		return cp_fail_usage(error, "Put -- before the command to run, as in: -- %s",
				     invocation->operands[0]);
	}
	self->experiment =
		cp_experiment_new(invocation, ignored, cp_output_warnings(self->output), error);
	if (!self->experiment ||
	    !cp_tuning_task_read(&self->task, invocation->settings, study_parameters, early,
				 error) ||
	    !cp_recipe_check(cp_experiment_recipe(self->experiment), self->task.space, error)) {
		return FALSE;
	}
	cp_experiment_warn_of_unused(self->experiment, self->task.space, early);
	cp_print_warnings(early);
	return TRUE;
}

static gboolean tune(tune_state *self, const cp_invocation *invocation, GError **error)
{
	g_autoptr(cp_run_plan) plan =
		prepare(self, invocation, error)
			? cp_run_plan_new(self->task.space, seed_of(self), error)
			: NULL;
	g_autoptr(cp_study) study = NULL;

	if (!plan || !open_folder(self, error) || !find_start(self, plan, error) ||
	    !search(self, error)) {
		return FALSE;
	}
	cp_origin_read(self->origin, (const char *const[]){self->path, NULL});
	cp_output_set_origin(self->output, self->origin);
	study = read_study(self, error);
	if (study) {
		report(self, study);
	}
	return study != NULL;
}

static int run(const cp_invocation *invocation, GError **error)
{
	g_auto(tune_state) self = {
		.output = cp_output_new(cp_settings_text(invocation->settings, "format"), NULL),
		.origin = cp_origin_new()};

	if (!tune(&self, invocation, error)) {
		g_clear_pointer(&self.experiment, cp_experiment_free);
		cp_print_warnings(cp_output_warnings(self.output));
		return EXIT_FAILURE;
	}
	if (!cp_output_deliver(self.output, error)) {
		return EXIT_FAILURE;
	}
	return cp_output_is_finding(self.output) ? CP_EXIT_FINDING : EXIT_SUCCESS;
}

static const cp_synopsis synopsis = {
	.name = "tune",
	.summary = "Find the best configuration of a program, and confirm the gain",
	.operands = "-- CMD",
	.description =
		"Runs CMD, as `record` does, with configurations that it chooses one by one. It screens the options, "
		"searches, and drops the changes that do not matter. The last runs hold the result against the start, "
		"so the gain that it reports is not the luck of the best run. For example:\n"
		"causalperf tune --range level=1..9 --current level=6 --budget 20 -- gzip -c '-{level}' FILE\n"
		"It leaves a study that every analysis reads. With the same --output it resumes, or with a larger "
		"--budget goes on. The exit status is 3 if nothing was within the limits.",
	.parameters = parameters,
};

const cp_command cp_tune_command = {.synopsis = &synopsis, .main = run};
