/* SPDX-License-Identifier: MIT */
#include "jobs/inputs/timelines.h"

#include <math.h>

#include "jobs/inputs/pipeline.h"
#include "jobs/inputs/stock.h"
#include "jobs/parameters/parameters.h"
#include "jobs/parameters/reading.h"
#include "sink/clocks.h"
#include "sink/label.h"
#include "source/ctf/index.h"

/* What the start of an input tells. One that cannot be read tells nothing, and fails later. */
typedef struct {
	cp_input *input;
	/* The position of the input that it has been joined to; at first, its own. */
	size_t leader;
	gboolean has_markers;
	/* Whether it has been searched for markers in text, which nothing declares. */
	gboolean is_searched;
	const cp_reading *reading;
	/* Whether it has a trace of perf's, of ftrace's, and of another tracer's. */
	gboolean has_perf;
	gboolean has_ftrace;
	gboolean has_own_time;
	char *session;
	/* Where its label is, if it has one that counts; else NULL. */
	char *labelled;
	int64_t offset_ns;
	int64_t first_ns;
	/* CP_NO_TIME until it is needed, since finding it reads the index again. */
	int64_t last_ns;
} outline;

static void clear_outline(void *data)
{
	g_free(((outline *)data)->session);
	g_free(((outline *)data)->labelled);
}

static cp_flow take_outline(void *data, cp_merge *merge)
{
	outline *sketch = data;
	const cp_timeline *timeline = cp_merge_timeline(merge);
	const GPtrArray *traces = cp_merge_traces(merge);

	cp_merge_survey(merge);
	if (cp_warnings_have(cp_timeline_readout(timeline)->warnings, "partial-trace")) {
		/* A damaged trace may have gone on for any time. */
		sketch->last_ns = INT64_MAX;
	}
	for (size_t index = 0; index < traces->len; index++) {
		const cp_trace *trace = traces->pdata[index];
		const gboolean is_guest = cp_trace_is_guest(trace);

		sketch->has_markers |= trace->has_markers;
		sketch->has_perf |= trace->tracer == CP_TRACER_PERF;
		sketch->has_ftrace |= trace->tracer == CP_TRACER_FTRACE;
		if (trace->first_ns == CP_NO_TIME || (is_guest && sketch->has_own_time)) {
			continue;
		}
		if (sketch->first_ns == CP_NO_TIME || trace->first_ns < sketch->first_ns ||
		    (!is_guest && !sketch->has_own_time)) {
			sketch->first_ns = trace->first_ns;
			sketch->offset_ns = trace->offset_ns;
			g_free(sketch->session);
			sketch->session = g_strdup(trace->session);
		}
		sketch->has_own_time |= !is_guest;
	}
	return CP_FLOW_ENDED;
}

static gboolean is_recorded(const cp_input *input)
{
	return input->feeds->len > 0 && !input->stands_alone &&
	       ((const cp_feed *)input->feeds->pdata[0])->kind != CP_FEED_LIVE;
}

static int64_t last_time_of(outline *sketch)
{
	const GPtrArray *feeds = sketch->input->feeds;

	if (sketch->last_ns != CP_NO_TIME) {
		return sketch->last_ns;
	}
	sketch->last_ns = sketch->first_ns;
	for (size_t index = 0; index < feeds->len; index++) {
		const cp_feed *feed = feeds->pdata[index];

		if (feed->kind == CP_FEED_CTF) {
			g_autoptr(cp_ctf_index) packets = cp_ctf_index_new(feed->paths, NULL);
			const int64_t end_ns = packets ? cp_ctf_index_end_ns(packets)
						       : cp_stock_end_ns(feed->paths);

			sketch->last_ns = MAX(sketch->last_ns, end_ns);
		}
	}
	return sketch->last_ns;
}

static gboolean overlap(outline *left, outline *right)
{
	return left->first_ns <= last_time_of(right) && right->first_ns <= last_time_of(left);
}

static size_t leader_of(const outline *outlines, size_t index)
{
	while (outlines[index].leader != index) {
		index = outlines[index].leader;
	}
	return index;
}

static void join(outline *outlines, size_t left, size_t right)
{
	const size_t first = leader_of(outlines, left);
	const size_t second = leader_of(outlines, right);

	outlines[MAX(first, second)].leader = MIN(first, second);
}

static gboolean are_labelled_apart(const outline *left, const outline *right)
{
	return left->labelled && right->labelled && !g_str_equal(left->labelled, right->labelled);
}

static void join_same_traces(outline *outlines, size_t count)
{
	g_autoptr(GHashTable) owners = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);

	for (size_t index = 0; index < count; index++) {
		const GPtrArray *feeds = outlines[index].input->feeds;

		for (size_t feed = 0; feed < feeds->len; feed++) {
			char *identity = cp_feed_identity(feeds->pdata[feed]);
			void *owner;

			if (g_hash_table_lookup_extended(owners, identity, NULL, &owner) &&
			    !are_labelled_apart(&outlines[GPOINTER_TO_SIZE(owner)],
						&outlines[index])) {
				join(outlines, GPOINTER_TO_SIZE(owner), index);
			}
			g_hash_table_insert(owners, identity, GSIZE_TO_POINTER(index));
		}
	}
}

static cp_flow seek_marker(void *data, cp_merge *merge)
{
	outline *sketch = data;
	const cp_flow flow = cp_merge_step(merge);
	const GPtrArray *traces = cp_merge_traces(merge);

	for (size_t index = 0; index < traces->len; index++) {
		sketch->has_markers |= ((const cp_trace *)traces->pdata[index])->has_markers;
	}
	return sketch->has_markers ? CP_FLOW_ENDED : flow;
}

/* Reads up to the first marker, without the user's flags, which could hide it. */
static gboolean holds_markers(outline *sketch)
{
	static const cp_parameter *const groups[] = {cp_reading_parameters, NULL};
	static cp_observer *const nobody[] = {NULL};
	g_autoptr(cp_settings) defaults = NULL;
	g_autoptr(cp_reading) reading = NULL;

	if (!sketch->has_markers && !sketch->is_searched) {
		defaults = cp_settings_new(groups);
		reading = cp_reading_from_settings(defaults, NULL, NULL);
		reading->reader = sketch->reading->reader;
		reading->thread_count = sketch->reading->thread_count;
		reading->partial = TRUE;
		cp_readout_free(cp_pipeline_run(sketch->input, cp_timeline_new(reading, nobody, 0),
						seek_marker, sketch));
		sketch->is_searched = TRUE;
	}
	return sketch->has_markers;
}

/* Two sessions that each have markers are separate experiments, even if they ran at once. */
static gboolean ran_together(outline *left, outline *right)
{
	if (are_labelled_apart(left, right) || !left->has_own_time || !right->has_own_time) {
		return FALSE;
	}
	if (*left->session && g_str_equal(left->session, right->session)) {
		return overlap(left, right);
	}
	return !(left->has_markers && right->has_markers) && overlap(left, right) &&
	       !(holds_markers(left) && holds_markers(right));
}

/* On the raw clock, how far from an input another one starts; 0 if during it. */
static double distance_from(outline *anchor, const outline *guest)
{
	const double start =
		(double)guest->first_ns - (double)guest->offset_ns + (double)anchor->offset_ns;
	const double last =
		anchor->has_own_time ? (double)last_time_of(anchor) : (double)anchor->first_ns;

	return MAX(0, MAX((double)anchor->first_ns - start, start - last));
}

/* perf and ftrace go with the nearest LTTng trace, and without one perf goes with ftrace. */
static void join_guest(outline *outlines, size_t count, size_t guest, gboolean has_lttng)
{
	double least = INFINITY;
	size_t nearest = guest;

	for (size_t index = 0; index < count; index++) {
		outline *anchor = &outlines[index];
		const gboolean fits = has_lttng ? anchor->has_own_time
						: anchor->has_ftrace && !outlines[guest].has_ftrace;

		if (fits && !are_labelled_apart(anchor, &outlines[guest]) &&
		    distance_from(anchor, &outlines[guest]) < least) {
			least = distance_from(anchor, &outlines[guest]);
			nearest = index;
		}
	}
	join(outlines, nearest, guest);
}

static void find_leaders(outline *outlines, size_t count)
{
	gboolean has_lttng = FALSE;

	join_same_traces(outlines, count);
	for (size_t index = 0; index < count; index++) {
		has_lttng |= outlines[index].has_own_time;
		for (size_t earlier = 0; earlier < index; earlier++) {
			if (ran_together(&outlines[earlier], &outlines[index])) {
				join(outlines, earlier, index);
			}
		}
	}
	for (size_t index = 0; index < count; index++) {
		if (!outlines[index].has_own_time &&
		    (outlines[index].has_perf || outlines[index].has_ftrace)) {
			join_guest(outlines, count, index, has_lttng);
		}
	}
}

static GArray *outline_inputs(const GPtrArray *inputs, const cp_reading *reading)
{
	static cp_observer *const nobody[] = {NULL};
	GArray *outlines = g_array_new(FALSE, FALSE, sizeof(outline));

	g_array_set_clear_func(outlines, clear_outline);
	for (size_t index = 0; index < inputs->len; index++) {
		outline sketch = {
			.input = inputs->pdata[index],
			.leader = outlines->len,
			.reading = reading,
			.first_ns = CP_NO_TIME,
			.last_ns = CP_NO_TIME,
		};

		if (is_recorded(sketch.input)) {
			sketch.labelled = cp_reading_uses_labels(reading)
						  ? cp_label_find(sketch.input->path)
						  : NULL;
			cp_readout_free(cp_pipeline_run(sketch.input,
							cp_timeline_new(reading, nobody, 0),
							take_outline, &sketch));
			g_array_append_val(outlines, sketch);
		}
	}
	return outlines;
}

gboolean cp_join_timelines(GPtrArray *inputs, const cp_reading *reading)
{
	g_autoptr(GArray) list = NULL;
	size_t recorded_count = 0;
	gboolean has_markers = FALSE;
	outline *outlines;

	if (cp_reading_uses_labels(reading)) {
		cp_inputs_split_labelled(inputs);
	}
	for (size_t index = 0; index < inputs->len; index++) {
		cp_input_join_chunks(inputs->pdata[index]);
		recorded_count += is_recorded(inputs->pdata[index]);
	}
	if (reading->per_trace || recorded_count < 2) {
		return FALSE;
	}
	list = outline_inputs(inputs, reading);
	outlines = (outline *)list->data;
	find_leaders(outlines, list->len);
	for (size_t index = 0; index < list->len; index++) {
		cp_input *leader = outlines[leader_of(outlines, index)].input;
		cp_input *follower = outlines[index].input;

		has_markers |= outlines[index].has_markers;
		if (leader != follower) {
			g_ptr_array_extend_and_steal(leader->feeds, follower->feeds);
			follower->feeds = g_ptr_array_new();
			g_ptr_array_remove(inputs, follower);
		}
	}
	for (size_t index = 0; index < inputs->len; index++) {
		cp_input_join_chunks(inputs->pdata[index]);
	}
	return has_markers;
}
