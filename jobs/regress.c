/* SPDX-License-Identifier: MIT */
#include "report/regress.h"
#include "base/error.h"
#include "jobs/parameters/comparison.h"
#include "jobs/parameters/parameters.h"
#include "jobs/parameters/reading.h"
#include "sink/calls/observer.h"
#include "table/csv.h"

extern const cp_job cp_regress_job;

static cp_observer *observe(const cp_settings *settings, G_GNUC_UNUSED GError **error)
{
	return cp_call_observer_new(&(cp_call_options){
		.symbol_paths = cp_settings_list(settings, "symbols"),
		.adds_columns = !cp_settings_flag(settings, "functions"),
	});
}

/* The windows are stored, not a fitted model, so that a later release can fit a better one. */
static gboolean save_baseline(const cp_selection *good, const char *path, GError **error)
{
	g_autoptr(cp_table) table = cp_selection_table(good, error);
	g_autoptr(GString) text = g_string_new(NULL);

	if (!table) {
		return FALSE;
	}
	if (cp_table_row_count(table) < CP_SHIFT_MIN_WINDOWS) {
		return cp_fail_input(
			error,
			"A baseline needs at least %d windows, and there are %zu. Record "
			"more; 20 or more is better.",
			CP_SHIFT_MIN_WINDOWS, cp_table_row_count(table));
	}
	cp_csv_append_table(text, table);
	return cp_write_file(path, text->str, text->len, error);
}

static gboolean compare(const cp_comparison *comparison, const cp_settings *settings,
			cp_output *output, GError **error)
{
	const cp_roles roles = cp_settings_roles(settings);
	const cp_regress_settings limits = {
		.alpha = cp_settings_number(settings, "alpha"),
		.threshold_pct = cp_settings_number(settings, "threshold"),
		.work = cp_settings_list(settings, "work"),
	};
	cp_warnings *warnings = cp_output_warnings(output);
	g_autoptr(cp_sides) sides =
		cp_comparison_sides(comparison, settings, &roles, warnings, error);
	g_autoptr(cp_regression) regression =
		sides ? cp_regression_test(sides, &limits, warnings, error) : NULL;

	if (!regression) {
		return FALSE;
	}
	if (cp_regression_found(regression)) {
		cp_output_set_finding(output);
	}
	cp_report_regression(output, regression);
	return TRUE;
}

static gboolean run(const cp_settings *settings, const cp_recording *recording, cp_output *output,
		    GError **error)
{
	const char *baseline = cp_settings_text(settings, "save-baseline");
	g_autoptr(cp_comparison) comparison = cp_comparison_read(
		&cp_regress_job, settings, recording, cp_output_warnings(output), error);

	if (!comparison) {
		return FALSE;
	}
	return baseline ? save_baseline(&comparison->selections[CP_SIDE_GOOD], baseline, error)
			: cp_comparison_check_traced_alike(comparison, error) &&
				  compare(comparison, settings, output, error);
}

static const cp_parameter own_parameters[] = {
	CP_THRESHOLD_PARAMETER,
	{
		.name = "work",
		.type = CP_PARAMETER_LIST,
		.placeholder = "NAME,...",
		.help = "Counts or sums that measure the size of the input, such as the calls of "
			"parse_row. They are adjusted for, like fixed variables.",
	},
	{
		.name = "save-baseline",
		.type = CP_PARAMETER_TEXT,
		.placeholder = "FILE",
		.help = "Store the good windows in this file, and compare nothing. Give it as --good "
			"later.",
	},
	CP_FORMAT_PARAMETER("text|json|csv|html|markdown", "text"),
	{0},
};

static const cp_parameter *const parameters[] = {
	cp_comparison_parameters, own_parameters, cp_role_parameters, CP_JOB_PARAMETERS, NULL,
};

const cp_job cp_regress_job = {
	.synopsis.name = "regress",
	.synopsis.summary = "Say whether new runs are slower, and fail a build if so",
	.synopsis.operands = "[INPUT...]",
	.synopsis.description =
		"Fits a model to the good windows and tests the bad ones against it, so that a larger "
		"input or another mix of settings is not taken for a regression. Gives the size of "
		"the change with an interval, and the events and functions that moved. A suite is "
		"compared benchmark by benchmark: name its columns with --fixed.\n"
		"The command exits with 3 on a regression.",
	.synopsis.parameters = parameters,
	.observe = observe,
	.run = run,
};
