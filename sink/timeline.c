/* SPDX-License-Identifier: MIT */
#include "sink/timeline.h"

#include "base/error.h"
#include "base/marker.h"
#include "sink/threads.h"

/* Records that another core wrote take as long to come as this many take to scan. */
#define PREFETCH_BYTES 2048

/* The loops over plain events index these, and are quicker while one has 32 bytes. */
typedef struct {
	/* Its trace, once its events are known to be plain; else NULL. */
	const cp_trace *plain_in;
	/* Where they are counted; in vain, if they need more than that. */
	cp_subtotal *counter;
	size_t count;
	/* They are not plain if this field is a marker. */
	cp_slot text;
	uint8_t needs_more;
	/* Whether all that they need more is to be paired within the thread that they name. */
	uint8_t is_of_thread;
	uint8_t tells_of_threads;
} class_total;

struct cp_timeline {
	cp_cutting cutting;
	/* The caller's, with the rule that was chosen in place of none. */
	cp_reading reading;
	/* The caller's, then perhaps the one on standby, then NULL. */
	cp_observer **observers;
	cp_threads *threads;
	cp_cutter_set *cutters;
	/* May be NULL. */
	cp_range_cutter *ranges;
	/* By input. */
	GPtrArray *extents;
	/* By event class. */
	GArray *totals;
	GPtrArray *names;
	cp_accounts *accounts;
	/* It is never booked. */
	cp_subtotal waste;
	uint64_t event_count;
	gboolean may_end_early;
	gboolean is_over;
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
	if (reading->scope == CP_SCOPE_PROCESS || reading->processes[0] || reading->config_event ||
	    g_str_equal(reading->match_by, "process")) {
		return CP_TRACK_PROCESSES;
	}
	return observers[0] ? CP_TRACK_NAMES : CP_TRACK_RUNNING;
}

static cp_observer **list_observers(cp_observer *const *observers, cp_observer *standby)
{
	GPtrArray *list = g_ptr_array_new();

	for (; *observers; observers++) {
		g_ptr_array_add(list, *observers);
	}
	g_ptr_array_add(list, standby);
	g_ptr_array_add(list, NULL);
	return (cp_observer **)g_ptr_array_free(list, FALSE);
}

static gboolean wants_windows_chosen(cp_observer *const *observers)
{
	for (; *observers; observers++) {
		if ((*observers)->wants_windows_chosen) {
			return TRUE;
		}
	}
	return FALSE;
}

static cp_choosing choosing_for(const cp_reading *reading, cp_observer *const *observers)
{
	const cp_observer *standby = *reading->standby;

	if (wants_windows_chosen(observers)) {
		return CP_CHOOSE_TO_HAVE_MANY;
	}
	return reading->config_event || (standby && standby->wants_windows_chosen)
		       ? CP_CHOOSE_WITHOUT_MARKERS
		       : CP_CHOOSE_NEVER;
}

cp_timeline *cp_timeline_new(const cp_reading *reading, cp_observer *const *observers,
			     size_t first_row)
{
	cp_timeline *timeline = g_new0(cp_timeline, 1);
	cp_cutting *cutting = &timeline->cutting;

	timeline->reading = *reading;
	timeline->observers = list_observers(observers, *reading->standby);
	cutting->reading = &timeline->reading;
	cutting->readout = cp_readout_new();
	cutting->readout->tallies[CP_TALLY_TIMELINES] = 1;
	cutting->window_set = cp_window_set_new(cutting->reading, cutting->readout,
						timeline->observers, first_row);
	cutting->measures =
		cp_measures_new(cutting->reading, cutting->window_set, cutting->readout);
	timeline->threads = cp_threads_new(tracking_for(reading, timeline->observers));
	timeline->extents = g_ptr_array_new_with_free_func(free_extent);
	timeline->totals = g_array_new(FALSE, TRUE, sizeof(class_total));
	timeline->waste.is_listed = TRUE;
	timeline->names = g_ptr_array_new();
	timeline->accounts = cp_window_set_accounts(cutting->window_set);
	timeline->cutters = cp_cutter_set_new(cutting, &timeline->reading, timeline->extents,
					      choosing_for(reading, observers));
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

cp_cutter_set *cp_timeline_cutters(const cp_timeline *timeline)
{
	return timeline->cutters;
}

uint64_t cp_timeline_event_count(const cp_timeline *timeline)
{
	return timeline->event_count;
}

void cp_timeline_expect(cp_timeline *timeline, const cp_trace *trace, const char *event_name)
{
	cp_readout_count_event(timeline->cutting.readout, event_name, 0);
	if (!timeline->cutting.marks_runs && g_str_equal(event_name, "causalperf:window_begin")) {
		cp_cutter_set_expect_markers(timeline->cutters);
		cp_accounts_reserve_host(cp_window_set_accounts(timeline->cutting.window_set),
					 trace->host);
	}
}

/* The note is empty once two traces disagree. */
static void note_host(cp_config *notes, const char *host)
{
	const char *known = cp_config_lookup(notes, "recording-host");

	if (*host && g_strcmp0(known, host) != 0) {
		cp_config_set(notes, "recording-host", known ? "" : host);
	}
}

void cp_timeline_declare(cp_timeline *timeline, cp_event_class *class)
{
	class_total total = {0};

	class->index = timeline->totals->len;
	note_host(timeline->cutting.readout->notes, class->trace->hostname);
	cp_event_class_request_origin(class,
				      timeline->observers[0] ? CP_ORIGIN_PROCESS : CP_ORIGIN_CPU);
	total.tells_of_threads = cp_threads_declare(timeline->threads, class);
	cp_cutter_set_declare(timeline->cutters, class);
	cp_measures_declare(timeline->cutting.measures, class);
	CP_NOTIFY(timeline->observers, declare, class)
	g_array_append_val(timeline->totals, total);
	g_ptr_array_add(timeline->names, class->name);
}

static void report_no_clock(const cp_cutting *cutting, const char *path)
{
	const cp_reading *reading = cutting->reading;

	if (reading->slice_ns > 0 || reading->ranges || cp_reading_is_bounded(reading)) {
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
	cp_cutter_set_label(timeline->cutters, extent);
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

static void dismiss_standby(cp_timeline *timeline)
{
	cp_observer *standby = g_steal_pointer(timeline->reading.standby);
	cp_observer **place = timeline->observers;

	while (*place != standby) {
		place++;
	}
	cp_window_set_abandon(timeline->cutting.window_set, standby);
	CP_NOTIFY(place, timeline_end)
	CP_NOTIFY(place, free)
	*place = NULL;
}

/* The only input, if no observer follows it; else NULL. */
static const cp_input_extent *unobserved_extent(const cp_timeline *timeline)
{
	return timeline->extents->len == 1 && !timeline->observers[0] ? timeline->extents->pdata[0]
								      : NULL;
}

/* A window that began in time is followed to its end, since it may be a run that fails. */
static gboolean comes_too_late(cp_timeline *timeline, int64_t time_ns)
{
	const cp_input_extent *extent =
		timeline->may_end_early ? unobserved_extent(timeline) : NULL;

	timeline->is_over |=
		extent && time_ns > extent->to_ns &&
		cp_window_set_oldest_begin_ns(timeline->cutting.window_set) > extent->to_ns &&
		!cp_cutter_set_is_surveying(timeline->cutters);
	return timeline->is_over;
}

static void classify(cp_timeline *timeline, class_total *total, const cp_event_class *class)
{
	cp_subtotal *counter = NULL;
	cp_measuring need;

	if (cp_cutter_set_heeds(timeline->cutters, class, &total->text)) {
		return;
	}
	need = cp_measures_need(timeline->cutting.measures, class, &counter);
	if (need != CP_MEASURING_UNKNOWN) {
		total->plain_in = class->trace;
		total->needs_more = total->tells_of_threads || need != CP_MEASURING_COUNTS;
		total->is_of_thread =
			!total->tells_of_threads && need == CP_MEASURING_PAIRS && class->tid;
		total->counter = counter && !total->needs_more ? counter : &timeline->waste;
	}
}

void cp_timeline_event(cp_timeline *timeline, const cp_record *record, int64_t time_ns)
{
	const cp_event event = {record->class, time_ns, record, timeline->threads};
	class_total *total = &g_array_index(timeline->totals, class_total, record->class->index);
	cp_input_extent *extent = reach(timeline, record->class->trace, time_ns);

	if (G_UNLIKELY(timeline->may_end_early) && comes_too_late(timeline, time_ns)) {
		return;
	}
	timeline->event_count++;
	total->count++;
	CP_NOTIFY(timeline->observers, event, &event)
	if (!cp_cutter_set_take(timeline->cutters, extent, &event)) {
		cp_measures_event(timeline->cutting.measures, &event);
	}
	if (*timeline->reading.standby && !cp_cutter_set_is_chosen(timeline->cutters) &&
	    cp_window_set_has_options(timeline->cutting.window_set)) {
		dismiss_standby(timeline);
	}
	if (total->tells_of_threads) {
		cp_threads_update(timeline->threads, &event);
	}
	if (!timeline->observers[0] && !total->plain_in) {
		classify(timeline, total, record->class);
	}
}

int64_t cp_timeline_plain_until_ns(const cp_timeline *timeline)
{
	const cp_input_extent *extent = unobserved_extent(timeline);
	int64_t until_ns = INT64_MAX;

	if (!extent || timeline->is_over) {
		return INT64_MIN;
	}
	if (cp_reading_is_sliced(&timeline->reading)) {
		until_ns = cp_slices_next_ns(&timeline->cutting, extent);
	}
	return timeline->ranges ? MIN(until_ns, cp_range_cutter_next_ns(timeline->ranges))
				: until_ns;
}

const cp_record *cp_timeline_scan(const cp_timeline *timeline, const cp_record *first,
				  const cp_record *end)
{
	const class_total *totals = (const class_total *)timeline->totals->data;
	const cp_trace *trace = first->type == CP_RECORD_EVENT ? first->class->trace : NULL;
	const cp_record *record = first;

	if (!trace || trace->shift_ns != 0 || trace->has_common_clock) {
		return first;
	}
	for (int64_t time_ns = first->time_ns; record < end; time_ns = record++->time_ns) {
		const class_total *total;

		if (G_UNLIKELY(record->type != CP_RECORD_EVENT || record->time_ns < time_ns)) {
			break;
		}
		__builtin_prefetch((const char *)record + PREFETCH_BYTES);
		__builtin_prefetch(record->slots);
		total = &totals[record->class->index];
		if (G_UNLIKELY(total->plain_in != trace)) {
			return record - (record->class->trace != trace);
		}
		if (G_UNLIKELY(total->text) &&
		    cp_text_is_marker(cp_field_string(&record->slots[total->text - 1]))) {
			return record;
		}
	}
	return record - 1;
}

const cp_record *cp_timeline_count_plain(cp_timeline *timeline, const cp_record *first,
					 int64_t until_ns, const cp_record ***unfinished)
{
	class_total *totals = (class_total *)timeline->totals->data;
	const cp_record **next = *unfinished;
	const cp_record *record = first;

	/* The classes cannot be predicted, so nothing branches on them. */
	for (; record->time_ns < until_ns; record++) {
		class_total *total = &totals[record->class->index];

		total->count++;
		cp_subtotal_count(timeline->accounts, total->counter);
		*next = record;
		next += total->needs_more;
	}
	timeline->event_count += record - first;
	*unfinished = next;
	return record;
}

uint64_t cp_timeline_ties(const cp_timeline *timeline, const cp_record *const *records,
			  size_t count)
{
	uint64_t ties = 0;

	for (size_t index = 0; index < count; index++) {
		const cp_event_class *class = records[index]->class;
		const cp_event event = {.class = class, .record = records[index]};

		if (!g_array_index(timeline->totals, class_total, class->index).is_of_thread) {
			return UINT64_MAX;
		}
		ties |= UINT64_C(1)
			<< (uint64_t)MAX(cp_event_integer(&event, class->tid, 0), 0) % 64;
	}
	return ties;
}

void cp_timeline_finish_plain(cp_timeline *timeline, const cp_record *const *records, size_t count)
{
	for (size_t index = 0; index < count; index++) {
		const cp_record *record = records[index];
		const cp_event event = {record->class, record->time_ns, record, timeline->threads};

		cp_measures_event(timeline->cutting.measures, &event);
		if (g_array_index(timeline->totals, class_total, record->class->index)
			    .tells_of_threads) {
			cp_threads_update(timeline->threads, &event);
		}
	}
}

int64_t cp_timeline_wanted_from_ns(const cp_timeline *timeline)
{
	const cp_input_extent *extent = unobserved_extent(timeline);

	return extent && !timeline->ranges ? extent->from_ns : CP_NO_TIME;
}

cp_history_need cp_timeline_need(const cp_timeline *timeline, const cp_event_class *class)
{
	cp_slot text;

	if (cp_cutter_set_heeds(timeline->cutters, class, &text) || text ||
	    cp_measures_need_history(timeline->cutting.measures, class)) {
		return CP_NEEDS_ALL;
	}
	return g_array_index(timeline->totals, class_total, class->index).tells_of_threads
		       ? cp_threads_need(timeline->threads)
		       : CP_NEEDS_NONE;
}

void cp_timeline_allow_early_end(cp_timeline *timeline)
{
	timeline->may_end_early =
		timeline->reading.to.ns != CP_NO_TIME && !timeline->reading.ranges;
}

gboolean cp_timeline_is_over(const cp_timeline *timeline)
{
	return timeline->is_over;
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
	if (comes_too_late(timeline, loss->begin_ns)) {
		return;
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
	cp_cutter_set_free(timeline->cutters);
	/* Whoever has windows chosen keeps apart those that overlap. */
	if (wants_windows_chosen(timeline->observers)) {
		readout->tallies[CP_TALLY_OVERLAPPING] = 0;
	}
	CP_NOTIFY(timeline->observers, timeline_end)
	for (size_t index = 0; index < timeline->totals->len; index++) {
		const class_total *total = &g_array_index(timeline->totals, class_total, index);

		cp_readout_count_event(readout, timeline->names->pdata[index], total->count);
	}
	cp_threads_free(timeline->threads);
	cp_measures_free(cutting->measures);
	cp_window_set_free(cutting->window_set);
	g_ptr_array_unref(timeline->extents);
	g_array_unref(timeline->totals);
	g_ptr_array_unref(timeline->names);
	g_free(timeline->observers);
	g_free(timeline);
	return readout;
}
