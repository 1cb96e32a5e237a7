/* SPDX-License-Identifier: MIT */
#include "sink/babeltrace/merge.h"

#include <sys/resource.h>

#include "base/error.h"

#define DELIVERIES_PER_STEP 4096
/* For the standard streams, the output, and what observers open. */
#define SPARE_FILES 32

typedef struct {
	int64_t time_ns;
	/* Breaks ties, so that the order depends on nothing but the input. */
	size_t rank;
	cp_cursor *cursor;
	const cp_message *message;
} heap_entry;

struct cp_merge {
	cp_cursor_pool pool;
	cp_readout *readout;
	const char *input_path;
	gboolean is_partial;
	GPtrArray *cursors;
	/* How many cursors were surveyed, and how many have joined the heap. */
	size_t surveyed_count;
	size_t joined_count;
	gboolean is_aligned;
	/* The earliest is first. Its message is NULL once that has been delivered. */
	GArray *heap;
	GHashTable *damaged_paths;
	gboolean is_complete;
};

static size_t count_files_allowed(void)
{
	g_autoptr(GDir) descriptors = g_dir_open("/proc/self/fd", 0, NULL);
	struct rlimit limit;
	size_t taken = SPARE_FILES;

	while (descriptors && g_dir_read_name(descriptors)) {
		taken++;
	}
	if (getrlimit(RLIMIT_NOFILE, &limit) != 0 || limit.rlim_cur <= taken) {
		return 1;
	}
	return MIN(limit.rlim_cur - taken, G_MAXINT);
}

static cp_cursor *add_cursor(cp_merge *merge, uint64_t port)
{
	cp_cursor *cursor = cp_cursor_new(
		&merge->pool,
		bt_self_component_sink_borrow_input_port_by_index(merge->pool.sink, port));

	g_ptr_array_add(merge->cursors, cursor);
	return cursor;
}

cp_merge *cp_merge_new(bt_self_component_sink *sink, cp_timeline *timeline, const char *input_path)
{
	const uint64_t port_count = bt_component_sink_get_input_port_count(
		bt_self_component_sink_as_component_sink(sink));
	cp_merge *merge = g_new0(cp_merge, 1);

	merge->pool.sink = sink;
	merge->pool.decoder = cp_decoder_new(timeline, input_path);
	merge->pool.max_open = count_files_allowed();
	merge->readout = cp_timeline_readout(timeline);
	merge->input_path = input_path ? input_path : "the trace";
	merge->is_partial = cp_timeline_reading(timeline)->partial;
	merge->cursors = g_ptr_array_new_with_free_func((GDestroyNotify)cp_cursor_free);
	merge->heap = g_array_new(FALSE, FALSE, sizeof(heap_entry));
	merge->damaged_paths = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
	for (uint64_t port = 0; port < port_count; port++) {
		add_cursor(merge, port);
	}
	return merge;
}

cp_readout *cp_merge_finish(cp_merge *merge)
{
	cp_readout *readout;

	g_ptr_array_unref(merge->cursors);
	readout = cp_decoder_finish(merge->pool.decoder, merge->is_complete);
	g_array_unref(merge->heap);
	g_hash_table_unref(merge->damaged_paths);
	g_free(merge);
	return readout;
}

void cp_merge_expect_damage(cp_merge *merge, const char *stream_path)
{
	g_hash_table_add(merge->damaged_paths, g_strdup(stream_path));
}

const cp_decoder *cp_merge_decoder(const cp_merge *merge)
{
	return merge->pool.decoder;
}

static gboolean is_known_damaged(const cp_merge *merge, const cp_cursor *cursor)
{
	const cp_stream *stream = cp_cursor_stream(cursor);

	return stream && stream->name && g_hash_table_contains(merge->damaged_paths, stream->name);
}

/* What came before the damage has been delivered, since a cursor fails only at its turn. */
static cp_flow report_damage(cp_merge *merge, const cp_cursor *cursor)
{
	const char *name = cp_cursor_place(cursor);

	if (!name) {
		cp_fail_input(cp_readout_failure(merge->readout), "Cannot read %s: %s.",
			      merge->input_path, cp_cursor_failure(cursor));
		return CP_FLOW_FAILED;
	}
	if (is_known_damaged(merge, cursor)) {
		return CP_FLOW_ENDED;
	}
	if (merge->is_partial) {
		cp_warn(merge->readout->warnings, "partial-trace",
			"%s is damaged (%s). Only the windows before the damage were read.", name,
			cp_cursor_failure(cursor));
		return CP_FLOW_ENDED;
	}
	cp_fail_input(cp_readout_failure(merge->readout),
		      "Cannot read all of %s: %s. If it was cut short, --partial uses the windows "
		      "before the damage.",
		      name, cp_cursor_failure(cursor));
	return CP_FLOW_FAILED;
}

cp_flow cp_merge_survey(cp_merge *merge)
{
	for (; merge->surveyed_count < merge->cursors->len; merge->surveyed_count++) {
		const cp_message *message;

		if (cp_cursor_peek(merge->cursors->pdata[merge->surveyed_count], &message) ==
		    CP_FLOW_WAITS) {
			return CP_FLOW_WAITS;
		}
	}
	return CP_FLOW_GOES_ON;
}

/*
 * A muxer upstream has put the traces in order before they were aligned. A second iterator on its
 * port reads them again, so each shift can have a cursor of its own.
 */
static void separate_shifts(cp_merge *merge)
{
	const GPtrArray *traces = cp_decoder_traces(merge->pool.decoder);
	g_autoptr(GHashTable) shifts = g_hash_table_new(g_int64_hash, g_int64_equal);

	for (size_t index = 0; index < traces->len; index++) {
		cp_clocked_trace *trace = traces->pdata[index];

		if (trace->shift_ns != 0 && g_hash_table_add(shifts, &trace->shift_ns)) {
			cp_cursor_keep_shift(merge->cursors->pdata[0], 0);
			cp_cursor_keep_shift(add_cursor(merge, 0), trace->shift_ns);
		}
	}
}

static gboolean is_before(const heap_entry *left, const heap_entry *right)
{
	return left->time_ns < right->time_ns ||
	       (left->time_ns == right->time_ns && left->rank < right->rank);
}

static void sift_down(GArray *heap, size_t position)
{
	heap_entry *entries = (heap_entry *)heap->data;

	for (size_t child = 2 * position + 1; child < heap->len; child = 2 * position + 1) {
		const heap_entry parent = entries[position];

		child += child + 1 < heap->len && is_before(&entries[child + 1], &entries[child]);
		if (!is_before(&entries[child], &parent)) {
			return;
		}
		entries[position] = entries[child];
		entries[child] = parent;
		position = child;
	}
}

static cp_flow fill_heap(cp_merge *merge)
{
	for (; merge->joined_count < merge->cursors->len; merge->joined_count++) {
		heap_entry entry = {
			.rank = merge->joined_count,
			.cursor = merge->cursors->pdata[merge->joined_count],
		};
		const cp_flow flow = cp_cursor_peek(entry.cursor, &entry.message);

		if (flow == CP_FLOW_WAITS) {
			return flow;
		}
		if (flow == CP_FLOW_FAILED) {
			return report_damage(merge, entry.cursor);
		}
		if (flow == CP_FLOW_GOES_ON) {
			entry.time_ns = cp_message_aligned_ns(entry.message);
			g_array_append_val(merge->heap, entry);
		}
	}
	for (size_t position = merge->heap->len / 2; position-- > 0;) {
		sift_down(merge->heap, position);
	}
	return CP_FLOW_GOES_ON;
}

static cp_flow start(cp_merge *merge)
{
	if (!merge->is_aligned) {
		if (cp_merge_survey(merge) == CP_FLOW_WAITS) {
			return CP_FLOW_WAITS;
		}
		cp_decoder_align(merge->pool.decoder);
		if (merge->cursors->len == 1) {
			separate_shifts(merge);
		}
		merge->is_aligned = TRUE;
	}
	return merge->joined_count < merge->cursors->len ? fill_heap(merge) : CP_FLOW_GOES_ON;
}

/* Gives the first entry its next message, and moves it to its place. */
static cp_flow renew_first(cp_merge *merge)
{
	heap_entry *first = (heap_entry *)merge->heap->data;
	const cp_flow flow = cp_cursor_peek(first->cursor, &first->message);

	if (flow == CP_FLOW_WAITS) {
		return flow;
	}
	if (flow == CP_FLOW_FAILED) {
		return report_damage(merge, first->cursor);
	}
	if (flow == CP_FLOW_ENDED) {
		if (is_known_damaged(merge, first->cursor)) {
			return CP_FLOW_ENDED;
		}
		g_array_remove_index_fast(merge->heap, 0);
	} else {
		first->time_ns = cp_message_aligned_ns(first->message);
	}
	sift_down(merge->heap, 0);
	return CP_FLOW_GOES_ON;
}

static cp_flow deliver_some(cp_merge *merge)
{
	for (size_t count = 0; count < DELIVERIES_PER_STEP && !merge->readout->error; count++) {
		heap_entry *first = (heap_entry *)merge->heap->data;
		const cp_flow flow = merge->heap->len > 0 && !first->message ? renew_first(merge)
									     : CP_FLOW_GOES_ON;

		if (flow != CP_FLOW_GOES_ON) {
			return flow;
		}
		if (merge->heap->len == 0) {
			merge->is_complete = TRUE;
			return CP_FLOW_ENDED;
		}
		cp_cursor_deliver(first->cursor, merge->heap->len == 1);
		first->message = NULL;
	}
	return CP_FLOW_GOES_ON;
}

cp_flow cp_merge_step(cp_merge *merge)
{
	cp_flow flow = start(merge);

	if (flow == CP_FLOW_GOES_ON) {
		flow = deliver_some(merge);
	}
	if (flow != CP_FLOW_GOES_ON) {
		cp_decoder_flush(merge->pool.decoder);
	}
	return merge->readout->error ? CP_FLOW_FAILED : flow;
}
