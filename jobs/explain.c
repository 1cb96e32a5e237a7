/* SPDX-License-Identifier: MIT */
#include "jobs/explain.h"

#include "base/error.h"
#include "base/text.h"
#include "jobs/parameters/parameters.h"
#include "jobs/parameters/reading.h"
#include "report/explain.h"
#include "table/quantities.h"

static gboolean read_slow(const char *text, cp_explain_options *options, GError **error)
{
	int64_t duration_ns;

	if (*text == 'p' && cp_parse_number(text + 1, &options->slow_percentile)) {
		return (options->slow_percentile > 0 && options->slow_percentile < 100) ||
		       cp_fail_usage(error,
				     "--slow takes a percentile between p0 and p100, not %s.",
				     text);
	}
	if (cp_parse_duration(text, &duration_ns)) {
		options->slow_duration = (double)duration_ns;
	} else if (!cp_parse_number(text, &options->slow_duration)) {
		options->slow_duration = 0;
	}
	return options->slow_duration > 0 ||
	       cp_fail_usage(
		       error,
		       "--slow takes a percentile such as p95, or a time above 0 such as 5ms, "
		       "not \"%s\".",
		       text);
}

static gboolean read_options(const cp_settings *settings, cp_explain_options *options,
			     GError **error)
{
	const char *const *objectives = cp_settings_list(settings, "minimize");
	const char *slow = cp_settings_text(settings, "slow");

	*options = (cp_explain_options){.objective = objectives[0],
					.success = cp_settings_list(settings, "success"),
					.seed = cp_settings_integer(settings, "seed")};
	if (objectives[0] && objectives[1]) {
		return cp_fail_usage(error,
				     "Slow windows are explained by one objective at a time. "
				     "Give --minimize one name.");
	}
	return !slow || read_slow(slow, options, error);
}

/* A time is read as nanoseconds, and a plain number in the objective's own unit. */
static gboolean check_unit(const char *slow, const cp_explanation *explanation, GError **error)
{
	double number;

	if (!slow || *slow == 'p' ||
	    cp_parse_number(slow, &number) != explanation->is_nanoseconds) {
		return TRUE;
	}
	if (explanation->is_nanoseconds) {
		return cp_fail_usage(error, "--slow %s needs a unit, as in %sms.", slow, slow);
	}
	return cp_fail_usage(error,
			     "The unit of %s is not known. Give --slow a plain number in it.",
			     explanation->objective);
}

static cp_explanation *explain(const cp_settings *settings, const cp_recording *recording,
			       const cp_observer *observer, cp_output *output, GError **error)
{
	g_autoptr(cp_explanation) explanation = NULL;
	g_autoptr(cp_table) converted = cp_table_with_units_read(cp_recording_table(recording));
	cp_explain_options options;

	if (!read_options(settings, &options, error)) {
		return NULL;
	}
	explanation = cp_explain(converted ? converted : cp_recording_table(recording),
				 observer ? cp_ledger_observer_result(observer) : NULL, &options,
				 cp_output_warnings(output), error);
	if (!explanation || !check_unit(cp_settings_text(settings, "slow"), explanation, error)) {
		return NULL;
	}
	return g_steal_pointer(&explanation);
}

gboolean cp_explain_for_rank(const cp_settings *settings, const cp_recording *recording,
			     cp_output *output, GError **error)
{
	g_autoptr(cp_explanation) explanation =
		explain(settings, recording, cp_recording_observer(recording), output, error);

	if (explanation) {
		cp_report_explanation_as_ranking(output, explanation,
						 cp_recording_rules(recording));
	}
	return explanation != NULL;
}

gboolean cp_explain_observed(const cp_settings *settings, const cp_recording *recording,
			     const cp_observer *observer, cp_output *output, GError **error)
{
	g_autoptr(cp_explanation) explanation =
		explain(settings, recording, observer, output, error);

	if (explanation) {
		cp_report_explanation(output, explanation, cp_recording_rules(recording));
	}
	return explanation != NULL;
}

static cp_observer *observe(const cp_settings *settings, GError **error)
{
	cp_explain_options options;
	cp_observer *observer;

	/* A mistake in them is told before a long read. */
	if (!read_options(settings, &options, error)) {
		return NULL;
	}
	observer = cp_ledger_observer_new(cp_settings_list(settings, "symbols"));
	observer->wants_windows_chosen = TRUE;
	return observer;
}

static gboolean run(const cp_settings *settings, const cp_recording *recording, cp_output *output,
		    GError **error)
{
	if (cp_has_option_column(cp_recording_table(recording))) {
		cp_warn(cp_output_warnings(output), "has-options",
			"These windows have options. `causalperf rank` says what changing each would do; "
			"here a setting only counts for the time that it adds to the slow windows.");
	}
	return cp_explain_observed(settings, recording, cp_recording_observer(recording), output,
				   error);
}

const cp_parameter cp_slow_parameters[] = {
	{
		.name = "slow",
		.type = CP_PARAMETER_TEXT,
		.placeholder = "p95|TIME",
		.help = "Which windows are slow, when they are explained: those above a percentile, "
			"or above a time such as 5ms. By default it is found from the durations.",
	},
	{0},
};

static const cp_parameter own_parameters[] = {
	{
		.name = "minimize",
		.type = CP_PARAMETER_LIST,
		.placeholder = "NAME",
		.help = "The column to explain, in place of duration_ns.",
	},
	CP_SUCCESS_PARAMETER,
	CP_FORMAT_PARAMETER("text|json|csv|html", "text"),
	{0},
};

static const cp_parameter *const parameters[] = {
	cp_slow_parameters,
	own_parameters,
	CP_JOB_PARAMETERS,
	NULL,
};

const cp_job cp_explain_job = {
	.synopsis.name = "explain",
	.synopsis.summary = "Say why the slow requests are slow, where nothing was varied",
	.synopsis.operands = "INPUT...",
	.synopsis.description =
		"Finds what delays the slow windows: locks, preemption, the disk, the network, "
		"timers and queues; values in the events' fields; events and functions that cost "
		"time. Says how the mean and the 99th percentile would change without each cause, "
		"with intervals, and which windows to look at.\n"
		"It needs no markers and no flags: it chooses the pair of events, the function or "
		"the thread that best stands for a unit of work, and says which. A user-space trace "
		"will do; the kernel's scheduler events add who made a window wait.",
	.synopsis.parameters = parameters,
	.observe = observe,
	.run = run,
};
