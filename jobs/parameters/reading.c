/* SPDX-License-Identifier: MIT */
#include "jobs/parameters/reading.h"

#include <string.h>

#include "base/error.h"
#include "base/text.h"
#include "jobs/parameters/ranges.h"
#include "table/kind.h"

#define MAX_CPU 65535

static void clear_selector(void *data)
{
	cp_selector *selector = data;

	g_free(selector->event);
	g_free(selector->field);
	g_free(selector->header);
}

static GArray *new_selectors(void)
{
	GArray *selectors = g_array_new(FALSE, FALSE, sizeof(cp_selector));

	g_array_set_clear_func(selectors, clear_selector);
	return selectors;
}

void cp_reading_free(cp_reading *reading)
{
	if (reading) {
		g_clear_pointer(&reading->ranges, g_array_unref);
		if (*reading->standby) {
			(*reading->standby)->free(*reading->standby);
		}
		g_free(reading->standby);
		g_ptr_array_unref(reading->rules);
		g_array_unref(reading->cpus);
		g_array_unref(reading->sums);
		g_array_unref(reading->splits);
		g_array_unref(reading->percentiles);
		g_free(reading);
	}
}

static gboolean read_fields(GArray *selectors, const cp_settings *settings, const char *name,
			    GError **error)
{
	for (const char *const *item = cp_settings_list(settings, name); *item; item++) {
		const char *dot = strrchr(*item, '.');
		cp_selector selector = {0};

		if (!dot || dot == *item || !dot[1]) {
			return cp_fail_usage(error,
					     "\"%s\" takes EVENT.FIELD, such as "
					     "syscall_exit_read.ret, not \"%s\".",
					     name, *item);
		}
		selector.event = g_strndup(*item, dot - *item);
		selector.field = g_strdup(dot + 1);
		g_array_append_val(selectors, selector);
	}
	return TRUE;
}

/* A final dot says that there is no field, for an event with dots in its name. */
static gboolean read_percentile(GArray *selectors, const char *item, GError **error)
{
	const char *colon = strrchr(item, ':');
	const char *percent = colon ? colon + 1 + (colon[1] == 'p') : "";
	cp_selector selector = {0};
	g_autofree char *name = NULL;
	char *dot;

	if (colon == item || !cp_parse_number(percent, &selector.percent) || selector.percent < 0 ||
	    selector.percent > 100) {
		return cp_fail_usage(error,
				     "\"percentile\" takes an event, a colon and a number from 0 "
				     "to 100, such as syscall_entry_read:99, not \"%s\".",
				     item);
	}
	selector.event = g_strndup(item, colon - item);
	dot = strrchr(selector.event, '.');
	if (dot) {
		*dot = '\0';
		selector.field = dot[1] ? g_strdup(dot + 1) : NULL;
	}
	name = selector.field
		       ? g_strdup_printf("%s.%s.p%s", selector.event, selector.field, percent)
		       : g_strdup_printf("%s.p%s_ns", selector.event, percent);
	selector.header = cp_header_new(CP_KIND_METRIC, name);
	g_array_append_val(selectors, selector);
	return TRUE;
}

static gboolean read_measures(cp_reading *reading, const cp_settings *settings, GError **error)
{
	for (const char *const *item = cp_settings_list(settings, "percentile"); *item; item++) {
		if (!read_percentile(reading->percentiles, *item, error)) {
			return FALSE;
		}
	}
	return read_fields(reading->sums, settings, "sum", error) &&
	       read_fields(reading->splits, settings, "split", error);
}

static gboolean read_cpus(GArray *cpus, const char *const *items, GError **error)
{
	for (; *items; items++) {
		g_auto(GStrv) ends = g_strsplit(*items, "-", 2);
		gint64 first;
		gint64 last;

		if (!ends[0] || !g_ascii_string_to_signed(ends[0], 10, 0, MAX_CPU, &first, NULL) ||
		    !g_ascii_string_to_signed(ends[ends[1] != NULL], 10, first, MAX_CPU, &last,
					      NULL)) {
			return cp_fail_usage(error,
					     "\"cpu\" takes numbers and ranges, such as 0,2-3, "
					     "not \"%s\".",
					     *items);
		}
		for (int64_t cpu = first; cpu <= last; cpu++) {
			g_array_append_val(cpus, cpu);
		}
	}
	return TRUE;
}

static gboolean read_moment(cp_moment *moment, const cp_settings *settings, const char *name,
			    GError **error)
{
	const char *text = cp_settings_text(settings, name);

	*moment = (cp_moment){.ns = CP_NO_TIME};
	return !text || cp_parse_moment(text, moment) ||
	       cp_fail_usage(error,
			     "\"%s\" takes a time after the first event, such as 2s, or "
			     "seconds.nanoseconds on the trace's clock, not \"%s\".",
			     name, text);
}

static gboolean read_warm_up(cp_reading *reading, const char *text, GError **error)
{
	return !text || cp_parse_duration(text, &reading->warm_up_ns) ||
	       g_ascii_string_to_unsigned(text, 10, 0, G_MAXUINT64, &reading->warm_up_windows,
					  NULL) ||
	       cp_fail_usage(error,
			     "\"warm-up\" takes a number of windows or a time such as 2s, not "
			     "\"%s\".",
			     text);
}

/* Whole inputs and slices go with any of the last three, which then make no rows. */
static gboolean check_cutters(const cp_reading *reading, const cp_settings *settings,
			      GError **error)
{
	static const char *const cutters[] = {"windows", "begin-event", "span", "activations"};
	static const char *const need_events[] = {"end-event", "match-by", "capture"};
	const char *given = NULL;

	if (reading->idle_call && !reading->activations) {
		return cp_fail_usage(error, "--idle-in needs --activations.");
	}
	for (size_t index = 0; index < G_N_ELEMENTS(need_events); index++) {
		if (cp_settings_is_given(settings, need_events[index]) && !reading->begin_event &&
		    (index == 0 || !reading->span)) {
			return cp_fail_usage(error, "--%s needs --begin-event.",
					     need_events[index]);
		}
	}
	for (size_t index = 0; index < G_N_ELEMENTS(cutters); index++) {
		if (!cp_settings_is_given(settings, cutters[index])) {
			continue;
		}
		if (given || (index == 0 && reading->per_trace)) {
			return cp_fail_usage(error,
					     "--%s and --%s both say what a window is. Keep one.",
					     given ? given : cutters[index],
					     given ? cutters[index] : "per-trace");
		}
		given = cutters[index];
	}
	return TRUE;
}

static gboolean check_combination(const cp_reading *reading, const cp_settings *settings,
				  GError **error)
{
	const gboolean has_ranges = cp_settings_is_given(settings, "windows");
	const gboolean is_whole = reading->per_trace && reading->slice_ns == 0;

	if (!check_cutters(reading, settings, error)) {
		return FALSE;
	}
	if (cp_settings_is_given(settings, "slice") && reading->slice_ns == 0) {
		return cp_fail_usage(error, "--slice must be longer than 0.");
	}
	if (reading->scope != CP_SCOPE_ALL && (has_ranges || cp_reading_is_sliced(reading))) {
		return cp_fail_usage(error,
				     "--scope needs windows that a thread begins. Use --process "
				     "with --per-trace, --slice and --windows.");
	}
	if (is_whole && reading->warm_up_windows > 0) {
		return cp_fail_usage(error, "With --per-trace an input is one window, so --warm-up "
					    "takes a time, such as 2s.");
	}
	return TRUE;
}

static cp_window_rule *given_rule(const cp_reading *reading)
{
	if (reading->ranges || cp_reading_is_sliced(reading)) {
		return cp_window_rule_new(CP_WINDOWS_BY_TIMES, g_strdup("timed"),
					  g_strdup("a stretch of time"));
	}
	if (reading->begin_event) {
		return cp_window_rule_of_events(reading->begin_event, reading->end_event,
						reading->match_by);
	}
	if (reading->span) {
		return cp_window_rule_of_span(reading->span);
	}
	return reading->activations
		       ? cp_window_rule_of_activations(reading->activations, reading->idle_call)
		       : cp_window_rule_of_markers();
}

void cp_reading_take_whole_inputs(cp_reading *reading)
{
	reading->per_trace = TRUE;
	reading->names_traces = TRUE;
	g_ptr_array_set_size(reading->rules, 0);
	g_ptr_array_add(reading->rules, given_rule(reading));
}

cp_reading *cp_reading_from_settings(const cp_settings *settings, cp_warnings *warnings,
				     GError **error)
{
	g_autoptr(cp_reading) reading = g_new0(cp_reading, 1);
	const char *end_event = cp_settings_text(settings, "end-event");
	const unsigned jobs = cp_settings_declares(settings, "jobs")
				      ? (unsigned)cp_settings_integer(settings, "jobs")
				      : 1;

	*reading = (cp_reading){
		.per_trace = cp_settings_flag(settings, "per-trace"),
		.slice_ns = cp_settings_duration_ns(settings, "slice"),
		.begin_event = cp_settings_text(settings, "begin-event"),
		.end_event = end_event ? end_event : cp_settings_text(settings, "begin-event"),
		.match_by = cp_settings_text(settings, "match-by"),
		.captures = cp_settings_list(settings, "capture"),
		.span = cp_settings_text(settings, "span"),
		.seeks_key = cp_settings_is_given(settings, "span") &&
			     !cp_settings_is_given(settings, "match-by"),
		.activations = cp_settings_text(settings, "activations"),
		.idle_call = cp_settings_text(settings, "idle-in"),
		.config_event = cp_settings_text(settings, "config-event"),
		.symbol_paths = cp_settings_list(settings, "symbols"),
		.standby = g_new0(cp_observer *, 1),
		.scope = (cp_scope)cp_settings_choice(settings, "scope"),
		.rules = g_ptr_array_new_with_free_func((GDestroyNotify)cp_window_rule_free),
		.events = cp_settings_list(settings, "events"),
		.excluded_events = cp_settings_list(settings, "exclude-events"),
		.processes = cp_settings_list(settings, "process"),
		.cpus = g_array_new(FALSE, FALSE, sizeof(int64_t)),
		.sums = new_selectors(),
		.splits = new_selectors(),
		.percentiles = new_selectors(),
		.rate = cp_settings_text(settings, "rate"),
		.partial = cp_settings_flag(settings, "partial"),
		.reader = (cp_reader_choice)cp_settings_choice(settings, "reader"),
		.thread_count = jobs > 0 ? jobs : g_get_num_processors(),
	};
	reading->names_traces = reading->per_trace;
	if (!read_measures(reading, settings, error) ||
	    !read_cpus(reading->cpus, cp_settings_list(settings, "cpu"), error) ||
	    !read_moment(&reading->from, settings, "from", error) ||
	    !read_moment(&reading->to, settings, "to", error) ||
	    !read_warm_up(reading, cp_settings_text(settings, "warm-up"), error) ||
	    !check_combination(reading, settings, error)) {
		return NULL;
	}
	if (cp_settings_is_given(settings, "windows")) {
		reading->ranges = cp_ranges_read(settings, warnings, error);
		if (!reading->ranges) {
			return NULL;
		}
	}
	g_ptr_array_add(reading->rules, given_rule(reading));
	return g_steal_pointer(&reading);
}
