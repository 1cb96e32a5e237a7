/* SPDX-License-Identifier: MIT */
#include "lttng-sessions/runner.h"

#include <malloc.h>
#include <math.h>
#include <stdio.h>

#include "base/error.h"
#include "base/text.h"
#include "lttng-sessions/child.h"
#include "lttng-sessions/counters.h"
#include "lttng-sessions/energy.h"
#include "lttng-sessions/interrupt.h"
#include "lttng-sessions/printed.h"
#include "lttng-sessions/reading.h"
#include "lttng-sessions/session.h"
#include "lttng-sessions/stage.h"
#include "lttng-sessions/template.h"

struct cp_runner {
	const cp_recipe *recipe;
	cp_warnings *warnings;
	cp_printed *printed;
	cp_counters *counters;
	cp_chores *chores;
	cp_stage *stage;
	/* The configuration that is running, as text. */
	char *settings;
	char *last_failure;
	size_t server_warm_up_count;
	size_t warm_ups_done;
	/* The first window under the present start (stage.h), or 0. */
	uint64_t server_start;
	/* Each of these is NULL where it is not used. */
	cp_system *system;
	cp_energy *energy;
	cp_session *session;
	cp_server *server;
	char *helpers;
	cp_sampling sampling;
};

void cp_runner_free(cp_runner *runner)
{
	if (runner) {
		cp_stage_free(runner->stage);
		cp_server_free(runner->server);
		cp_chores_free(runner->chores);
		cp_system_free(runner->system);
		cp_session_free(runner->session);
		cp_run_signals_release();
		cp_counters_free(runner->counters);
		cp_energy_free(runner->energy);
		cp_printed_free(runner->printed);
		g_free(runner->helpers);
		g_free(runner->settings);
		g_free(runner->last_failure);
		g_free(runner);
	}
}

static gboolean open_system(cp_runner *runner, GError **error)
{
	if (!cp_recipe_changes_system(runner->recipe)) {
		return cp_system_recover(runner->recipe->system_root, runner->warnings, error);
	}
	runner->system = cp_system_open(runner->recipe->system_root, runner->warnings, error);
	return runner->system != NULL;
}

static gboolean open_session(cp_runner *runner, const cp_tracing *tracing, GError **error)
{
	g_autofree char *roles = cp_config_to_text(tracing->roles);

	if (!tracing->session && !tracing->folder) {
		return TRUE;
	}
	runner->session = tracing->session
				  ? cp_session_join(tracing->session, error)
				  : cp_session_create(tracing->folder, tracing->profile,
						      runner->recipe->server != NULL, error);
	if (!runner->session) {
		return FALSE;
	}
	runner->helpers = cp_profile_helpers(tracing->profile);
	cp_session_markers(runner->session)->describe(roles);
	return TRUE;
}

static void count_kernel_events(cp_runner *runner, const cp_profile *profile)
{
	g_autoptr(GStrvBuilder) builder = g_strv_builder_new();
	g_auto(GStrv) missed = NULL;
	g_autofree char *names = NULL;

	for (size_t index = 0; index < cp_profile_count(profile); index++) {
		const cp_rule *rule = cp_profile_rule(profile, index);

		if (rule->kind != CP_RULE_USER &&
		    !cp_counters_add_tracepoints(runner->counters, rule)) {
			g_strv_builder_add(builder, rule->name);
		}
	}
	missed = g_strv_builder_end(builder);
	names = cp_join_some((const char *const *)missed, 5);
	if (missed[0]) {
		cp_warn(runner->warnings, "kernel-events-unavailable",
			"These kernel events are not recorded: %s. %s", names,
			cp_counters_tracepoint_count(runner->counters) > 0
				? "This kernel lacks them, or too many are open."
				: "They need LTTng's kernel modules, or root (or CAP_PERFMON) and a "
				  "readable /sys/kernel/tracing.");
	}
}

cp_runner *cp_runner_new(const cp_recipe *recipe, const cp_tracing *tracing, cp_warnings *warnings,
			 GError **error)
{
	g_autoptr(cp_runner) runner = g_new0(cp_runner, 1);

	cp_run_signals_catch();
	runner->recipe = recipe;
	runner->warnings = warnings;
	runner->printed = cp_printed_new(recipe->metric_patterns, warnings, error);
	if (!runner->printed || !open_system(runner, error) ||
	    !open_session(runner, tracing, error)) {
		return NULL;
	}
	runner->energy = cp_energy_open(recipe->system_root);
	if (recipe->server) {
		runner->server =
			cp_server_new(cp_runner_traces_kernel(runner) ? NULL : tracing->profile,
				      recipe->shows_output, warnings);
	}
	runner->chores = cp_chores_new(recipe, warnings);
	runner->stage = cp_stage_new(recipe, runner->chores, runner->server, warnings);
	/* A daemon started after this would inherit the counters. */
	runner->counters = cp_counters_new();
	if (!cp_runner_traces_kernel(runner)) {
		count_kernel_events(runner, tracing->profile);
	}
	/* A program's peak memory starts from what this process holds when it forks. */
	malloc_trim(0);
	return g_steal_pointer(&runner);
}

static void take_output(int stream, const char *bytes, size_t length, void *data)
{
	cp_runner *runner = data;

	cp_printed_feed(runner->printed, stream, bytes, length);
	if (runner->recipe->shows_output) {
		fwrite(bytes, 1, length, stderr);
	}
}

static void sample_energy(void *data)
{
	cp_energy_sample(((cp_runner *)data)->energy);
}

static void hush_server(gboolean is_hushed, void *data)
{
	cp_server_pause_watching(((cp_runner *)data)->server, is_hushed);
}

static void note_failure(cp_runner *runner, cp_table *reading, cp_setback setback)
{
	GString *text = g_string_new(NULL);

	if (*runner->settings) {
		g_string_printf(text, "With %s ", runner->settings);
	}
	g_string_append_printf(text, "%s %s", setback.subject, setback.ending);
	if (*setback.last_words) {
		g_string_append_printf(text, ", saying \"%s\"", setback.last_words);
	}
	g_string_append_c(text, '.');
	text->str[0] = g_ascii_toupper(text->str[0]);
	g_free(runner->last_failure);
	runner->last_failure = g_string_free(text, FALSE);
	cp_reading_set(reading, CP_KIND_PLAIN, "status", setback.status);
}

static void warn_of_strays(const cp_runner *runner, GStrvBuilder *builder)
{
	g_auto(GStrv) strays = g_strv_builder_end(builder);
	g_autofree char *names = cp_join_some((const char *const *)strays, 4);

	if (strays[0] && !cp_warnings_have(runner->warnings, "processes-left")) {
		cp_warn(runner->warnings, "processes-left",
			"The program left processes running in the background: %s. They are killed after "
			"each run, and are not measured. Start what should outlive a run with --server.",
			names);
	}
}

static cp_table *measure(cp_runner *runner, const cp_child *child, GError **error)
{
	g_autofree char *tail = NULL;
	cp_table *reading = cp_child_run(child, error);
	cp_setback setback;

	if (!reading) {
		return NULL;
	}
	if (runner->energy) {
		cp_reading_set(reading, CP_KIND_METRIC, "energy_j", cp_energy_take(runner->energy));
	}
	cp_counters_stop(runner->counters, reading);
	if (runner->server) {
		cp_server_end_run(runner->server, reading);
	}
	tail = cp_printed_finish(runner->printed, reading);
	warn_of_strays(runner, child->strays);
	setback = cp_stage_check(runner->stage);
	if (setback.status != 0) {
		note_failure(runner, reading, setback);
	} else if (cp_reading_get(reading, "status") != 0) {
		const int status = (int)cp_reading_get(reading, "status");
		g_autofree char *ending = cp_child_describe_ending(child, status);

		note_failure(runner, reading, (cp_setback){status, "the program", ending, tail});
	}
	return reading;
}

static void end_window(const cp_markers *markers, uint64_t window, const cp_table *reading)
{
	for (size_t index = 0; index < cp_table_column_count(reading); index++) {
		const cp_column *column = cp_table_column(reading, index);
		const double value = cp_column_numbers(column)[0];

		if (isnan(value)) {
			continue;
		}
		if (cp_column_get_kind(column) == CP_KIND_METRIC) {
			markers->metric(window, cp_column_name(column), value);
		} else if (cp_column_get_kind(column) == CP_KIND_COUNTER) {
			markers->counter(window, cp_column_name(column), value);
		} else if (g_str_equal(cp_column_header(column), CP_SERVER_START_HEADER)) {
			markers->metric(window, CP_SERVER_START_HEADER, value);
		}
	}
	markers->end(window, (int32_t)cp_reading_get(reading, "status"));
}

static gboolean keep_samples(const cp_runner *runner, const cp_table *reading, uint64_t window,
			     GError **error)
{
	const cp_sampling *sampling = &runner->sampling;

	if (sampling->sampler) {
		cp_sampler_detach(sampling->sampler);
	}
	if (window == CP_WARM_UP) {
		return TRUE;
	}
	return (!sampling->sampler ||
		cp_sampler_write(sampling->sampler, sampling->path,
				 cp_reading_get(reading, "metric.cpu_ms"), error)) &&
	       (!sampling->server_sampler ||
		cp_sampler_write(sampling->server_sampler, sampling->server_path,
				 cp_reading_get(reading, "metric." CP_SERVER_PREFIX "cpu_ms"),
				 error));
}

static void begin_measuring(const cp_runner *runner)
{
	if (runner->server) {
		cp_server_begin_run(runner->server);
	}
	if (runner->sampling.server_sampler) {
		cp_sampler_begin(runner->sampling.server_sampler);
	}
	cp_counters_start(runner->counters);
	if (runner->energy) {
		cp_energy_take(runner->energy);
	}
}

/* NULL for a run that is not traced. */
static const cp_markers *markers_for(const cp_runner *runner, uint64_t window)
{
	return runner->session && window != CP_WARM_UP ? cp_session_markers(runner->session) : NULL;
}

static cp_table *run_program(cp_runner *runner, const cp_config *config, uint64_t window,
			     GError **error)
{
	const cp_recipe *recipe = runner->recipe;
	const cp_markers *markers = markers_for(runner, window);
	g_auto(GStrv) words = cp_template_expand_words(recipe->program, config);
	cp_sampler *sampler = runner->sampling.sampler;
	g_auto(GStrv) environment =
		cp_sampler_environ(sampler, cp_recipe_environment(recipe, config, runner->helpers));
	g_autofree char *input = cp_template_expand(recipe->input, config);
	g_autoptr(cp_table) reading = NULL;
	g_autoptr(GStrvBuilder) strays = g_strv_builder_new();
	cp_child child = {
		.words = (const char *const *)words,
		.environment = (const char *const *)environment,
		.input = input,
		.time_limit_ns = recipe->time_limit_ns,
		.sampler = sampler,
		.on_output = take_output,
		.on_tick = runner->energy ? sample_energy : NULL,
		.on_hush = runner->server ? hush_server : NULL,
		.data = runner,
		.strays = strays,
	};

	if (!cp_recipe_scheduling(recipe, config, &child.scheduling, error)) {
		return NULL;
	}
	begin_measuring(runner);
	if (markers) {
		markers->begin(window, runner->settings);
	}
	reading = measure(runner, &child, error);
	/* The window stays open, since an end would blame the settings for the interruption. */
	if (!reading || cp_interrupt_signal() ||
	    (markers && !cp_session_check(runner->session, error))) {
		return NULL;
	}
	if (cp_stage_is_held(recipe, config) && window != CP_WARM_UP) {
		runner->server_start = runner->server_start ? runner->server_start : window;
		cp_reading_set(reading, CP_KIND_PLAIN, CP_SERVER_START_HEADER,
			       (double)runner->server_start);
	}
	if (markers) {
		end_window(markers, window, reading);
	}
	return keep_samples(runner, reading, window, error) ? g_steal_pointer(&reading) : NULL;
}

static cp_table *label_reading(const cp_table *reading, const cp_config *config, uint64_t window)
{
	cp_table *row = cp_reading_new();

	cp_reading_set(row, CP_KIND_PLAIN, "window", (double)window);
	cp_reading_set(row, CP_KIND_PLAIN, "status", 0);
	for (size_t index = 0; index < cp_config_count(config); index++) {
		const char *name = cp_config_name(config, index);
		g_autofree char *header = cp_header_for_setting(name);

		cp_column_set_text(cp_table_ensure_column(row, header, CP_COLUMN_TEXT), 0,
				   cp_config_value(config, index));
	}
	cp_reading_copy(row, reading);
	return row;
}

/* The failed run of a configuration that does not build, or whose server does not start. */
static cp_table *skip_program(cp_runner *runner, uint64_t window, cp_setback setback)
{
	const cp_markers *markers = markers_for(runner, window);
	cp_table *reading = cp_reading_new();

	note_failure(runner, reading, setback);
	if (markers) {
		markers->begin(window, runner->settings);
		end_window(markers, window, reading);
	}
	return reading;
}

static cp_table *run_with_lines(cp_runner *runner, const cp_config *config, uint64_t window,
				GError **error)
{
	cp_table *reading = cp_chores_prepare(runner->chores, config, error)
				    ? run_program(runner, config, window, error)
				    : NULL;
	g_autoptr(GError) cause = NULL;

	runner->warm_ups_done += window == CP_WARM_UP;
	/* The run is whole and in the trace, so this cannot undo it. */
	if (!cp_chores_clean_up(runner->chores, config, &cause) && reading &&
	    !cp_warnings_have(runner->warnings, "clean-up-failed")) {
		cp_warn(runner->warnings, "clean-up-failed", "%s", cause->message);
	}
	return reading;
}

static cp_table *run_on_stage(cp_runner *runner, const cp_config *config, uint64_t window,
			      GError **error)
{
	cp_sampler *sampler = runner->sampling.server_sampler;
	g_auto(GStrv) environment = cp_session_mark_server(
		runner->session,
		cp_sampler_environ(sampler,
				   cp_recipe_environment(runner->recipe, config, runner->helpers)));
	const cp_server_command launch = {.environment = (const char *const *)environment,
					  .sampler = sampler};
	const size_t start_count = cp_stage_start_count(runner->stage);
	size_t warm_up_count = 0;
	cp_setback setback;

	if (!cp_stage_set(runner->stage, config, &launch, &setback, error) ||
	    cp_interrupt_signal()) {
		return NULL;
	}
	if (cp_stage_start_count(runner->stage) > start_count) {
		runner->server_start = 0;
		warm_up_count =
			window == CP_WARM_UP || !runner->server ? 0 : runner->server_warm_up_count;
	}
	for (; setback.status == 0 && warm_up_count > 0; warm_up_count--) {
		g_autoptr(cp_table) reading = run_with_lines(runner, config, CP_WARM_UP, error);

		if (!reading) {
			return NULL;
		}
		setback = cp_stage_check(runner->stage);
	}
	return setback.status == 0 ? run_with_lines(runner, config, window, error)
				   : skip_program(runner, window, setback);
}

cp_table *cp_runner_run(cp_runner *runner, const cp_config *config, uint64_t window, GError **error)
{
	g_autoptr(cp_config) typed = cp_recipe_unescape(runner->recipe, config);
	g_autoptr(cp_table) reading = NULL;
	g_autoptr(GError) cause = NULL;

	g_free(runner->settings);
	runner->settings = cp_config_to_text(config);
	if (!cp_interrupt_signal() &&
	    (!runner->system ||
	     cp_recipe_set_system(runner->recipe, typed, runner->system, &cause))) {
		reading = run_on_stage(runner, typed, window, &cause);
	}
	if (runner->system && !cp_system_restore(runner->system, error)) {
		return NULL;
	}
	if (reading) {
		return label_reading(reading, config, window);
	}
	if (cp_interrupt_signal()) {
		cp_fail_input(error, "Stopped by a signal (%s).",
			      g_strsignal(cp_interrupt_signal()));
	} else {
		g_propagate_error(error, g_steal_pointer(&cause));
	}
	return NULL;
}

void cp_runner_sample(cp_runner *runner, cp_sampling sampling)
{
	if (sampling.server_sampler != runner->sampling.server_sampler) {
		cp_runner_stop_server(runner);
	}
	runner->sampling = sampling;
}

void cp_runner_warm_servers(cp_runner *runner, size_t run_count)
{
	runner->server_warm_up_count = run_count;
}

size_t cp_runner_warm_ups_done(const cp_runner *runner)
{
	return runner->warm_ups_done;
}

void cp_runner_stop_server(cp_runner *runner)
{
	cp_stage_stop_server(runner->stage);
}

const char *cp_runner_last_failure(const cp_runner *runner)
{
	return runner->last_failure;
}

gboolean cp_runner_traces_kernel(const cp_runner *runner)
{
	return runner->session && cp_session_traces_kernel(runner->session);
}

char *cp_runner_describe_sources(const cp_runner *runner)
{
	const size_t tracepoints = cp_counters_tracepoint_count(runner->counters);
	GString *text = g_string_new("Events: ");

	if (runner->session) {
		g_string_append(text, "LTTng-UST, ");
	}
	if (cp_runner_traces_kernel(runner)) {
		g_string_append(text, "LTTng's kernel tracer, ");
	}
	if (tracepoints > 0) {
		g_string_append_printf(text, "counts of %zu kernel tracepoint%s, ", tracepoints,
				       cp_plural(tracepoints));
	}
	if (cp_counters_hardware_count(runner->counters) > 0) {
		g_string_append(text, "the processor's counters, ");
	}
	g_string_append_printf(text, "the kernel's usage counts (getrusage). Energy: %s.",
			       runner->energy
				       ? cp_energy_source(runner->energy)
				       : cp_energy_explain_absence(runner->recipe->system_root));
	return g_string_free(text, FALSE);
}

void cp_runner_list_silent(const cp_runner *runner, GStrvBuilder *names)
{
	g_autoptr(GStrvBuilder) builder = g_strv_builder_new();
	g_auto(GStrv) of_program = NULL;
	g_auto(GStrv) of_server = NULL;

	cp_counters_list_silent(runner->counters, builder);
	of_program = g_strv_builder_end(builder);
	if (runner->server) {
		cp_server_list_silent(runner->server, builder);
	}
	of_server = g_strv_builder_end(builder);
	for (char **name = of_program; *name; name++) {
		if (!runner->server || g_strv_contains((const char *const *)of_server, *name)) {
			g_strv_builder_add(names, *name);
		}
	}
}
