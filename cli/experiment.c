/* SPDX-License-Identifier: MIT */
#include "cli/experiment.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

#include "base/error.h"
#include "base/text.h"
#include "cli/progress.h"
#include "cli/study-file.h"
#include "jobs/inputs/inputs.h"
#include "jobs/parameters/parameters.h"
#include "jobs/parameters/reading.h"
#include "lttng-sessions/interrupt.h"
#include "lttng-sessions/reading.h"
#include "lttng-sessions/run-log.h"
#include "lttng-sessions/runner.h"
#include "table/read.h"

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
	cp_run_log *log;
	cp_progress progress;
	size_t failure_count;
};

void cp_experiment_stop(cp_experiment *experiment)
{
	cp_progress_clear(&experiment->progress);
	g_clear_pointer(&experiment->runner, cp_runner_free);
}

void cp_experiment_free(cp_experiment *experiment)
{
	if (!experiment) {
		return;
	}
	cp_experiment_stop(experiment);
	cp_run_log_free(experiment->log);
	cp_profile_free(experiment->profile);
	g_free(experiment->trace_folder);
	g_strfreev(experiment->study_program);
	g_free(experiment);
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
	experiment->profile =
		program[0] ? cp_settings_profile(invocation->settings, error) : cp_profile_new();
	return experiment->profile ? g_steal_pointer(&experiment) : NULL;
}

const cp_recipe *cp_experiment_recipe(const cp_experiment *experiment)
{
	return &experiment->recipe;
}

static void add_role(cp_config *roles, const char *role, const char *const *names)
{
	g_autofree char *list = g_strjoinv(",", (GStrv)names);

	if (names[0]) {
		cp_config_set(roles, role, list);
	}
}

static gboolean open_log(cp_experiment *experiment, const char *path, const cp_config *roles,
			 GError **error)
{
	struct stat status;
	const gboolean has_rows =
		path && stat(path, &status) == 0 && S_ISREG(status.st_mode) && status.st_size > 0;
	cp_table *earlier = has_rows ? cp_table_read(path, NULL, error) : cp_table_new();

	experiment->log = earlier ? cp_run_log_new(path, earlier, roles) : NULL;
	return earlier != NULL;
}

gboolean cp_experiment_start(cp_experiment *experiment, const cp_series *series, GError **error)
{
	const char *session = cp_settings_text(experiment->settings, "session");
	const gboolean is_traced = !session && !cp_settings_flag(experiment->settings, "no-trace");
	g_autoptr(cp_config) roles = cp_config_new();
	const cp_tracing tracing = {
		.profile = experiment->profile,
		.folder = is_traced ? series->trace_folder : NULL,
		.session = session,
		.roles = roles,
	};
	g_autofree char *sources = NULL;

	add_role(roles, "minimize", series->minimize);
	add_role(roles, "maximize", series->maximize);
	if (!open_log(experiment, series->table_path, roles, error)) {
		return FALSE;
	}
	experiment->trace_folder = g_strdup(tracing.folder);
	experiment->empty_columns = series->empty_columns;
	experiment->runner =
		cp_runner_new(&experiment->recipe, &tracing, experiment->warnings, error);
	if (!experiment->runner) {
		return FALSE;
	}
	sources = cp_runner_describe_sources(experiment->runner);
	cp_print_notice("%s", sources);
	experiment->progress = cp_progress_start(0, series->run_count);
	return TRUE;
}

size_t cp_experiment_warm_up_count(const cp_experiment *experiment, size_t usual_count)
{
	return cp_settings_is_given(experiment->settings, "warm-up-runs")
		       ? (size_t)cp_settings_integer(experiment->settings, "warm-up-runs")
		       : usual_count;
}

gboolean cp_experiment_warm_up(cp_experiment *experiment, const cp_config *config, size_t count,
			       GError **error)
{
	for (size_t run = 0; run < count; run++) {
		g_autoptr(cp_table) reading =
			cp_runner_run(experiment->runner, config, CP_WARM_UP, error);

		if (!reading) {
			return FALSE;
		}
	}
	experiment->progress = cp_progress_start(0, experiment->progress.total);
	return TRUE;
}

cp_table *cp_experiment_run(cp_experiment *experiment, const cp_config *config, uint64_t window,
			    GError **error)
{
	const size_t next_window = cp_table_row_count(cp_run_log_table(experiment->log)) + 1;
	g_autoptr(cp_table) reading =
		cp_runner_run(experiment->runner, config, window ? window : next_window, error);

	for (const char *const *header = experiment->empty_columns; reading && header && *header;
	     header++) {
		cp_reading_set(reading, CP_KIND_PLAIN, *header, NAN);
	}
	if (!reading || !cp_run_log_add(experiment->log, reading, error)) {
		return NULL;
	}
	experiment->failure_count += cp_reading_get(reading, "status") != 0;
	cp_progress_step(&experiment->progress, experiment->failure_count);
	return g_steal_pointer(&reading);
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
		    g_pattern_match_simple(pattern, cp_header_name(header))) {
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

		if (!cp_table_lookup(cp_run_log_table(experiment->log), header)) {
			cp_warn(experiment->warnings, "metric-never-printed",
				"No line matched --metric \"%s\". --show-output shows what the program "
				"prints.",
				*text);
		}
	}
}

void cp_experiment_finish(cp_experiment *experiment)
{
	const gboolean has_kernel = cp_runner_traces_kernel(experiment->runner);
	g_autoptr(GStrvBuilder) builder = g_strv_builder_new();
	g_auto(GStrv) silent = NULL;
	g_autofree char *names = NULL;

	if (experiment->failure_count > 0) {
		cp_warn(experiment->warnings, "runs-failed", "%zu of %zu runs failed. %s",
			experiment->failure_count, experiment->progress.done,
			cp_experiment_last_failure(experiment));
	}
	warn_of_unmatched_metrics(experiment);
	cp_runner_list_silent(experiment->runner, builder);
	cp_experiment_stop(experiment);
	if (experiment->trace_folder) {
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

int cp_experiment_exit_status(GError **error)
{
	if (!cp_interrupt_signal() || !*error) {
		return EXIT_FAILURE;
	}
	cp_print_error(*error);
	g_clear_error(error);
	return 128 + cp_interrupt_signal();
}
