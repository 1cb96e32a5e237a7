/* SPDX-License-Identifier: MIT */
#include <math.h>
#include <stdlib.h>
#include <sys/stat.h>

#include "base/error.h"
#include "base/progress.h"
#include "cli/command.h"
#include "cli/locating.h"
#include "jobs/parameters/comparison.h"
#include "jobs/parameters/parameters.h"
#include "lttng-sessions/interrupt.h"
#include "report/compare.h"
#include "table/csv.h"
#include "table/read.h"

static const cp_parameter own_parameters[] = {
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
	CP_THRESHOLD_PARAMETER,
	CP_ALPHA_PARAMETER,
	{
		.name = "precision",
		.type = CP_PARAMETER_NUMBER,
		.placeholder = "PERCENT",
		.help = "Stop once the interval reaches no further than this to each side, or than "
			"a quarter of the change. By default it is --threshold.",
		.maximum = 1e6,
	},
	{
		.name = "max-time",
		.type = CP_PARAMETER_DURATION,
		.placeholder = "TIME",
		.fallback = "30s",
		.help = "Stop after this long, once each command has run 5 times.",
	},
	{
		.name = "runs",
		.type = CP_PARAMETER_INTEGER,
		.placeholder = "N",
		.fallback = "2000",
		.help = "Stop after this many runs of the two commands together.",
		.minimum = CP_SIDE_COUNT * CP_LEAST_ROUNDS,
		.maximum = 1000000,
	},
	{
		.name = "save",
		.type = CP_PARAMETER_TEXT,
		.placeholder = "FILE",
		.help = "Write the runs to this table, which `regress` reads with --good-where "
			"version=old. Samples go to a new folder beside it.",
	},
	CP_FORMAT_PARAMETER("text|json|html|markdown", "text"),
	{0},
};

typedef struct {
	const cp_settings *settings;
	cp_output *output;
	cp_rounds *rounds;
	cp_table *runs;
	cp_stopping_rule rule;
	cp_version_test test;
	cp_compare_result result;
	cp_progress_line progress;
} comparer;

static void clear_comparer(comparer *self)
{
	cp_rounds_free(self->rounds);
	cp_version_test_clear(&self->test);
	cp_table_free(self->runs);
	cp_output_free(self->output);
}

G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(comparer, clear_comparer)

static cp_stopping_rule read_rule(const cp_settings *settings, const cp_rounds *rounds)
{
	static const char *const wall_time[] = {"wall_ms", NULL};
	const char *const *minimize = cp_settings_list(settings, "minimize");
	const char *const *maximize = cp_settings_list(settings, "maximize");

	return (cp_stopping_rule){
		.roles.minimize = *minimize || *maximize ? minimize : wall_time,
		.roles.maximize = maximize,
		.test.alpha = cp_settings_number(settings, "alpha"),
		.test.threshold_pct = cp_settings_number(settings, "threshold"),
		.precision_pct = cp_settings_number(
			settings,
			cp_settings_is_given(settings, "precision") ? "precision" : "threshold"),
		.most_rounds = cp_settings_integer(settings, "runs") / CP_SIDE_COUNT,
		.time_limit_ns = cp_settings_duration_ns(settings, "max-time"),
		.config_count = cp_rounds_config_count(rounds),
	};
}

static void show_progress(comparer *self)
{
	const int64_t elapsed_ns = self->result.elapsed_ns;
	const size_t done = self->result.round_count;
	const double needed_ns = (double)elapsed_ns / done * CP_LEAST_ROUNDS;
	const double limit_ns = fmin((double)elapsed_ns / done * self->rule.most_rounds,
				     fmax(self->rule.time_limit_ns, needed_ns));

	if (cp_progress_line_is_due(&self->progress)) {
		cp_progress_line_show(&self->progress,
				      "%zu runs of each done, at most about %s left", done,
				      cp_figure_duration(limit_ns - elapsed_ns).text);
	}
}

/* After an interrupt, the whole rounds still give an answer if they are enough. */
static gboolean measure(comparer *self, GError **error)
{
	cp_compare_result *result = &self->result;
	const gint64 start_us = g_get_monotonic_time();

	self->progress = cp_progress_line_start_logged();
	while (result->reason == CP_STOP_NOT_YET) {
		if (result->round_count > 0) {
			show_progress(self);
		}
		if (!cp_rounds_measure(self->rounds, NULL, self->runs, error)) {
			break;
		}
		result->round_count++;
		result->elapsed_ns = 1000 * (g_get_monotonic_time() - start_us);
		result->reason = cp_stopping_check(&self->rule, self->runs, result->elapsed_ns);
	}
	cp_progress_line_erase(&self->progress);
	if (result->reason == CP_STOP_NOT_YET && cp_interrupt_signal() &&
	    result->round_count >= CP_LEAST_ROUNDS) {
		g_clear_error(error);
		result->reason = CP_STOP_INTERRUPTED;
	}
	return result->reason != CP_STOP_NOT_YET;
}

/* The runs of an earlier comparison are of other builds, so they are replaced. Nothing else is. */
static gboolean check_replaceable(const char *path, GError **error)
{
	g_autoptr(cp_table) table = NULL;
	struct stat status;

	if (!path || stat(path, &status) != 0 || !S_ISREG(status.st_mode) || status.st_size == 0) {
		return TRUE;
	}
	table = cp_table_read(path, NULL, NULL);
	return (table && cp_table_lookup(table, "option." CP_VERSION_OPTION) &&
		cp_table_lookup(table, "begin_ns")) ||
	       cp_fail_input(
		       error,
		       "%s is there already, and is not from `compare`. Choose another file for --save.",
		       path);
}

static gboolean save_runs(const comparer *self, GError **error)
{
	const char *path = cp_settings_text(self->settings, "save");
	g_autoptr(GString) csv = g_string_new(NULL);

	if (!path || cp_table_row_count(self->runs) == 0) {
		return TRUE;
	}
	cp_csv_append_table(csv, self->runs);
	return cp_write_file(path, csv->str, csv->len, error);
}

static void report(comparer *self)
{
	g_autoptr(cp_locating) locating = cp_locating_sample(
		self->rounds, self->settings, &self->result, cp_output_warnings(self->output));

	cp_rounds_finish(self->rounds);
	cp_report_compare_begin(self->output, &self->result);
	if (locating) {
		cp_locating_relate(locating, self->output);
	}
	cp_report_compare_end(self->output, &self->result);
}

static gboolean compare(comparer *self, const cp_invocation *invocation, GError **error)
{
	cp_warnings *warnings = cp_output_warnings(self->output);
	gboolean is_measured;

	self->rounds = cp_rounds_new(invocation, warnings, error);
	if (!self->rounds || !check_replaceable(cp_settings_text(self->settings, "save"), error)) {
		return FALSE;
	}
	self->rule = read_rule(self->settings, self->rounds);
	is_measured =
		cp_rounds_start(self->rounds, &self->rule.roles, error) && measure(self, error);
	if (!save_runs(self, is_measured ? error : NULL) || !is_measured ||
	    !cp_rounds_check_old(self->rounds, error) ||
	    !cp_version_test_run(&self->test, &self->rule, self->runs, warnings, error)) {
		return FALSE;
	}
	self->result.regression = self->test.regression;
	report(self);
	return TRUE;
}

static int run(const cp_invocation *invocation, GError **error)
{
	g_auto(comparer) self = {
		.settings = invocation->settings,
		.output = cp_output_for_settings(invocation->settings),
		.runs = cp_table_new(),
		.result = {.commands = (const char *const *)invocation->operands,
			   .rule = &self.rule},
	};

	if (!compare(&self, invocation, error)) {
		g_clear_pointer(&self.rounds, cp_rounds_free);
		cp_print_warnings(cp_output_warnings(self.output));
		return EXIT_FAILURE;
	}
	if (!cp_output_deliver(self.output, error)) {
		return EXIT_FAILURE;
	}
	if (cp_interrupt_signal()) {
		return 128 + cp_interrupt_signal();
	}
	return cp_regression_found(self.test.regression) ? CP_EXIT_FINDING : EXIT_SUCCESS;
}

static const cp_parameter *const parameters[] = {
	own_parameters,
	cp_locating_parameters,
	cp_recipe_parameters,
	cp_space_parameters,
	cp_output_parameters,
	cp_compute_parameters,
	NULL,
};

static const cp_synopsis synopsis = {
	.name = "compare",
	.summary = "Run two commands, and say whether the new one is slower and where",
	.operands = "'OLD CMD' 'NEW CMD'",
	.description =
		"Runs the two commands in turns, in random order, until the change is known well "
		"enough or a limit is reached. The verdict is that of `regress`. After a regression, "
		"sampled runs name the function. For example:\n"
		"causalperf compare 'old/app input.txt' 'new/app input.txt'\n"
		"Each command is one argument, split as a shell would, but no shell runs it. "
		"{version} stands for old or new in the commands, and in the flags that say how they "
		"run. With --vary, both run under each configuration.\n"
		"The command exits with 3 on a regression.",
	.parameters = parameters,
};

const cp_command cp_compare_command = {.synopsis = &synopsis, .main = run};
