/* SPDX-License-Identifier: MIT */
#include "sink/intake.h"

#include "base/error.h"
#include "sink/label.h"

typedef struct {
	const char *name;
	size_t count;
	gboolean may_be_marker;
	/* Whether neither it nor its time can cut a window, and nobody observes it. */
	gboolean is_plain;
} class_total;

struct cp_intake {
	cp_cutting cutting;
	cp_observer *const *observers;
	cp_marker_cutter *markers;
	/* Either may be NULL. */
	cp_event_cutter *events;
	cp_range_cutter *ranges;
	/* By input. */
	GPtrArray *spans;
	/* By event class. */
	GArray *totals;
	uint64_t event_count;
};

static void free_span(void *data)
{
	cp_span *span = data;

	if (span) {
		cp_config_free(span->label);
		g_free(span);
	}
}

cp_intake *cp_intake_new(const cp_reading *reading, cp_observer *const *observers, size_t first_row)
{
	cp_intake *intake = g_new0(cp_intake, 1);
	cp_cutting *cutting = &intake->cutting;

	cutting->reading = reading;
	cutting->harvest = cp_harvest_new();
	cutting->harvest->tallies[CP_TALLY_TIMELINES] = 1;
	cutting->roster = cp_roster_new(reading, cutting->harvest, observers, first_row);
	cutting->measures = cp_measures_new(reading, cutting->roster, cutting->harvest);
	intake->observers = observers;
	intake->markers = cp_marker_cutter_new(cutting);
	intake->events = reading->begin_event ? cp_event_cutter_new(cutting) : NULL;
	intake->spans = g_ptr_array_new_with_free_func(free_span);
	intake->totals = g_array_new(FALSE, TRUE, sizeof(class_total));
	return intake;
}

cp_harvest *cp_intake_harvest(const cp_intake *intake)
{
	return intake->cutting.harvest;
}

const cp_reading *cp_intake_reading(const cp_intake *intake)
{
	return intake->cutting.reading;
}

uint64_t cp_intake_event_count(const cp_intake *intake)
{
	return intake->event_count;
}

cp_curiosity cp_intake_curiosity(const cp_intake *intake)
{
	const cp_reading *reading = intake->cutting.reading;

	if (reading->scope == CP_SCOPE_PROCESS || reading->processes[0] ||
	    g_str_equal(reading->match_by, "process")) {
		return CP_CURIOUS_ABOUT_PROCESSES;
	}
	return intake->observers[0] ? CP_CURIOUS_ABOUT_NAMES : CP_CURIOUS_ABOUT_THREADS;
}

void cp_intake_declare(cp_intake *intake, const cp_trace *trace, const char *event_name)
{
	cp_harvest_count_event(intake->cutting.harvest, event_name, 0);
	if (!intake->events && g_str_equal(event_name, "causalperf:window_begin")) {
		cp_accounts_reserve_host(cp_roster_accounts(intake->cutting.roster), trace->host);
	}
}

static void report_no_clock(const cp_cutting *cutting, const char *path)
{
	const cp_reading *reading = cutting->reading;

	if (reading->slice_ns > 0 || reading->ranges || reading->warm_up_ns > 0 ||
	    reading->from.ns != CP_NO_TIME || reading->to.ns != CP_NO_TIME) {
		cp_fail_input(cp_harvest_failure(cutting->harvest),
			      "%s has no clock, so it cannot be cut by time. --per-trace counts "
			      "its events.",
			      path);
	}
	cp_warn(cutting->harvest->warnings, "no-clock",
		"%s has no clock, so its windows have no duration and its streams no order.", path);
}

static cp_span *start_span(cp_intake *intake, const cp_trace *trace, int64_t time_ns)
{
	const cp_cutting *cutting = &intake->cutting;
	const cp_reading *reading = cutting->reading;
	cp_span *span = g_new0(cp_span, 1);

	span->index = trace->input;
	span->path = trace->input_path;
	span->first_ns = time_ns;
	span->last_ns = time_ns;
	span->from_ns = cp_moment_resolve(reading->from, time_ns);
	span->to_ns =
		reading->to.ns == CP_NO_TIME ? INT64_MAX : cp_moment_resolve(reading->to, time_ns);
	if (reading->warm_up_ns > 0) {
		span->from_ns = MAX(span->from_ns, cp_time_after(time_ns, reading->warm_up_ns));
	}
	if (time_ns == CP_NO_TIME) {
		report_no_clock(cutting, span->path);
	}
	if (cp_reading_uses_labels(reading)) {
		span->label = cp_label_read(span->path, cp_harvest_failure(cutting->harvest));
	}
	if (reading->ranges && !intake->ranges) {
		intake->ranges = cp_range_cutter_new(cutting, span);
	}
	return span;
}

/* Begins and ends the windows that are cut by time, up to and including `time_ns`. */
static void advance(cp_intake *intake, cp_span *span, int64_t time_ns)
{
	const gboolean is_sliced = cp_reading_is_sliced(intake->cutting.reading);

	while (intake->ranges &&
	       cp_range_cutter_next_ns(intake->ranges) <= MIN(time_ns, INT64_MAX - 1)) {
		if (is_sliced) {
			cp_slices_advance(&intake->cutting, span,
					  cp_range_cutter_next_ns(intake->ranges));
		}
		cp_range_cutter_step(intake->ranges);
	}
	if (is_sliced) {
		cp_slices_advance(&intake->cutting, span, time_ns);
	}
}

static cp_span *reach(cp_intake *intake, const cp_trace *trace, int64_t time_ns)
{
	cp_span *span;

	if (G_UNLIKELY(trace->input >= intake->spans->len)) {
		g_ptr_array_set_size(intake->spans, (int)trace->input + 1);
	}
	if (G_UNLIKELY(!intake->spans->pdata[trace->input])) {
		intake->spans->pdata[trace->input] = start_span(intake, trace, time_ns);
	}
	span = intake->spans->pdata[trace->input];
	span->last_ns = MAX(span->last_ns, time_ns);
	if (intake->ranges || cp_reading_is_sliced(intake->cutting.reading)) {
		advance(intake, span, time_ns);
	}
	return span;
}

cp_cut cp_intake_preview(cp_intake *intake, const cp_event *event)
{
	return intake->events ? cp_event_cutter_preview(intake->events, event)
			      : cp_marker_cutter_preview(intake->markers, event);
}

G_GNUC_NO_INLINE static void take_in_full(cp_intake *intake, const cp_event *event)
{
	cp_span *span = reach(intake, event->class->trace, event->time_ns);
	class_total *total;
	gboolean is_edge;

	if (G_UNLIKELY(event->class->index >= intake->totals->len)) {
		g_array_set_size(intake->totals, event->class->index + 1);
	}
	total = &g_array_index(intake->totals, class_total, event->class->index);
	if (G_UNLIKELY(total->count++ == 0)) {
		total->name = event->class->name;
		total->may_be_marker = cp_marker_cutter_wants(intake->markers, event);
		total->is_plain = !total->may_be_marker && !intake->observers[0] &&
				  !intake->events && !intake->ranges &&
				  !cp_reading_is_sliced(intake->cutting.reading);
	}

	CP_NOTIFY(intake->observers, event, event)
	is_edge = total->may_be_marker && cp_marker_cutter_take(intake->markers, span, event);
	if (intake->events) {
		is_edge |= cp_event_cutter_take(intake->events, span, event);
	}
	if (!is_edge) {
		cp_measures_event(intake->cutting.measures, event);
	}
}

void cp_intake_event(cp_intake *intake, const cp_event *event)
{
	const size_t index = event->class->index;
	class_total *total = index < intake->totals->len
				     ? &g_array_index(intake->totals, class_total, index)
				     : NULL;

	intake->event_count++;
	if (total && total->is_plain) {
		total->count++;
		cp_measures_event(intake->cutting.measures, event);
	} else {
		take_in_full(intake, event);
	}
}

void cp_intake_idle(cp_intake *intake, int64_t time_ns)
{
	for (size_t input = 0; input < intake->spans->len; input++) {
		if (intake->spans->pdata[input]) {
			advance(intake, intake->spans->pdata[input], time_ns);
		}
	}
}

void cp_intake_loss(cp_intake *intake, const cp_loss *loss)
{
	const size_t input = loss->trace->input;
	cp_span *span = input < intake->spans->len ? intake->spans->pdata[input] : NULL;
	cp_loss lasting = *loss;

	if (span) {
		advance(intake, span, loss->begin_ns);
	} else if (intake->cutting.reading->per_trace && intake->cutting.reading->slice_ns == 0 &&
		   intake->cutting.reading->warm_up_ns == 0 &&
		   intake->cutting.reading->from.ns == CP_NO_TIME) {
		/* What was lost before the first event still belongs to the whole input. */
		lasting.end_ns = INT64_MAX;
	}
	cp_roster_loss(intake->cutting.roster, &lasting);
	CP_NOTIFY(intake->observers, loss, loss)
}

void cp_intake_end_input(cp_intake *intake, size_t input)
{
	if (input < intake->spans->len && intake->spans->pdata[input]) {
		cp_slices_finish(&intake->cutting, intake->spans->pdata[input], TRUE);
	}
}

static void close_windows(cp_intake *intake, gboolean is_complete)
{
	for (size_t input = 0; input < intake->spans->len; input++) {
		if (intake->spans->pdata[input]) {
			cp_slices_finish(&intake->cutting, intake->spans->pdata[input],
					 is_complete);
		}
	}
	if (intake->ranges) {
		cp_range_cutter_free(intake->ranges, is_complete);
	}
	g_clear_pointer(&intake->events, cp_event_cutter_free);
	cp_marker_cutter_free(intake->markers);
}

cp_harvest *cp_intake_finish(cp_intake *intake, gboolean is_complete)
{
	cp_cutting *cutting = &intake->cutting;
	cp_harvest *harvest = cutting->harvest;

	close_windows(intake, is_complete);
	CP_NOTIFY(intake->observers, timeline_end)
	for (size_t index = 0; index < intake->totals->len; index++) {
		const class_total *total = &g_array_index(intake->totals, class_total, index);

		if (total->name) {
			cp_harvest_count_event(harvest, total->name, total->count);
		}
	}
	harvest->tallies[CP_TALLY_OWNERLESS_EVENTS] +=
		cp_accounts_ownerless_count(cp_roster_accounts(cutting->roster));
	cp_measures_free(cutting->measures);
	cp_roster_free(cutting->roster);
	g_ptr_array_unref(intake->spans);
	g_array_unref(intake->totals);
	g_free(intake);
	return harvest;
}
