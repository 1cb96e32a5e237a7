/* SPDX-License-Identifier: MIT */
#include "sink/timeline.h"

#include "base/error.h"
#include "sink/label.h"
#include "sink/threads.h"

typedef struct {
	const char *name;
	size_t count;
	gboolean may_be_marker;
	gboolean tells_of_threads;
	/* Whether neither it nor its time can cut a window, and nobody observes it. */
	gboolean is_plain;
} class_total;

struct cp_timeline {
	cp_cutting cutting;
	cp_observer *const *observers;
	cp_threads *threads;
	cp_marker_cutter *markers;
	/* Either may be NULL. */
	cp_event_cutter *events;
	cp_range_cutter *ranges;
	/* By input. */
	GPtrArray *extents;
	/* By event class. */
	GArray *totals;
	uint64_t event_count;
};

static void free_extent(void *data)
{
	cp_input_extent *extent = data;

	if (extent) {
		cp_config_free(extent->label);
		g_free(extent);
	}
}

static cp_thread_tracking tracking_for(const cp_reading *reading, cp_observer *const *observers)
{
	if (reading->scope == CP_SCOPE_PROCESS || reading->processes[0] ||
	    g_str_equal(reading->match_by, "process")) {
		return CP_TRACK_PROCESSES;
	}
	return observers[0] ? CP_TRACK_NAMES : CP_TRACK_RUNNING;
}

cp_timeline *cp_timeline_new(const cp_reading *reading, cp_observer *const *observers,
			     size_t first_row)
{
	cp_timeline *timeline = g_new0(cp_timeline, 1);
	cp_cutting *cutting = &timeline->cutting;

	cutting->reading = reading;
	cutting->readout = cp_readout_new();
	cutting->readout->tallies[CP_TALLY_TIMELINES] = 1;
	cutting->window_set = cp_window_set_new(reading, cutting->readout, observers, first_row);
	cutting->measures = cp_measures_new(reading, cutting->window_set, cutting->readout);
	timeline->observers = observers;
	timeline->threads = cp_threads_new(tracking_for(reading, observers));
	timeline->markers = cp_marker_cutter_new(cutting);
	timeline->events = reading->begin_event ? cp_event_cutter_new(cutting) : NULL;
	timeline->extents = g_ptr_array_new_with_free_func(free_extent);
	timeline->totals = g_array_new(FALSE, TRUE, sizeof(class_total));
	return timeline;
}

cp_readout *cp_timeline_readout(const cp_timeline *timeline)
{
	return timeline->cutting.readout;
}

const cp_reading *cp_timeline_reading(const cp_timeline *timeline)
{
	return timeline->cutting.reading;
}

uint64_t cp_timeline_event_count(const cp_timeline *timeline)
{
	return timeline->event_count;
}

void cp_timeline_expect(cp_timeline *timeline, const cp_trace *trace, const char *event_name)
{
	cp_readout_count_event(timeline->cutting.readout, event_name, 0);
	if (!timeline->events && g_str_equal(event_name, "causalperf:window_begin")) {
		cp_accounts_reserve_host(cp_window_set_accounts(timeline->cutting.window_set),
					 trace->host);
	}
}

void cp_timeline_declare(cp_timeline *timeline, cp_event_class *class)
{
	class_total total = {.name = class->name};

	class->index = timeline->totals->len;
	cp_event_class_request_origin(class,
				      timeline->observers[0] ? CP_ORIGIN_PROCESS : CP_ORIGIN_CPU);
	total.tells_of_threads = cp_threads_declare(timeline->threads, class);
	total.may_be_marker = cp_marker_cutter_declare(timeline->markers, class);
	if (timeline->events) {
		cp_event_cutter_declare(timeline->events, class);
	}
	cp_measures_declare(timeline->cutting.measures, class);
	CP_NOTIFY(timeline->observers, declare, class)
	g_array_append_val(timeline->totals, total);
}

static void report_no_clock(const cp_cutting *cutting, const char *path)
{
	const cp_reading *reading = cutting->reading;

	if (reading->slice_ns > 0 || reading->ranges || reading->warm_up_ns > 0 ||
	    reading->from.ns != CP_NO_TIME || reading->to.ns != CP_NO_TIME) {
		cp_fail_input(cp_readout_failure(cutting->readout),
			      "%s has no clock, so it cannot be cut by time. --per-trace counts "
			      "its events.",
			      path);
	}
	cp_warn(cutting->readout->warnings, "no-clock",
		"%s has no clock, so its windows have no duration and its streams no order.", path);
}

static cp_input_extent *start_extent(cp_timeline *timeline, const cp_trace *trace, int64_t time_ns)
{
	const cp_cutting *cutting = &timeline->cutting;
	const cp_reading *reading = cutting->reading;
	cp_input_extent *extent = g_new0(cp_input_extent, 1);

	extent->index = trace->input;
	extent->path = trace->input_path;
	extent->first_ns = time_ns;
	extent->last_ns = time_ns;
	extent->from_ns = cp_moment_resolve(reading->from, time_ns);
	extent->to_ns =
		reading->to.ns == CP_NO_TIME ? INT64_MAX : cp_moment_resolve(reading->to, time_ns);
	if (reading->warm_up_ns > 0) {
		extent->from_ns = MAX(extent->from_ns, cp_time_after(time_ns, reading->warm_up_ns));
	}
	if (time_ns == CP_NO_TIME) {
		report_no_clock(cutting, extent->path);
	}
	if (cp_reading_uses_labels(reading)) {
		extent->label = cp_label_read(extent->path, cp_readout_failure(cutting->readout));
	}
	if (reading->ranges && !timeline->ranges) {
		timeline->ranges = cp_range_cutter_new(cutting, extent);
	}
	return extent;
}

/* Begins and ends the windows that are cut by time, up to and including `time_ns`. */
static void advance(cp_timeline *timeline, cp_input_extent *extent, int64_t time_ns)
{
	const gboolean is_sliced = cp_reading_is_sliced(timeline->cutting.reading);

	while (timeline->ranges &&
	       cp_range_cutter_next_ns(timeline->ranges) <= MIN(time_ns, INT64_MAX - 1)) {
		if (is_sliced) {
			cp_slices_advance(&timeline->cutting, extent,
					  cp_range_cutter_next_ns(timeline->ranges));
		}
		cp_range_cutter_step(timeline->ranges);
	}
	if (is_sliced) {
		cp_slices_advance(&timeline->cutting, extent, time_ns);
	}
}

static cp_input_extent *reach(cp_timeline *timeline, const cp_trace *trace, int64_t time_ns)
{
	cp_input_extent *extent;

	if (G_UNLIKELY(trace->input >= timeline->extents->len)) {
		g_ptr_array_set_size(timeline->extents, (int)trace->input + 1);
	}
	if (G_UNLIKELY(!timeline->extents->pdata[trace->input])) {
		timeline->extents->pdata[trace->input] = start_extent(timeline, trace, time_ns);
	}
	extent = timeline->extents->pdata[trace->input];
	extent->last_ns = MAX(extent->last_ns, time_ns);
	if (timeline->ranges || cp_reading_is_sliced(timeline->cutting.reading)) {
		advance(timeline, extent, time_ns);
	}
	return extent;
}

cp_cut cp_timeline_preview(cp_timeline *timeline, const cp_record *record)
{
	const cp_event event = {record->class, record->time_ns, record, timeline->threads};

	return timeline->events ? cp_event_cutter_preview(timeline->events, &event)
				: cp_marker_cutter_preview(timeline->markers, &event);
}

G_GNUC_NO_INLINE static void take_in_full(cp_timeline *timeline, class_total *total,
					  const cp_event *event)
{
	cp_input_extent *extent = reach(timeline, event->class->trace, event->time_ns);
	gboolean is_edge;

	total->is_plain = !total->may_be_marker && !timeline->observers[0] && !timeline->events &&
			  !timeline->ranges && !cp_reading_is_sliced(timeline->cutting.reading);
	CP_NOTIFY(timeline->observers, event, event)
	is_edge = total->may_be_marker && cp_marker_cutter_take(timeline->markers, extent, event);
	if (timeline->events) {
		is_edge |= cp_event_cutter_take(timeline->events, extent, event);
	}
	if (!is_edge) {
		cp_measures_event(timeline->cutting.measures, event);
	}
}

void cp_timeline_event(cp_timeline *timeline, const cp_record *record, int64_t time_ns)
{
	const cp_event event = {record->class, time_ns, record, timeline->threads};
	class_total *total = &g_array_index(timeline->totals, class_total, record->class->index);

	timeline->event_count++;
	total->count++;
	if (total->is_plain) {
		cp_measures_event(timeline->cutting.measures, &event);
	} else {
		take_in_full(timeline, total, &event);
	}
	if (total->tells_of_threads) {
		cp_threads_update(timeline->threads, &event);
	}
}

void cp_timeline_idle(cp_timeline *timeline, int64_t time_ns)
{
	for (size_t input = 0; input < timeline->extents->len; input++) {
		if (timeline->extents->pdata[input]) {
			advance(timeline, timeline->extents->pdata[input], time_ns);
		}
	}
}

void cp_timeline_loss(cp_timeline *timeline, const cp_loss *loss)
{
	const size_t input = loss->trace->input;
	cp_input_extent *extent =
		input < timeline->extents->len ? timeline->extents->pdata[input] : NULL;
	cp_loss lasting = *loss;

	if (extent) {
		advance(timeline, extent, loss->begin_ns);
	} else if (timeline->cutting.reading->per_trace &&
		   timeline->cutting.reading->slice_ns == 0 &&
		   timeline->cutting.reading->warm_up_ns == 0 &&
		   timeline->cutting.reading->from.ns == CP_NO_TIME) {
		/* What was lost before the first event still belongs to the whole input. */
		lasting.end_ns = INT64_MAX;
	}
	cp_window_set_loss(timeline->cutting.window_set, &lasting);
	CP_NOTIFY(timeline->observers, loss, loss)
	if (loss->trace->tracer == CP_TRACER_LTTNG_KERNEL) {
		cp_threads_forget_cpu(timeline->threads, loss->trace->host, loss->cpu);
	}
}

void cp_timeline_end_input(cp_timeline *timeline, size_t input, gboolean is_complete)
{
	if (input < timeline->extents->len && timeline->extents->pdata[input]) {
		cp_slices_finish(&timeline->cutting, timeline->extents->pdata[input], is_complete);
	}
}

cp_readout *cp_timeline_finish(cp_timeline *timeline, gboolean is_complete)
{
	cp_cutting *cutting = &timeline->cutting;
	cp_readout *readout = cutting->readout;

	for (size_t input = 0; input < timeline->extents->len; input++) {
		cp_timeline_end_input(timeline, input, is_complete);
	}
	if (timeline->ranges) {
		cp_range_cutter_free(timeline->ranges, is_complete);
	}
	g_clear_pointer(&timeline->events, cp_event_cutter_free);
	cp_marker_cutter_free(timeline->markers);
	CP_NOTIFY(timeline->observers, timeline_end)
	for (size_t index = 0; index < timeline->totals->len; index++) {
		const class_total *total = &g_array_index(timeline->totals, class_total, index);

		cp_readout_count_event(readout, total->name, total->count);
	}
	cp_threads_free(timeline->threads);
	cp_measures_free(cutting->measures);
	cp_window_set_free(cutting->window_set);
	g_ptr_array_unref(timeline->extents);
	g_array_unref(timeline->totals);
	g_free(timeline);
	return readout;
}
