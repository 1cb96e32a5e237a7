/* SPDX-License-Identifier: MIT */
#include "cli/experiment.h"

#include <math.h>
#include <string.h>
#include <sys/stat.h>

#include "base/progress.h"
#include "base/text.h"
#include "base/units.h"
#include "base/write.h"
#include "cli/filter-check.h"
#include "cli/sampling.h"
#include "cli/study-file.h"
#include "jobs/inputs/inputs.h"
#include "jobs/parameters/parameters.h"
#include "jobs/parameters/reading.h"
#include "lttng-sessions/files.h"
#include "lttng-sessions/reading.h"
#include "lttng-sessions/runner.h"
#include "lttng-sessions/stage.h"
#include "table/csv.h"
#include "table/read.h"
#include "table/server.h"

struct cp_experiment {
	const cp_settings *settings;
	cp_warnings *warnings;
	GStrv study_program;
	cp_recipe recipe;
	cp_profile *profile;

	/* From the start on. */
	char *trace_folder;
	const char *const *empty_columns;
	cp_runner *runner;
	/* NULL while runs are not sampled. */
	cp_run_samples *samples;
	char *table_path;
	cp_write_lock *table_lock;
	cp_table *table;
	/* Each new row has a cell for each of these. */
	cp_config *roles;
	/* How many columns the file had when it was last written whole. */
	size_t written_columns;

	gboolean has_begun;
	size_t planned_count;
	size_t run_count;
	size_t failure_count;
	gint64 start_us;
	cp_progress_line progress;
};

void cp_experiment_stop(cp_experiment *experiment)
{
	cp_progress_line_erase(&experiment->progress);
	g_clear_pointer(&experiment->runner, cp_runner_free);
	g_clear_pointer(&experiment->samples, cp_run_samples_free);
}

void cp_experiment_free(cp_experiment *experiment)
{
	if (experiment) {
		cp_experiment_stop(experiment);
		cp_write_lock_free(experiment->table_lock);
		cp_table_free(experiment->table);
		cp_config_free(experiment->roles);
		g_free(experiment->table_path);
		cp_template_files_free(experiment->recipe.templates);
		cp_config_free(experiment->recipe.escaped_values);
		cp_profile_free(experiment->profile);
		g_free(experiment->trace_folder);
		g_strfreev(experiment->study_program);
		g_free(experiment);
	}
}

cp_experiment *cp_experiment_new(const cp_invocation *invocation, const char *const *ignored,
				 cp_warnings *warnings, GError **error)
{
	g_autoptr(cp_experiment) experiment = g_new0(cp_experiment, 1);
	const char *study = cp_settings_text(invocation->settings, "study");
	const char *const *program = invocation->program;

	if (study && !cp_study_file_read(study, invocation->settings, ignored,
					 &experiment->study_program, error)) {
		return NULL;
	}
	if (!program[0] && experiment->study_program) {
		program = (const char *const *)experiment->study_program;
	}
	experiment->settings = invocation->settings;
	experiment->warnings = warnings;
	experiment->recipe = cp_settings_recipe(invocation->settings, program);
	experiment->recipe.escaped_values = cp_settings_escaped_values(invocation->settings);
	experiment->recipe.templates =
		cp_template_files_new(cp_settings_list(invocation->settings, "template"), error);
	if (!experiment->recipe.templates) {
		return NULL;
	}
	experiment->profile = program[0] && cp_settings_declares(invocation->settings, "profile")
				      ? cp_settings_profile(invocation->settings, error)
				      : cp_profile_new();
	return experiment->profile ? g_steal_pointer(&experiment) : NULL;
}

const cp_recipe *cp_experiment_recipe(const cp_experiment *experiment)
{
	return &experiment->recipe;
}

void cp_experiment_set_program(cp_experiment *experiment, const char *const *program)
{
	experiment->recipe.program = program;
}

void cp_experiment_warn_of_unused(const cp_experiment *experiment, const cp_space *space,
				  cp_warnings *warnings)
{
	for (size_t variable = 0; variable < cp_space_count(space); variable++) {
		const char *name = cp_space_name(space, variable);

		if (cp_space_value_count(space, variable) > 1 &&
		    !cp_recipe_uses(&experiment->recipe, name)) {
			cp_warn(warnings, "unused-option",
				"%s never reaches the program. Unless it is a placebo, put {%s} in the "
				"command, or use --env %s.",
				name, name, name);
		}
	}
}

static void add_role(cp_config *roles, const char *role, const char *const *names)
{
	g_autofree char *list = g_strjoinv(",", (GStrv)names);

	if (names[0]) {
		cp_config_set(roles, role, list);
	}
}

/* With the earlier runs. It is rewritten from memory, which would lose another writer's rows. */
static cp_table *open_table(cp_experiment *experiment, const char *path, GError **error)
{
	struct stat status;

	if (!path) {
		return cp_table_new();
	}
	g_clear_pointer(&experiment->table_lock, cp_write_lock_free);
	experiment->table_lock =
		cp_check_destination(path, error) ? cp_write_lock_new(path, error) : NULL;
	if (!experiment->table_lock) {
		return NULL;
	}
	return stat(path, &status) == 0 && S_ISREG(status.st_mode) && status.st_size > 0
		       ? cp_table_read(path, NULL, error)
		       : cp_table_new();
}

gboolean cp_experiment_sample(cp_experiment *experiment, const char *folder, GError **error)
{
	cp_progress_line_erase(&experiment->progress);
	cp_runner_sample(experiment->runner, (cp_sampling){0});
	g_clear_pointer(&experiment->samples, cp_run_samples_free);
	if (folder) {
		experiment->samples = cp_run_samples_new(folder, experiment->recipe.server != NULL,
							 experiment->warnings, error);
	}
	if (experiment->samples) {
		cp_runner_sample(experiment->runner, cp_run_samples_sampling(experiment->samples));
	}
	return !folder || experiment->samples;
}

static gboolean sample_if_asked(cp_experiment *experiment, const cp_series *series, GError **error)
{
	g_autofree char *folder = series->samples_folder
					  ? g_strdup(series->samples_folder)
					  : g_build_filename(series->trace_folder, "samples", NULL);

	return !cp_settings_ask_samples(experiment->settings) ||
	       cp_experiment_sample(experiment, folder, error);
}

gboolean cp_experiment_start(cp_experiment *experiment, const cp_series *series, GError **error)
{
	const gboolean can_trace = cp_settings_declares(experiment->settings, "session");
	const char *session = can_trace ? cp_settings_text(experiment->settings, "session") : NULL;
	const gboolean is_traced =
		can_trace && !session && cp_settings_need_trace(experiment->settings);
	cp_config *roles = cp_config_new();
	const cp_tracing tracing = {
		.profile = experiment->profile,
		.folder = is_traced ? series->trace_folder : NULL,
		.session = session,
		.roles = roles,
	};
	g_autofree char *sources = NULL;

	add_role(roles, "minimize", series->minimize);
	add_role(roles, "maximize", series->maximize);
	experiment->roles = roles;
	experiment->table = open_table(experiment, series->table_path, error);
	if (!experiment->table) {
		return FALSE;
	}
	experiment->table_path = g_strdup(series->table_path);
	experiment->planned_count = series->run_count;
	experiment->trace_folder = g_strdup(tracing.folder);
	experiment->empty_columns = series->empty_columns;
	experiment->runner =
		cp_runner_new(&experiment->recipe, &tracing, experiment->warnings, error);
	if (!experiment->runner) {
		return FALSE;
	}
	experiment->progress = cp_progress_line_start_logged();
	sources = cp_runner_describe_sources(experiment->runner);
	cp_print_notice("%s", sources);
	if (can_trace && !sample_if_asked(experiment, series, error)) {
		return FALSE;
	}
	experiment->start_us = g_get_monotonic_time();
	return TRUE;
}

size_t cp_experiment_warm_up_count(const cp_experiment *experiment, size_t usual_count)
{
	return cp_settings_is_given(experiment->settings, "warm-up-runs")
		       ? (size_t)cp_settings_integer(experiment->settings, "warm-up-runs")
		       : usual_count;
}

size_t cp_experiment_run_cost(const cp_experiment *experiment, const cp_space *space)
{
	const cp_recipe *recipe = &experiment->recipe;

	for (size_t variable = 0; recipe->server && variable < cp_space_count(space); variable++) {
		if (cp_space_value_count(space, variable) > 1 &&
		    cp_recipe_reaches(recipe, cp_space_name(space, variable),
				      CP_STEP_BUILD | CP_STEP_SERVER)) {
			return 1 + cp_experiment_warm_up_count(experiment, 0);
		}
	}
	return 1;
}

size_t cp_experiment_spent(const cp_experiment *experiment)
{
	return experiment->run_count + cp_runner_warm_ups_done(experiment->runner);
}

/* Once, before the first run, since only a configuration tells which options there are. */
static void describe_stage(cp_experiment *experiment, const cp_config *config)
{
	g_autofree char *text =
		experiment->has_begun ? NULL : cp_stage_describe(&experiment->recipe, config);

	if (text && *text) {
		cp_print_notice("%s", text);
	}
	experiment->has_begun = TRUE;
}

gboolean cp_experiment_warm_up(cp_experiment *experiment, const cp_config *config, size_t count,
			       GError **error)
{
	describe_stage(experiment, config);
	cp_runner_warm_servers(experiment->runner, count);
	for (size_t run = 0; run < count; run++) {
		g_autoptr(cp_table) reading =
			cp_runner_run(experiment->runner, config, CP_WARM_UP, error);

		if (!reading) {
			return FALSE;
		}
	}
	experiment->start_us = g_get_monotonic_time();
	return TRUE;
}

/* One write, so a kill leaves the whole row or none of it. */
static gboolean append_row(const cp_experiment *experiment, size_t index)
{
	g_autoptr(cp_table) row = cp_table_select_rows(experiment->table, &index, 1);
	g_autoptr(GString) csv = g_string_new(NULL);
	const char *line;

	cp_csv_append_table(csv, row);
	line = strchr(csv->str, '\n') + 1;
	return cp_append_file(experiment->table_path, line, strlen(line));
}

/* The file is brought up to date after each run, so that a kill loses none. */
static gboolean save_run(cp_experiment *experiment, const cp_table *reading, GError **error)
{
	cp_table *table = experiment->table;
	const size_t row = cp_table_row_count(table);
	g_autoptr(GString) csv = g_string_new(NULL);

	cp_table_append(table, reading);
	for (size_t index = 0; index < cp_config_count(experiment->roles); index++) {
		const char *role = cp_config_name(experiment->roles, index);

		cp_column_set_text(cp_table_ensure_column(table, role, CP_COLUMN_TEXT), row,
				   cp_config_value(experiment->roles, index));
	}
	if (!experiment->table_path ||
	    (experiment->written_columns == cp_table_column_count(table) &&
	     append_row(experiment, row))) {
		return TRUE;
	}
	experiment->written_columns = cp_table_column_count(table);
	cp_csv_append_table(csv, table);
	return cp_write_file(experiment->table_path, csv->str, csv->len, error);
}

static void show_progress(cp_experiment *experiment)
{
	const size_t done = experiment->run_count;
	const size_t total = experiment->planned_count;
	const double ns_per_run = 1e3 * (g_get_monotonic_time() - experiment->start_us) / done;

	if (done < total && cp_progress_line_is_due(&experiment->progress)) {
		cp_progress_line_show(&experiment->progress,
				      "%zu of %zu runs done, %zu failed, about %s left", done,
				      total, experiment->failure_count,
				      cp_figure_duration(ns_per_run * (total - done)).text);
	}
}

static gboolean keep_samples(const cp_experiment *experiment, const cp_table *reading,
			     GError **error)
{
	return !experiment->samples ||
	       cp_run_samples_keep(experiment->samples, (uint64_t)cp_reading_get(reading, "window"),
				   error);
}

cp_table *cp_experiment_run(cp_experiment *experiment, const cp_config *config, uint64_t window,
			    GError **error)
{
	const size_t next_window = cp_table_row_count(experiment->table) + 1;
	g_autoptr(cp_table) reading = NULL;

	describe_stage(experiment, config);
	reading = cp_runner_run(experiment->runner, config, window ? window : next_window, error);
	for (const char *const *header = experiment->empty_columns; reading && header && *header;
	     header++) {
		cp_reading_set(reading, CP_KIND_PLAIN, *header, NAN);
	}
	/* Only after the run is it sure which build it had. */
	if (reading && !cp_check_filtered_builds(experiment->profile, experiment->recipe.program,
						 config, error)) {
		return NULL;
	}
	if (!reading || !keep_samples(experiment, reading, error) ||
	    !save_run(experiment, reading, error)) {
		return NULL;
	}
	experiment->failure_count += cp_reading_get(reading, "status") != 0;
	experiment->run_count++;
	show_progress(experiment);
	return g_steal_pointer(&reading);
}

void cp_experiment_begin_round(cp_experiment *experiment, const GPtrArray *configs, size_t *order)
{
	g_autoptr(GPtrArray) keys = g_ptr_array_new_with_free_func(g_free);
	size_t group_count = 0;

	for (size_t index = 0; index < configs->len; index++) {
		const cp_config *config = configs->pdata[index];

		g_ptr_array_add(keys, config ? cp_stage_key(&experiment->recipe, config) : NULL);
	}
	for (size_t next = 0; next < configs->len;) {
		const char *key = keys->pdata[order[next++]];

		group_count += key != NULL;
		for (size_t place = next; key && place < configs->len; place++) {
			const size_t index = order[place];

			if (g_strcmp0(keys->pdata[index], key) == 0) {
				memmove(order + next + 1, order + next,
					(place - next) * sizeof(size_t));
				order[next++] = index;
			}
		}
	}
	if (group_count > 1) {
		cp_runner_stop_server(experiment->runner);
	}
}

const char *cp_experiment_last_failure(const cp_experiment *experiment)
{
	return cp_runner_last_failure(experiment->runner);
}

static gboolean was_counted(const cp_table *table, const cp_rule *rule)
{
	g_autofree char *pattern = g_strconcat(
		rule->kind == CP_RULE_SYSCALL ? "*syscall_entry_" : "", rule->name, NULL);

	for (size_t index = 0; index < cp_table_column_count(table); index++) {
		const char *header = cp_column_header(cp_table_column(table, index));

		if (cp_header_kind(header) == CP_KIND_COUNT &&
		    g_pattern_match_simple(pattern,
					   cp_without_server_prefix(cp_header_name(header)))) {
			return TRUE;
		}
	}
	return FALSE;
}

/* Only reading the trace tells, so it is read only if some event is expected in it. */
static void list_untraced(const cp_experiment *experiment, gboolean has_kernel, GStrvBuilder *names)
{
	static const cp_parameter *const groups[] = {cp_reading_parameters, cp_compute_parameters,
						     NULL};
	const char *const folders[] = {experiment->trace_folder, NULL};
	g_autoptr(cp_settings) defaults = cp_settings_new(groups);
	g_autoptr(cp_recording) recording = NULL;

	for (size_t index = 0; index < cp_profile_count(experiment->profile); index++) {
		const cp_rule *rule = cp_profile_rule(experiment->profile, index);

		if (!rule->is_expected || (rule->kind != CP_RULE_USER && !has_kernel)) {
			continue;
		}
		recording = recording ? recording : cp_inputs_read(folders, defaults, NULL, NULL);
		if (!recording) {
			return;
		}
		if (!was_counted(cp_recording_table(recording), rule)) {
			g_strv_builder_add(names, rule->name);
		}
	}
}

static void warn_of_unmatched_metrics(const cp_experiment *experiment)
{
	for (const char *const *text = experiment->recipe.metric_patterns; *text; text++) {
		g_autofree char *name = g_strndup(*text, strcspn(*text, "="));
		g_autofree char *header = cp_header_new(CP_KIND_METRIC, name);

		if (!cp_table_lookup(experiment->table, header)) {
			cp_warn(experiment->warnings, "metric-never-printed",
				"No line matched --metric \"%s\". --show-output shows what the program "
				"prints.",
				*text);
		}
	}
}

/* LTTng reports neither a full disk nor a consumer daemon that died, so the trace is read. */
static gboolean check_trace(const cp_experiment *experiment)
{
	g_autofree char *damage =
		cp_inputs_find_damage(experiment->trace_folder, experiment->run_count);

	if (damage && experiment->table_path) {
		cp_warn(experiment->warnings, "trace-damaged",
			"%s The disk may be full, or a daemon of LTTng's has died. %s has every run, without the traced events.",
			damage, experiment->table_path);
	}
	return !damage;
}

void cp_experiment_finish(cp_experiment *experiment)
{
	const gboolean has_kernel = cp_runner_traces_kernel(experiment->runner);
	g_autoptr(GStrvBuilder) builder = g_strv_builder_new();
	g_auto(GStrv) silent = NULL;
	g_autofree char *names = NULL;

	if (experiment->failure_count > 0) {
		cp_warn(experiment->warnings, "runs-failed", "%zu of %zu runs failed. %s",
			experiment->failure_count, experiment->run_count,
			cp_experiment_last_failure(experiment));
	}
	warn_of_unmatched_metrics(experiment);
	cp_runner_list_silent(experiment->runner, builder);
	cp_experiment_stop(experiment);
	if (experiment->trace_folder && check_trace(experiment)) {
		list_untraced(experiment, has_kernel, builder);
	}
	silent = g_strv_builder_end(builder);
	names = cp_join_some((const char *const *)silent, 8);
	if (silent[0]) {
		cp_warn(experiment->warnings, "events-never-fired",
			"These events never fired: %s. If they should have, check their names and that the "
			"program is instrumented for them.",
			names);
	}
}
