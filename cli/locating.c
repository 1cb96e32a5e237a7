/* SPDX-License-Identifier: MIT */
#include "cli/locating.h"

#include <errno.h>
#include <math.h>
#include <stdio.h>

#include "analysis/stats/summary.h"
#include "base/error.h"
#include "base/progress.h"
#include "jobs/inputs/inputs.h"
#include "jobs/job.h"
#include "lttng-sessions/files.h"
#include "lttng-sessions/interrupt.h"
#include "report/each.h"
#include "report/phrases.h"
#include "source/folded/folded.h"

/* `relate` takes its interval from the spread between runs, and four are its bare minimum. */
#define LEAST_SAMPLED_ROUNDS 6
/* Each run's samples are unwound, which costs more than a short run does. */
#define MOST_SAMPLED_ROUNDS 60
/* A few thousand samples of each side. */
#define WANTED_SAMPLED_NS 4e9
#define NS_PER_MS 1e6

extern const cp_job cp_relate_job;

const cp_parameter cp_locating_parameters[] = {
	{
		.name = "sampled-runs",
		.type = CP_PARAMETER_INTEGER,
		.placeholder = "N",
		.help = "How often to sample each command after a regression, to find the function; "
			"0 for never. By default 6 to 60 times, and more often if runs are short.",
		.maximum = 10000,
	},
	{0},
};

enum {
	WALL_TIME,
	CPU_TIME,
	SAMPLED_TIME,
	TIME_COUNT
};

struct cp_locating {
	const cp_settings *settings;
	char *folder;
	gboolean is_kept;
	/* Under the folder, with a file for each run that succeeded. */
	char *side_folders[CP_SIDE_COUNT];
	cp_config *config;
	/* Of double, a value for each round: what the new run took beyond the old. */
	GArray *extra_ns[TIME_COUNT];
};

void cp_locating_free(cp_locating *locating)
{
	if (locating) {
		if (locating->folder && !locating->is_kept) {
			cp_folder_remove(locating->folder);
		}
		for (size_t time = 0; time < TIME_COUNT; time++) {
			g_clear_pointer(&locating->extra_ns[time], g_array_unref);
		}
		cp_config_free(locating->config);
		g_free(locating->side_folders[CP_SIDE_GOOD]);
		g_free(locating->side_folders[CP_SIDE_BAD]);
		g_free(locating->folder);
		g_free(locating);
	}
}

/* Samples know only time, so they say nothing of failures or of memory. */
static const cp_regress_finding *find_slowdown(const cp_regression *regression)
{
	CP_EACH (cp_regress_finding, finding, regression->findings) {
		if (finding->verdict == CP_VERDICT_WORSE && finding->basis != CP_BASIS_FAILURES &&
		    cp_header_unit(cp_column_header(finding->objective)) != CP_UNIT_BYTES) {
			return finding;
		}
	}
	return NULL;
}

/* A change that took many rounds to show takes many to place, but at most half the time again. */
static size_t count_rounds(const cp_settings *settings, const cp_compare_result *result)
{
	const double round_ns = (double)result->elapsed_ns / result->round_count;
	const double wanted_ns = fmin(fmax(WANTED_SAMPLED_NS, result->elapsed_ns / 2.0),
				      result->rule->time_limit_ns / 2.0);

	return cp_settings_is_given(settings, "sampled-runs")
		       ? (size_t)cp_settings_integer(settings, "sampled-runs")
		       : (size_t)CLAMP(wanted_ns / round_ns, LEAST_SAMPLED_ROUNDS,
				       MOST_SAMPLED_ROUNDS);
}

/* Runs of one configuration differ least, so only that with the worst change is sampled. */
static cp_config *choose_config(cp_rounds *rounds, const cp_regression *regression,
				const cp_regress_finding *finding)
{
	g_autoptr(cp_config) where =
		finding->groups->len > 0
			? cp_config_copy(g_array_index(finding->groups, cp_regress_group, 0).where)
			: cp_config_new();

	if (finding->option) {
		cp_config_set(where, cp_study_label(regression->study, finding->option),
			      finding->value);
	}
	return cp_rounds_find_config(rounds, where);
}

static gboolean make_folders(cp_locating *locating, GError **error)
{
	const char *saved_path = cp_settings_text(locating->settings, "save");

	locating->folder = cp_folder_beside(saved_path, "-samples-");
	locating->is_kept = locating->folder != NULL;
	if (!locating->is_kept) {
		locating->folder = g_dir_make_tmp("causalperf-XXXXXX", error);
	}
	for (cp_side side = 0; locating->folder && side < CP_SIDE_COUNT; side++) {
		char *path = g_build_filename(locating->folder, cp_version_name(side), NULL);

		locating->side_folders[side] = path;
		if (g_mkdir_with_parents(path, 0777) != 0) {
			return cp_fail_input(error, "Cannot make the folder %s: %s.", path,
					     g_strerror(errno));
		}
	}
	return locating->folder != NULL;
}

static double cell_of(const cp_table *pair, const char *header, size_t row)
{
	const cp_column *column = cp_table_lookup(pair, header);

	return column ? cp_column_numbers(column)[row] : NAN;
}

static double sampled_time_ns(const cp_folded *folded)
{
	g_autofree const char **stacks = cp_folded_list(folded);
	double samples = 0;

	for (const char **stack = stacks; *stack; stack++) {
		samples += cp_folded_samples(folded, *stack);
	}
	return samples * folded->period_ns;
}

/* Moves a run's stacks to its side's folder. Those of a server count as part of the run. */
static gboolean file_run(const cp_locating *locating, const cp_table *pair, size_t row,
			 double times_ns[TIME_COUNT], GError **error)
{
	const double window = cell_of(pair, "window", row);
	g_autofree char *pattern = g_strdup_printf("%.0f.*folded", window);
	g_auto(GStrv) paths = cp_files_matching(locating->folder, pattern);
	g_autofree char *target = g_strdup_printf(
		"%s/%.0f.folded", locating->side_folders[cp_version_of_run(pair, row)], window);
	g_autoptr(cp_folded) whole = cp_folded_new();
	g_autoptr(GString) text = NULL;

	for (char **path = paths; *path; path++) {
		g_autoptr(cp_folded) part = cp_folded_read(*path, error);

		if (!part) {
			return FALSE;
		}
		cp_folded_merge(whole, part);
		remove(*path);
	}
	times_ns[WALL_TIME] = NS_PER_MS * cell_of(pair, "metric.wall_ms", row);
	times_ns[CPU_TIME] = NS_PER_MS * cell_of(pair, "metric.cpu_ms", row);
	times_ns[SAMPLED_TIME] = sampled_time_ns(whole);
	text = cp_folded_format(whole);
	return !*paths || cell_of(pair, "status", row) != 0 ||
	       cp_write_file(target, text->str, text->len, error);
}

static gboolean sample_round(const cp_locating *locating, cp_rounds *rounds, GError **error)
{
	g_autoptr(cp_table) pair = cp_table_new();
	double times_ns[CP_SIDE_COUNT][TIME_COUNT] = {0};

	if (!cp_rounds_measure(rounds, locating->config, pair, error)) {
		return FALSE;
	}
	for (size_t row = 0; row < CP_SIDE_COUNT; row++) {
		if (!file_run(locating, pair, row, times_ns[cp_version_of_run(pair, row)], error)) {
			return FALSE;
		}
	}
	for (size_t time = 0; time < TIME_COUNT; time++) {
		const double extra_ns = times_ns[CP_SIDE_BAD][time] - times_ns[CP_SIDE_GOOD][time];

		if (!isnan(extra_ns)) {
			g_array_append_val(locating->extra_ns[time], extra_ns);
		}
	}
	return TRUE;
}

static double median_of(const GArray *values)
{
	return values->len > 0 ? cp_quantile((const double *)values->data, values->len, 0.5) : NAN;
}

static gboolean sample(cp_locating *locating, cp_rounds *rounds, size_t count, GError **error)
{
	cp_progress_line progress = {0};
	gboolean is_going =
		make_folders(locating, error) && cp_rounds_sample(rounds, locating->folder, error);

	for (size_t round = 0; is_going && round < count; round++) {
		if (cp_progress_line_is_due(&progress)) {
			cp_progress_line_show(&progress, "%zu of %zu sampled runs of each done",
					      round, count);
		}
		is_going = sample_round(locating, rounds, error);
	}
	cp_progress_line_erase(&progress);
	return is_going;
}

static void warn_of_failure(cp_warnings *warnings, const GError *error)
{
	cp_warn(warnings, "not-located", "Samples could not say where it got slower. %s",
		error->message);
}

cp_locating *cp_locating_sample(cp_rounds *rounds, const cp_settings *settings,
				cp_compare_result *result, cp_warnings *warnings)
{
	const cp_regress_finding *finding = find_slowdown(result->regression);
	const size_t count = count_rounds(settings, result);
	g_autoptr(cp_locating) locating = g_new0(cp_locating, 1);
	g_autoptr(GError) error = NULL;

	if (!finding || count == 0 || cp_interrupt_signal()) {
		return NULL;
	}
	for (size_t time = 0; time < TIME_COUNT; time++) {
		locating->extra_ns[time] = g_array_new(FALSE, FALSE, sizeof(double));
	}
	locating->settings = settings;
	locating->config = choose_config(rounds, result->regression, finding);
	if (!sample(locating, rounds, count, &error)) {
		warn_of_failure(warnings, error);
		return NULL;
	}
	result->extra = (cp_extra_time){
		.is_objective = g_str_equal(cp_column_name(finding->objective), "wall_ms"),
		.wall_ns = median_of(locating->extra_ns[WALL_TIME]),
		.cpu_ns = median_of(locating->extra_ns[CPU_TIME]),
		.sampled_ns = median_of(locating->extra_ns[SAMPLED_TIME]),
	};
	result->sampled_round_count = count;
	result->sampled_config = locating->config;
	result->samples_folder = locating->is_kept ? locating->folder : NULL;
	return g_steal_pointer(&locating);
}

static gboolean relate(const cp_locating *locating, cp_output *output, GError **error)
{
	static const char *const shared[] = {"alpha", "seed", "jobs"};
	const char *const new_inputs[] = {locating->side_folders[CP_SIDE_BAD], NULL};
	g_autoptr(cp_settings) settings = cp_settings_new(cp_relate_job.synopsis.parameters);
	g_autoptr(cp_recording) recording = NULL;

	for (size_t index = 0; index < G_N_ELEMENTS(shared); index++) {
		cp_settings_set(settings, shared[index],
				cp_settings_text(locating->settings, shared[index]), NULL);
	}
	cp_settings_set(settings, "interleaved", "true", NULL);
	cp_settings_add_item(settings, "good", locating->side_folders[CP_SIDE_GOOD]);
	recording = cp_inputs_read(new_inputs, settings, &cp_relate_job, error);
	if (!recording) {
		return FALSE;
	}
	cp_warnings_add_all(cp_output_warnings(output), cp_recording_warnings(recording));
	return cp_relate_job.run(settings, recording, output, error);
}

void cp_locating_relate(const cp_locating *locating, cp_output *output)
{
	g_autoptr(GError) error = NULL;

	if (!relate(locating, output, &error)) {
		warn_of_failure(cp_output_warnings(output), error);
	}
}
