/* SPDX-License-Identifier: MIT */
#include "sink/merge.h"

#include "base/error.h"
#include "base/heap.h"
#include "sink/catalog.h"
#include "sink/clocks.h"
#include "sink/cursor.h"
#include "sink/hosts.h"
#include "sink/instant.h"
#include "sink/stretch.h"

/* A few milliseconds' worth, between looks at Ctrl-C and at the progress line. */
#define RECORDS_PER_STEP 16384
/* A stretch looks at every cursor, and looking at so many costs as much as delivering a record by
 * itself. */
#define CURSORS_PER_RECORD 8

struct cp_merge {
	cp_timeline *timeline;
	cp_cutter_set *cutters;
	cp_catalog *catalog;
	/* The records of the present instant, held back until time moves on to be put in order. */
	int64_t now_ns;
	size_t held_count;
	const cp_record *held[CP_MAX_SIMULTANEOUS];
	gboolean is_surveying;
	cp_readout *readout;
	const char *input_path;
	GPtrArray *cursors;
	/* How many cursors were surveyed, and how many have joined the heap. */
	size_t surveyed_count;
	size_t joined_count;
	gboolean is_aligned;
	/* Of cursors, by the time of their next record. The first one's may be out of date. */
	cp_heap *heap;
	gboolean is_first_stale;
	cp_plain_stretch *stretch;
	/* How many records were delivered one by one since the last stretch. */
	size_t single_count;
	/* Whether the readers have yet to hear where the wanted part begins. */
	gboolean may_skip;
	/* Batches that no cursor has. The instant may hold records of those from `free_count` on.
	 */
	GPtrArray *spares;
	size_t free_count;
	GHashTable *damaged_paths;
	gboolean is_complete;
};

static void hand_loss(const cp_merge *merge, const cp_record *record, int64_t time_ns)
{
	const cp_trace *trace = record->stream->trace;
	cp_loss loss = {trace, record->cpu, CP_NO_TIME, CP_NO_TIME, MAX(record->lost_count, 1)};

	if (record->time_ns != CP_NO_TIME) {
		loss.begin_ns = time_ns;
		loss.end_ns = MAX(loss.begin_ns, cp_trace_aligned_time(trace, record->loss_end_ns));
	}
	cp_timeline_loss(merge->timeline, &loss);
}

static inline void hand_over(const cp_merge *merge, const cp_record *record, int64_t time_ns)
{
	if (G_LIKELY(record->type == CP_RECORD_EVENT)) {
		cp_timeline_event(merge->timeline, record, time_ns);
	} else if (record->type == CP_RECORD_LOSS) {
		hand_loss(merge, record, time_ns);
	} else if (record->type == CP_RECORD_END_OF_STREAM) {
		cp_catalog_end_stream(merge->catalog, record->stream);
	} else {
		cp_timeline_idle(merge->timeline, time_ns);
	}
}

G_GNUC_NO_INLINE static void hand_over_in_order(const cp_merge *merge,
						const cp_record *const *records, size_t count,
						int64_t time_ns)
{
	const cp_record *ordered[CP_MAX_SIMULTANEOUS];

	cp_instant_order(merge->cutters, records, count, ordered);
	for (size_t index = 0; index < count; index++) {
		hand_over(merge, ordered[index], time_ns);
	}
}

static inline void hand_over_instant(const cp_merge *merge, const cp_record *const *records,
				     size_t count, int64_t time_ns)
{
	if (G_LIKELY(count == 1)) {
		hand_over(merge, records[0], time_ns);
	} else {
		hand_over_in_order(merge, records, count, time_ns);
	}
}

/* Takes the backlog, which may be NULL. */
static void replay(cp_merge *merge, cp_backlog *backlog)
{
	const size_t total = backlog ? cp_backlog_count(backlog) : 0;

	for (size_t index = 0; index < total && !merge->readout->error;) {
		const int64_t time_ns = cp_backlog_record(backlog, index)->time_ns;
		const cp_record *records[CP_MAX_SIMULTANEOUS];
		size_t count = 0;

		do {
			records[count++] = &cp_backlog_record(backlog, index++)->record;
		} while (index < total && count < CP_MAX_SIMULTANEOUS && time_ns != CP_NO_TIME &&
			 cp_backlog_record(backlog, index)->time_ns == time_ns);
		hand_over_instant(merge, records, count, time_ns);
	}
	cp_backlog_free(backlog);
	merge->is_surveying = cp_cutter_set_is_surveying(merge->cutters);
}

G_GNUC_NO_INLINE static gboolean is_held_back(cp_merge *merge, size_t count)
{
	cp_backlog *due = NULL;
	const gboolean is_held =
		cp_cutter_set_hold(merge->cutters, merge->held, count, merge->now_ns, &due);

	replay(merge, due);
	return is_held;
}

/* Hands the records to the timeline, and leaves none. */
static void flush(cp_merge *merge)
{
	const size_t count = merge->held_count;

	if (count == 0) {
		merge->free_count = merge->spares->len;
		return;
	}
	merge->held_count = 0;
	if (G_LIKELY(!merge->is_surveying) || !is_held_back(merge, count)) {
		hand_over_instant(merge, merge->held, count, merge->now_ns);
	}
	merge->free_count = merge->spares->len;
}

cp_merge *cp_merge_new(cp_timeline *timeline, const char *input_path)
{
	cp_merge *merge = g_new0(cp_merge, 1);

	merge->timeline = timeline;
	merge->cutters = cp_timeline_cutters(timeline);
	merge->catalog = cp_catalog_new(timeline, input_path);
	merge->now_ns = CP_NO_TIME;
	merge->stretch = cp_plain_stretch_new(timeline);
	merge->is_surveying = cp_cutter_set_is_surveying(merge->cutters);
	merge->readout = cp_timeline_readout(timeline);
	merge->input_path = input_path ? input_path : "the trace";
	merge->cursors = g_ptr_array_new_with_free_func((GDestroyNotify)cp_cursor_free);
	merge->heap = cp_heap_new();
	merge->spares = g_ptr_array_new_with_free_func((GDestroyNotify)cp_batch_free);
	merge->damaged_paths = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
	return merge;
}

cp_readout *cp_merge_finish(cp_merge *merge)
{
	cp_readout *readout;

	flush(merge);
	if (merge->is_surveying) {
		replay(merge, cp_cutter_set_release(merge->cutters, TRUE));
	}
	g_ptr_array_unref(merge->cursors);
	g_ptr_array_unref(merge->spares);
	readout = cp_timeline_finish(merge->timeline, merge->is_complete);
	if (merge->is_complete) {
		cp_clocks_check(cp_merge_traces(merge), readout);
	}
	cp_catalog_free(merge->catalog);
	cp_heap_free(merge->heap);
	cp_plain_stretch_free(merge->stretch);
	g_hash_table_unref(merge->damaged_paths);
	g_free(merge);
	return readout;
}

cp_consumer *cp_merge_consumer(const cp_merge *merge)
{
	return cp_catalog_consumer(merge->catalog);
}

const GPtrArray *cp_merge_traces(const cp_merge *merge)
{
	return cp_catalog_traces(merge->catalog);
}

const cp_timeline *cp_merge_timeline(const cp_merge *merge)
{
	return merge->timeline;
}

void cp_merge_add(cp_merge *merge, cp_reader *reader)
{
	g_ptr_array_add(merge->cursors, cp_cursor_new(reader));
}

void cp_merge_expect_damage(cp_merge *merge, const char *stream_path)
{
	g_hash_table_add(merge->damaged_paths, g_strdup(stream_path));
}

static gboolean is_known_damaged(const cp_merge *merge, const cp_cursor *cursor)
{
	const cp_stream *stream = cursor->reader->stream;

	return stream && stream->name && g_hash_table_contains(merge->damaged_paths, stream->name);
}

/* What came before the damage has been delivered, since a cursor fails only at its turn. */
static cp_flow report_damage(cp_merge *merge, const cp_cursor *cursor)
{
	flush(merge);
	if (is_known_damaged(merge, cursor) || cp_timeline_is_over(merge->timeline)) {
		return CP_FLOW_ENDED;
	}
	return cp_cursor_report(cursor, merge->input_path, cp_timeline_reading(merge->timeline),
				merge->readout);
}

G_GNUC_NO_INLINE static cp_flow refill(cp_merge *merge, cp_cursor *cursor)
{
	if (cursor->flow == CP_FLOW_ENDED || cursor->flow == CP_FLOW_FAILED) {
		return cursor->flow;
	}
	if (cursor->batch->count > 0) {
		g_ptr_array_add(merge->spares, cursor->batch);
		cursor->batch =
			merge->free_count > 0
				? g_ptr_array_steal_index_fast(merge->spares, --merge->free_count)
				: cp_batch_new();
	}
	cp_batch_empty(cursor->batch);
	cursor->head = 0;
	cursor->scanned = 0;
	cursor->flow = cursor->reader->fill(cursor->reader, cursor->batch, &cursor->failure);
	return cursor->batch->count == 0 ? cursor->flow : CP_FLOW_GOES_ON;
}

static inline int64_t shift_of(const cp_record *record)
{
	return G_LIKELY(record->stream) ? record->stream->trace->shift_ns : 0;
}

/* With CP_FLOW_GOES_ON, the cursor's head is its next record. */
static inline cp_flow peek(cp_merge *merge, cp_cursor *cursor)
{
	for (;; cursor->head++) {
		const cp_flow flow = cursor->head < cursor->batch->count ? CP_FLOW_GOES_ON
									 : refill(merge, cursor);

		if (flow != CP_FLOW_GOES_ON || !cursor->keeps_one_shift ||
		    cursor->shift_ns == shift_of(&cursor->batch->records[cursor->head])) {
			return flow;
		}
	}
}

static inline void note_time(const cp_record *record)
{
	if (G_LIKELY(record->type == CP_RECORD_EVENT)) {
		cp_trace *trace = record->class->trace;

		trace->has_events = TRUE;
		trace->last_ns = MAX(trace->last_ns, record->time_ns);
		if (G_UNLIKELY(trace->first_ns == CP_NO_TIME ||
			       record->time_ns < trace->first_ns)) {
			trace->first_ns = record->time_ns;
		}
	}
}

cp_flow cp_merge_survey(cp_merge *merge)
{
	for (; merge->surveyed_count < merge->cursors->len; merge->surveyed_count++) {
		cp_cursor *cursor = merge->cursors->pdata[merge->surveyed_count];

		if (peek(merge, cursor) == CP_FLOW_WAITS) {
			return CP_FLOW_WAITS;
		}
		for (size_t index = 0; index < cursor->batch->count; index++) {
			note_time(&cursor->batch->records[index]);
		}
	}
	return CP_FLOW_GOES_ON;
}

/*
 * A muxer upstream has put the traces in order before they were aligned. A second reader of its
 * port reads them again, so each shift can have a cursor of its own.
 */
static void separate_shifts(cp_merge *merge)
{
	const GPtrArray *traces = cp_merge_traces(merge);
	g_autoptr(GHashTable) shifts = g_hash_table_new(g_int64_hash, g_int64_equal);
	cp_cursor *first = merge->cursors->pdata[0];

	for (size_t index = 0; index < traces->len; index++) {
		cp_trace *trace = traces->pdata[index];

		if (trace->shift_ns != 0 && g_hash_table_add(shifts, &trace->shift_ns)) {
			cp_cursor *added;

			cp_merge_add(merge, first->reader->duplicate(first->reader));
			added = merge->cursors->pdata[merge->cursors->len - 1];
			added->keeps_one_shift = first->keeps_one_shift = TRUE;
			added->shift_ns = trace->shift_ns;
		}
	}
}

static void align_hosts(const cp_merge *merge)
{
	g_autoptr(GPtrArray) readers = g_ptr_array_new();

	for (size_t index = 0; index < merge->cursors->len; index++) {
		g_ptr_array_add(readers, ((cp_cursor *)merge->cursors->pdata[index])->reader);
	}
	cp_hosts_align(readers, cp_merge_traces(merge), merge->readout->warnings);
}

/* Traces of other tracers are checked against each other from end to end. */
static gboolean may_read_in_part(const cp_merge *merge)
{
	const GPtrArray *traces = cp_merge_traces(merge);

	for (size_t index = 0; index < traces->len; index++) {
		const cp_trace *trace = traces->pdata[index];

		if (cp_trace_is_guest(trace) || (!trace->counts_from_epoch && traces->len > 1)) {
			return FALSE;
		}
	}
	return TRUE;
}

static cp_flow start(cp_merge *merge)
{
	if (!merge->is_aligned) {
		if (cp_merge_survey(merge) == CP_FLOW_WAITS) {
			return CP_FLOW_WAITS;
		}
		cp_catalog_align(merge->catalog);
		align_hosts(merge);
		if (merge->cursors->len == 1) {
			separate_shifts(merge);
		}
		merge->is_aligned = TRUE;
		merge->may_skip = may_read_in_part(merge);
		if (merge->may_skip) {
			cp_timeline_allow_early_end(merge->timeline);
		}
	}
	for (; merge->joined_count < merge->cursors->len; merge->joined_count++) {
		cp_cursor *cursor = merge->cursors->pdata[merge->joined_count];
		const cp_flow flow = peek(merge, cursor);

		if (flow == CP_FLOW_WAITS || flow == CP_FLOW_FAILED) {
			return flow == CP_FLOW_WAITS ? flow : report_damage(merge, cursor);
		}
		if (flow == CP_FLOW_GOES_ON) {
			cp_heap_push(merge->heap,
				     (cp_heap_item){.key = cp_record_aligned_time(
							    &cursor->batch->records[cursor->head]),
						    .order = merge->joined_count,
						    .data = cursor});
		}
	}
	return CP_FLOW_GOES_ON;
}

/* Moves the first cursor to the place of its next record. */
static cp_flow renew_first(cp_merge *merge)
{
	cp_cursor *cursor = cp_heap_first(merge->heap)->data;
	const cp_flow flow = peek(merge, cursor);

	if (G_LIKELY(flow == CP_FLOW_GOES_ON)) {
		cp_heap_postpone(merge->heap,
				 cp_record_aligned_time(&cursor->batch->records[cursor->head]));
	} else if (flow == CP_FLOW_ENDED && !is_known_damaged(merge, cursor)) {
		cp_heap_pop(merge->heap);
	} else {
		return flow == CP_FLOW_FAILED ? report_damage(merge, cursor) : flow;
	}
	merge->is_first_stale = FALSE;
	return CP_FLOW_GOES_ON;
}

/* Holds the cursor's next record until its instant is over. */
static void deliver_one(cp_merge *merge, cp_cursor *cursor, int64_t time_ns)
{
	const cp_record *record = &cursor->batch->records[cursor->head];

	if (record->type == CP_RECORD_EVENT && record->time_ns != CP_NO_TIME) {
		if (G_UNLIKELY(record->time_ns < cursor->latest_ns) &&
		    !cp_timeline_is_over(merge->timeline) &&
		    !cp_cursor_step_back(cursor, merge->readout->warnings)) {
			return;
		}
		cursor->latest_ns = MAX(cursor->latest_ns, record->time_ns);
	}
	/* A time that steps back, as between packets that overlap, is taken for now. */
	if (time_ns > merge->now_ns || merge->now_ns == CP_NO_TIME ||
	    merge->held_count == CP_MAX_SIMULTANEOUS) {
		flush(merge);
		merge->now_ns = MAX(merge->now_ns, time_ns);
	}
	note_time(record);
	merge->held[merge->held_count++] = record;
	merge->single_count++;
	cursor->head++;
}

static cp_flow deliver_some(cp_merge *merge)
{
	/* While an observer follows, there is none to look for. The first event decides that. */
	const gboolean has_stretches = merge->now_ns == CP_NO_TIME ||
				       cp_timeline_plain_until_ns(merge->timeline) > INT64_MIN;

	for (size_t count = 0; count < RECORDS_PER_STEP && !merge->readout->error; count++) {
		const cp_flow flow = merge->is_first_stale ? renew_first(merge) : CP_FLOW_GOES_ON;
		const cp_heap_item *first = cp_heap_first(merge->heap);

		if (flow != CP_FLOW_GOES_ON) {
			return flow;
		}
		if (!first) {
			merge->is_complete = TRUE;
			return CP_FLOW_ENDED;
		}
		if (has_stretches && first->key > merge->now_ns && !merge->is_surveying &&
		    merge->single_count * CURSORS_PER_RECORD >= merge->cursors->len) {
			flush(merge);
			merge->single_count = 0;
			count += cp_plain_stretch_deliver(merge->stretch, merge->cursors,
							  merge->heap);
		}
		deliver_one(merge, first->data, first->key);
		merge->is_first_stale = TRUE;
	}
	return CP_FLOW_GOES_ON;
}

static void skip_unwanted(cp_merge *merge)
{
	const int64_t from_ns = merge->may_skip && !merge->is_surveying
					? cp_timeline_wanted_from_ns(merge->timeline)
					: CP_NO_TIME;

	for (size_t index = 0; from_ns != CP_NO_TIME && index < merge->cursors->len; index++) {
		cp_reader *reader = ((cp_cursor *)merge->cursors->pdata[index])->reader;

		if (reader->skip) {
			reader->skip(reader, from_ns);
		}
		merge->may_skip = FALSE;
	}
}

cp_flow cp_merge_step(cp_merge *merge)
{
	cp_flow flow = start(merge);

	if (flow == CP_FLOW_GOES_ON) {
		flow = deliver_some(merge);
	}
	if (cp_timeline_is_over(merge->timeline)) {
		merge->is_complete = TRUE;
		flow = CP_FLOW_ENDED;
	}
	if (flow == CP_FLOW_GOES_ON) {
		skip_unwanted(merge);
	} else {
		flush(merge);
	}
	return merge->readout->error ? CP_FLOW_FAILED : flow;
}
