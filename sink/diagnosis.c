/* SPDX-License-Identifier: MIT */
#include "sink/diagnosis.h"

#include <string.h>

#include "base/advice.h"
#include "base/error.h"
#include "base/text.h"
#include "sink/calls/columns.h"
#include "sink/stems.h"

#define NAMES_SHOWN 5
#define WAYS_TO_CUT                                                                                  \
	"say what a window is with --per-trace, --slice 100ms, --begin-event EVENT and --end-event " \
	"EVENT, --span NAME, --activations THREAD, or --windows FILE.csv"

typedef struct {
	cp_tally tally;
	const char *code;
	/* The message is `before`, the count, `noun` with an s if need be, and `after`. */
	const char *before;
	const char *noun;
	const char *after;
} tally_warning;

static const tally_warning tally_warnings[] = {
	{CP_TALLY_UNFINISHED, "unfinished-windows", "Left out", "window",
	 " that began but did not end."},
	{CP_TALLY_UNMATCHED, "unmatched-markers", "Ignored", "end or metric marker",
	 " that belonged to no open window, or could belong to several. Windows that are open at "
	 "once need different ids, or --match-by."},
	{CP_TALLY_OVERLAPPING, "overlapping-windows", "Found", "window",
	 " overlapping an earlier one, so the same events count in both. --scope process or --scope "
	 "thread keeps them apart."},
	{CP_TALLY_LOST_EVENTS, "events-discarded", "The tracer lost at least", "event",
	 ". The column lost_events shows which windows may lack some."},
	{CP_TALLY_DOUBTFUL_PAIRS, "doubtful-pairs", "Events were lost during", "window",
	 " without an id. If an end and the next begin were among them, two windows became one. "
	 "Give markers an id, or use --match-by FIELD."},
	{CP_TALLY_OWNERLESS_EVENTS, "unknown-owner", "Did not count", "event",
	 " whose process, thread or CPU the trace does not name. Record with `lttng add-context` and "
	 "the types vpid, vtid and procname."},
	{CP_TALLY_RANGES_CUT, "windows-beyond-trace", "The trace's events span less than half of",
	 "window", ". If it was not recording for the rest, their counts are too low."},
	{CP_TALLY_SHORT_SLICES, "short-slice", "Left out", "last slice",
	 ", shorter than the others."},
	{CP_TALLY_UNCONFIGURED, "unconfigured-windows", "The --config-event gave no options to",
	 "window",
	 ", since none came earlier in the same process, or another came during a slice."},
	{CP_TALLY_AMBIGUOUS_RUNS, "ambiguous-runs", "Gave no options to", "window",
	 " that began while several marked runs of other processes were open. Record one run at a "
	 "time."},
};

static void warn_of_tallies(cp_readout *readout, const cp_reading *reading)
{
	const size_t bad_count = readout->tallies[CP_TALLY_BAD_MARKERS];
	const size_t met_count = readout->tallies[CP_TALLY_RANGES_MET];

	for (size_t index = 0; index < G_N_ELEMENTS(tally_warnings); index++) {
		const tally_warning *warning = &tally_warnings[index];
		const size_t count = readout->tallies[warning->tally];

		if (count > 0) {
			cp_warn(readout->warnings, warning->code, "%s %zu %s%s%s",
				cp_advice(warning->before), count, warning->noun, cp_plural(count),
				cp_advice(warning->after));
		}
	}
	if (bad_count > 0) {
		cp_warn(readout->warnings, "bad-markers", "Ignored %zu malformed marker%s. %s",
			bad_count, cp_plural(bad_count),
			cp_config_lookup(readout->notes, "bad-marker"));
	}
	if (reading->ranges && met_count > 0 && met_count < reading->ranges->len) {
		cp_warn(readout->warnings, "windows-outside-trace",
			"Left out %zu of the %u listed windows, which lie outside the trace.",
			reading->ranges->len - met_count, reading->ranges->len);
	}
}

static size_t count_of(const cp_readout *readout, const char *name)
{
	return GPOINTER_TO_SIZE(g_hash_table_lookup(readout->events, name));
}

static int compare_by_count(const void *left_name, const void *right_name, void *readout)
{
	const char *left = *(const char *const *)left_name;
	const char *right = *(const char *const *)right_name;

	if (count_of(readout, left) != count_of(readout, right)) {
		return count_of(readout, left) > count_of(readout, right) ? -1 : 1;
	}
	return strcmp(left, right);
}

/* The declared events, commonest first, then NULL. */
static const char **list_events(const cp_readout *readout)
{
	guint count;
	const char **names = (const char **)g_hash_table_get_keys_as_array(readout->events, &count);

	g_qsort_with_data(names, (int)count, sizeof(*names), compare_by_count, (void *)readout);
	return names;
}

/* `is_whole` says whether the counts are of the whole trace. */
static gboolean check_event(cp_readout *readout, gboolean is_whole, const char *flag,
			    const char *pattern, GError **error)
{
	g_autofree const char **names = list_events(readout);

	for (const char **name = names; *name; name++) {
		if (!g_pattern_match_simple(pattern, *name)) {
			continue;
		}
		if (is_whole && count_of(readout, *name) == 0) {
			cp_warn(readout->warnings, "event-never-fired",
				"%s, named by --%s, never occurs in the trace.", pattern, flag);
		}
		return TRUE;
	}
	return !names[0] ||
	       cp_fail_input(
		       error,
		       "--%s names the event \"%s\", which the trace does not have. Did you mean "
		       "\"%s\"? If not, record it with `lttng enable-event` or `perf record -e`.",
		       flag, pattern, cp_nearest_name(pattern, names));
}

/* `episode` is a name that stands for an event there, or NULL. */
static gboolean check_selectors(cp_readout *readout, gboolean is_whole, const char *flag,
				const GArray *selectors, const char *episode, GError **error)
{
	for (size_t index = 0; index < selectors->len; index++) {
		const char *event = g_array_index(selectors, cp_selector, index).event;

		if (g_strcmp0(event, episode) != 0 &&
		    !check_event(readout, is_whole, flag, event, error)) {
			return FALSE;
		}
	}
	return TRUE;
}

static gboolean check_events(cp_readout *readout, const cp_reading *reading, GError **error)
{
	const gboolean is_whole = !cp_reading_is_bounded(reading);

	for (const char *const *pattern = reading->events; *pattern; pattern++) {
		if (!check_event(readout, is_whole, "events", *pattern, error)) {
			return FALSE;
		}
	}
	if (reading->begin_event &&
	    (!check_event(readout, is_whole, "begin-event", reading->begin_event, error) ||
	     !check_event(readout, is_whole, "end-event", reading->end_event, error))) {
		return FALSE;
	}
	if (reading->config_event &&
	    !check_event(readout, is_whole, "config-event", reading->config_event, error)) {
		return FALSE;
	}
	return check_selectors(readout, is_whole, "sum", reading->sums, NULL, error) &&
	       check_selectors(readout, is_whole, "split", reading->splits, NULL, error) &&
	       check_selectors(readout, is_whole, "percentile", reading->percentiles,
			       reading->span ? reading->span : reading->activations, error);
}

/* "12 events, mostly a, b, c and 4 more", or NULL if there were none. */
static char *describe_events(const cp_readout *readout)
{
	g_autofree const char **names = list_events(readout);
	g_autofree char *list = NULL;
	size_t total = 0;
	size_t count = 0;

	for (; names[count] && count_of(readout, names[count]) > 0; count++) {
		total += count_of(readout, names[count]);
	}
	names[count] = NULL;
	list = cp_join_some(names, NAMES_SHOWN);
	return total > 0 ? g_strdup_printf("%zu event%s (%s)", total, cp_plural(total), list)
			 : NULL;
}

static const char *explain_no_windows(const cp_readout *readout, const cp_reading *reading)
{
	if (cp_warnings_have(readout->warnings, "partial-trace") ||
	    cp_warnings_have(readout->warnings, "interrupted")) {
		return "no window ended in the part that was read.";
	}
	if (readout->tallies[CP_TALLY_LEFT_OUT] > 0 || cp_reading_is_bounded(reading)) {
		return "no window is left after --warm-up, --from and --to. Widen them.";
	}
	if (reading->slice_ns > 0) {
		return "it is shorter than one slice. Use a shorter --slice, or --per-trace.";
	}
	if (reading->ranges) {
		return "none of the listed windows overlaps it. Times count from the epoch, as "
		       "`babeltrace2 --clock-seconds` prints them.";
	}
	if (readout->tallies[CP_TALLY_BEGUN] > 0 && reading->activations) {
		return "the thread never goes to sleep in it. Cut it with --slice 100ms.";
	}
	if (readout->tallies[CP_TALLY_BEGUN] > 0 && cp_reading_cuts_at_events(reading)) {
		return "no window that began has ended. If the end comes from another thread, name "
		       "a field that both events have with --match-by.";
	}
	if (readout->tallies[CP_TALLY_BEGUN] > 0) {
		return "no window that began has ended. End each with a marker of the same id.";
	}
	if (reading->begin_event) {
		return "the begin event is not among those that count. Check --begin-event and the "
		       "filters.";
	}
	if (readout->tallies[CP_TALLY_SURVEYS] > 0) {
		return "no markers begin a window, and no event, function or thread repeats enough to "
		       "stand for a unit of work. Record for longer, or " WAYS_TO_CUT ".";
	}
	return "no markers begin a window. To have windows found, and the slow ones explained, use "
	       "`causalperf explain`. Or " WAYS_TO_CUT
	       "; or let `causalperf record` run and mark an experiment.";
}

/* The nearest of the stems of the events that end something, and of the traced functions. */
static char *nearest_span(const cp_readout *readout, const char *span)
{
	const char *function = cp_config_lookup(readout->notes, "nearest-episode");
	const char *paired = cp_config_lookup(readout->notes, "nearest-span");
	g_autofree const char **names = list_events(readout);
	g_autoptr(GStrvBuilder) builder = g_strv_builder_new();
	g_auto(GStrv) spans = NULL;

	for (const char **name = names; *name && count_of(readout, *name) > 0; name++) {
		g_auto(cp_stem) stem = cp_stem_of(*name);

		if (stem.side == CP_PAIR_EXIT && !cp_is_function_event(*name)) {
			g_strv_builder_add(builder, stem.text);
		}
	}
	if (function) {
		g_strv_builder_add(builder, function);
	}
	if (paired) {
		g_strv_builder_add(builder, paired);
	}
	spans = g_strv_builder_end(builder);
	return g_strdup(cp_nearest_name(span, (const char *const *)spans));
}

static gboolean fail_no_episode(const cp_readout *readout, const cp_reading *reading,
				GError **error)
{
	const char *wanted = reading->span ? reading->span : reading->activations;
	g_autofree char *nearest =
		reading->span ? nearest_span(readout, wanted)
			      : g_strdup(cp_config_lookup(readout->notes, "nearest-episode"));

	if (reading->idle_call && (!nearest || g_str_equal(nearest, wanted))) {
		return cp_fail_input(
			error,
			"No thread of the trace that counts sleeps in a system call named \"%s\". --idle-in takes the kernel's name for it, and needs its events and the scheduler's.",
			reading->idle_call);
	}
	if (nearest && g_str_equal(nearest, wanted)) {
		return cp_fail_input(
			error,
			"The trace has \"%s\", but it never begins among the events that "
			"count. Check --process and --cpu.",
			wanted);
	}
	if (nearest && reading->span) {
		return cp_fail_input(
			error,
			"--span names \"%s\", but the trace has no such function or pair "
			"of events. Did you mean \"%s\"? Functions are named by --symbols.",
			wanted, nearest);
	}
	if (nearest) {
		return cp_fail_input(error,
				     "--activations names \"%s\", but no such thread wakes in %s. "
				     "Did you mean \"%s\"?",
				     wanted, reading->idle_call ? reading->idle_call : "the trace",
				     nearest);
	}
	if (reading->span) {
		return cp_fail_input(
			error, "--span needs traced functions, or events whose names pair, as "
			       "x_begin and x_end do. Name other events with --begin-event and "
			       "--end-event.");
	}
	return cp_fail_input(error,
			     "--activations needs the kernel's scheduler events. Record them with "
			     "`lttng enable-event --kernel 'sched_*'`.");
}

gboolean cp_diagnose(cp_readout *readout, const cp_reading *reading, gboolean needs_windows,
		     GError **error)
{
	const char *stray = cp_config_lookup(readout->notes, "stray-input");
	g_autofree char *events = NULL;

	if (readout->tallies[CP_TALLY_TIMELINES] == 0) {
		return TRUE;
	}
	warn_of_tallies(readout, reading);
	if (!check_events(readout, reading, error)) {
		return FALSE;
	}
	if (stray && cp_table_row_count(readout->table) > 0) {
		return cp_fail_input(
			error,
			"%s has no markers, and does not overlap in time any input that has, "
			"so none of its events would count. Check that they were recorded "
			"together and on one clock, or leave it out.",
			stray);
	}
	if (!needs_windows || cp_table_row_count(readout->table) > 0) {
		return TRUE;
	}
	events = describe_events(readout);
	if (!events) {
		return cp_fail_input(error,
				     "The trace holds no events. Check that the session was "
				     "started, with events enabled, before the program ran.");
	}
	if ((reading->span || reading->activations) && !cp_reading_is_sliced(reading) &&
	    readout->tallies[CP_TALLY_BEGUN] == 0) {
		return fail_no_episode(readout, reading, error);
	}
	return cp_fail_input(error, "The trace holds %s, but %s",
			     cp_reading_is_bounded(reading) ? "events" : events,
			     cp_advice(explain_no_windows(readout, reading)));
}
