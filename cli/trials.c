/* SPDX-License-Identifier: MIT */
#include "cli/trials.h"

#include <math.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/error.h"
#include "base/write.h"
#include "lttng-sessions/files.h"
#include "lttng-sessions/reading.h"

/* If this many runs give nothing before any gives the objectives, the command is wrong. */
#define HOPELESS_RUNS 6

const char *const cp_record_only_flags[] = {"runs", "shard", "output", "budget", "limit", NULL};

struct cp_trials {
	cp_experiment *experiment;
	const cp_study *study;
	char *scratch_folder;
	GStrv unmeasured;
	double *values;
	size_t run_count;
	size_t success_count;
	/* An objective that a successful run did not give, or NULL. */
	const char *missing;
};

void cp_trials_free(cp_trials *trials)
{
	if (trials) {
		cp_experiment_stop(trials->experiment);
		if (trials->scratch_folder) {
			cp_folder_remove(trials->scratch_folder);
		}
		g_free(trials->scratch_folder);
		g_strfreev(trials->unmeasured);
		g_free(trials->values);
		g_free(trials);
	}
}

static gboolean comes_from_trace(const cp_column *column)
{
	return cp_header_role(cp_column_header(column)) == CP_ROLE_EVENT &&
	       cp_column_get_kind(column) != CP_KIND_PLAIN &&
	       cp_column_get_kind(column) != CP_KIND_COUNTER;
}

/* Without these empty columns, merging the two tables would count the events as zero. */
static GStrv list_unmeasured(const cp_study *study)
{
	g_autoptr(GStrvBuilder) headers = g_strv_builder_new();

	for (size_t index = 0; index < cp_study_count(study, CP_ROLE_EVENT); index++) {
		const cp_column *column = cp_study_column(study, CP_ROLE_EVENT, index);

		if (comes_from_trace(column)) {
			g_strv_builder_add(headers, cp_column_header(column));
		}
	}
	return g_strv_builder_end(headers);
}

static GStrv list_objectives(const cp_study *study, cp_goal goal)
{
	g_autoptr(GStrvBuilder) names = g_strv_builder_new();

	for (size_t objective = 0; objective < cp_study_objective_count(study); objective++) {
		if (cp_study_goal(study, objective) == goal) {
			g_strv_builder_add(names,
					   cp_column_name(cp_study_objective(study, objective)));
		}
	}
	return g_strv_builder_end(names);
}

static gboolean check_objectives(const cp_study *study, GError **error)
{
	for (size_t objective = 0; objective < cp_study_objective_count(study); objective++) {
		const cp_column *column = cp_study_objective(study, objective);

		if (comes_from_trace(column)) {
			return cp_fail_usage(
				error,
				"%s is known only once a trace is read, too late to steer "
				"runs by. Choose a metric or a counter as the objective.",
				cp_column_name(column));
		}
	}
	return TRUE;
}

/* Runs are added to a table of ours. Rewriting any other file could lose something. */
static gboolean check_saved_path(const char *path, GError **error)
{
	g_autofree char *text =
		g_file_test(path, G_FILE_TEST_IS_REGULAR) ? cp_file_read_text(path) : NULL;

	if (text && *text && !g_str_has_prefix(text, CP_TABLE_VERSION_HEADER ",")) {
		return cp_fail_input(error,
				     "%s is there already, and is no table of runs. Choose another "
				     "file for --save.",
				     path);
	}
	if (!cp_check_destination(path, error)) {
		g_prefix_error(error, "The runs need a file, which --save names. ");
		return FALSE;
	}
	return TRUE;
}

static char *choose_trace_folder(cp_trials *trials, const char *saved_path, GError **error)
{
	char *folder = cp_folder_beside(saved_path, "-trace-");

	if (folder) {
		return folder;
	}
	trials->scratch_folder = g_dir_make_tmp("causalperf-XXXXXX", error);
	return trials->scratch_folder ? g_build_filename(trials->scratch_folder, "trace", NULL)
				      : NULL;
}

cp_trials *cp_trials_start(cp_experiment *experiment, const cp_study *study, const cp_space *space,
			   const char *saved_path, size_t run_count, GError **error)
{
	g_autoptr(cp_trials) trials = g_new0(cp_trials, 1);
	g_auto(GStrv) minimize = list_objectives(study, CP_GOAL_MINIMIZE);
	g_auto(GStrv) maximize = list_objectives(study, CP_GOAL_MAXIMIZE);
	g_autofree char *trace_folder = NULL;
	cp_series series = {
		.table_path = saved_path,
		.run_count = run_count,
		.minimize = (const char *const *)minimize,
		.maximize = (const char *const *)maximize,
	};

	trials->experiment = experiment;
	trials->study = study;
	trials->unmeasured = list_unmeasured(study);
	trials->values = g_new(double, cp_study_objective_count(study));
	if (!check_objectives(study, error) ||
	    (saved_path && !check_saved_path(saved_path, error)) ||
	    !cp_recipe_check(cp_experiment_recipe(experiment), space, error)) {
		return NULL;
	}
	trace_folder = choose_trace_folder(trials, saved_path, error);
	series.trace_folder = trace_folder;
	series.empty_columns = (const char *const *)trials->unmeasured;
	return trace_folder && cp_experiment_start(experiment, &series, error)
		       ? g_steal_pointer(&trials)
		       : NULL;
}

static gboolean read_objectives(cp_trials *trials, const cp_table *reading)
{
	for (size_t objective = 0; objective < cp_study_objective_count(trials->study);
	     objective++) {
		const cp_column *wanted = cp_study_objective(trials->study, objective);
		const cp_column *column = cp_table_match(reading, cp_column_header(wanted));

		trials->values[objective] = column ? cp_column_numbers(column)[0] : NAN;
		if (isnan(trials->values[objective])) {
			trials->missing = cp_column_name(wanted);
			return FALSE;
		}
	}
	return TRUE;
}

static gboolean fail_without_results(const cp_trials *trials, GError **error)
{
	if (trials->missing) {
		return cp_fail_input(
			error,
			"No run gave %s. The program can print `causalperf: metric %s=NUMBER`, "
			"or --metric can find it in what it prints.",
			trials->missing, trials->missing);
	}
	return cp_fail_input(error, "Every run has failed. %s",
			     cp_experiment_last_failure(trials->experiment));
}

gboolean cp_trials_can_set(const cp_experiment *experiment, const cp_study *study,
			   const char *option)
{
	g_autoptr(cp_config) setting = cp_config_new();
	g_autoptr(cp_config) columns = NULL;
	gboolean is_used = FALSE;

	cp_config_set(setting, option, "");
	columns = cp_study_spell(study, setting);
	for (size_t index = 0; index < cp_config_count(columns); index++) {
		is_used |= cp_recipe_uses(cp_experiment_recipe(experiment),
					  cp_config_name(columns, index));
	}
	return is_used;
}

gboolean cp_trials_warm_up(cp_trials *trials, const cp_config *config, size_t count, GError **error)
{
	g_autoptr(cp_config) spelt = cp_study_spell(trials->study, config);

	return cp_experiment_warm_up(trials->experiment, spelt, count, error);
}

gboolean cp_trials_run(cp_trials *trials, const cp_config *config, const double **values,
		       GError **error)
{
	g_autoptr(cp_config) spelt = cp_study_spell(trials->study, config);
	g_autoptr(cp_table) reading = cp_experiment_run(trials->experiment, spelt, 0, error);

	if (!reading) {
		return FALSE;
	}
	*values = cp_reading_get(reading, "status") == 0 && read_objectives(trials, reading)
			  ? trials->values
			  : NULL;
	trials->run_count++;
	trials->success_count += *values != NULL;
	return trials->success_count > 0 || trials->run_count < HOPELESS_RUNS ||
	       fail_without_results(trials, error);
}

gboolean cp_trials_finish(cp_trials *trials, GError **error)
{
	if (trials->success_count == 0 && trials->run_count > 0) {
		return fail_without_results(trials, error);
	}
	cp_experiment_finish(trials->experiment);
	return TRUE;
}
