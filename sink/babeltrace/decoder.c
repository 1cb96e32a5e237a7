/* SPDX-License-Identifier: MIT */
#include "sink/babeltrace/decoder.h"

#include <stddef.h>

#include "base/error.h"
#include "sink/babeltrace/fields.h"
#include "sink/babeltrace/losses.h"

#define NS_PER_S 1000000000
/* Of more simultaneous events than this, the rest keep the order in which they came. */
#define MAX_SIMULTANEOUS 64

#define CLASS_CACHE_SIZE 1024

struct cp_known_class {
	const bt_event_class *handle;
	cp_clocked_trace *trace;
	/* What to add to a raw time, or CP_NO_TIME if it takes more than that. */
	int64_t offset_ns;
	cp_event_class class;
	/* The first stream that had one. The others have the same trace and clock. */
	const cp_stream *stream;
	cp_field_index *fields;
	cp_threads_lesson lesson;
};

struct cp_decoder {
	cp_timeline *timeline;
	cp_readout *readout;
	cp_traces *traces;
	cp_threads *threads;
	/* From Babeltrace's objects to cp_stream, to cp_known_class, and to nothing. */
	GHashTable *streams;
	GHashTable *classes;
	GHashTable *declared_stream_classes;
	/* By the bits of a handle: a look-up for each event must cost next to nothing. */
	const cp_known_class *class_cache[CLASS_CACHE_SIZE];
	/* By input, how many of its streams have not ended. */
	GArray *open_streams;
	gboolean is_aligned;

	/* The messages of the present instant. */
	cp_message held[MAX_SIMULTANEOUS];
	size_t held_count;
	int64_t now_ns;
};

static void free_class(void *data)
{
	cp_field_index_free(((cp_known_class *)data)->fields);
	g_free(data);
}

static void release_stream(void *handle)
{
	bt_stream_put_ref(handle);
}

cp_decoder *cp_decoder_new(cp_timeline *timeline, const char *input_path)
{
	cp_decoder *decoder = g_new0(cp_decoder, 1);

	decoder->timeline = timeline;
	decoder->readout = cp_timeline_readout(timeline);
	decoder->traces = cp_traces_new(input_path, cp_timeline_reading(timeline));
	decoder->threads = cp_threads_new();
	decoder->streams = g_hash_table_new_full(NULL, NULL, release_stream, g_free);
	decoder->classes = g_hash_table_new_full(NULL, NULL, NULL, free_class);
	decoder->declared_stream_classes = g_hash_table_new(NULL, NULL);
	decoder->open_streams = g_array_new(FALSE, TRUE, sizeof(size_t));
	decoder->now_ns = CP_NO_TIME;
	return decoder;
}

cp_readout *cp_decoder_finish(cp_decoder *decoder, gboolean is_complete)
{
	cp_readout *readout;

	cp_decoder_flush(decoder);
	readout = cp_timeline_finish(decoder->timeline, is_complete);
	if (is_complete) {
		cp_clocks_check(cp_traces_list(decoder->traces), readout);
	}
	g_hash_table_unref(decoder->classes);
	g_hash_table_unref(decoder->declared_stream_classes);
	g_hash_table_unref(decoder->streams);
	g_array_unref(decoder->open_streams);
	cp_threads_free(decoder->threads);
	cp_traces_free(decoder->traces);
	g_free(decoder);
	return readout;
}

cp_timeline *cp_decoder_timeline(const cp_decoder *decoder)
{
	return decoder->timeline;
}

const GPtrArray *cp_decoder_traces(const cp_decoder *decoder)
{
	return cp_traces_list(decoder->traces);
}

void cp_decoder_align(cp_decoder *decoder)
{
	const GPtrArray *traces = cp_traces_list(decoder->traces);

	for (size_t index = 0; index < traces->len; index++) {
		cp_clocks_align(traces->pdata[index], traces, decoder->readout);
	}
	decoder->is_aligned = TRUE;
}

static const char *name_of(const bt_event_class *class)
{
	const char *name = bt_event_class_get_name(class);

	return name ? name : "unnamed";
}

static void declare_events(cp_decoder *decoder, cp_clocked_trace *trace,
			   const bt_stream_class *class)
{
	if (!g_hash_table_add(decoder->declared_stream_classes, (void *)class)) {
		return;
	}
	for (uint64_t index = 0; index < bt_stream_class_get_event_class_count(class); index++) {
		const char *name =
			name_of(bt_stream_class_borrow_event_class_by_index_const(class, index));

		trace->has_markers |= g_str_equal(name, "causalperf:window_begin");
		cp_timeline_declare(decoder->timeline, &trace->trace, name);
	}
}

static cp_stream *add_stream(cp_decoder *decoder, const bt_stream *handle)
{
	const bt_stream_class *class = bt_stream_borrow_class_const(handle);
	const GPtrArray *traces = cp_traces_list(decoder->traces);
	const size_t trace_count = traces->len;
	cp_stream *stream = g_new0(cp_stream, 1);
	size_t input;

	stream->trace = cp_traces_ensure(decoder->traces, handle);
	stream->name = bt_stream_get_name(handle);
	stream->clock = bt_stream_class_borrow_default_clock_class_const(class);
	stream->cpu = CP_UNKNOWN;
	if (stream->clock) {
		stream->counts_nanoseconds =
			bt_clock_class_get_frequency(stream->clock) == NS_PER_S;
		stream->offset_ns = cp_clock_offset_ns(stream->clock);
	}
	declare_events(decoder, stream->trace, class);
	if (decoder->is_aligned && traces->len > trace_count) {
		cp_clocks_align(stream->trace, traces, decoder->readout);
	}
	input = stream->trace->trace.input;
	g_array_set_size(decoder->open_streams, MAX(decoder->open_streams->len, input + 1));
	g_array_index(decoder->open_streams, size_t, input)++;
	bt_stream_get_ref(handle);
	g_hash_table_insert(decoder->streams, (void *)handle, stream);
	return stream;
}

static cp_stream *stream_for(cp_decoder *decoder, const bt_stream *handle)
{
	cp_stream *stream = g_hash_table_lookup(decoder->streams, handle);

	return stream ? stream : add_stream(decoder, handle);
}

static int64_t time_of(cp_decoder *decoder, const cp_stream *stream,
		       const bt_clock_snapshot *snapshot)
{
	int64_t time_ns;

	if (bt_clock_snapshot_get_ns_from_origin(snapshot, &time_ns) ==
	    BT_CLOCK_SNAPSHOT_GET_NS_FROM_ORIGIN_STATUS_OK) {
		return time_ns;
	}
	bt_current_thread_clear_error();
	if (stream) {
		cp_fail_input(cp_readout_failure(decoder->readout),
			      "%s holds a time that does not fit 64 bits of nanoseconds. Check its "
			      "clock's offset and frequency.",
			      stream->trace->location);
	}
	return CP_NO_TIME;
}

G_GNUC_NO_INLINE static const cp_known_class *add_class(cp_decoder *decoder, const bt_event *event)
{
	cp_known_class *known = g_new0(cp_known_class, 1);

	known->handle = bt_event_borrow_class_const(event);
	known->stream = stream_for(decoder, bt_event_borrow_stream_const(event));
	known->trace = known->stream->trace;
	known->trace->has_events = TRUE;
	known->offset_ns =
		known->stream->counts_nanoseconds ? known->stream->offset_ns : CP_NO_TIME;
	known->class = (cp_event_class){
		.index = g_hash_table_size(decoder->classes),
		.name = name_of(known->handle),
		.trace = &known->trace->trace,
	};
	known->fields = cp_field_index_new(known->handle);
	known->lesson =
		cp_threads_lesson_for(&known->class, cp_timeline_curiosity(decoder->timeline));
	g_hash_table_insert(decoder->classes, (void *)known->handle, known);
	return known;
}

static const cp_known_class *class_of(cp_decoder *decoder, const bt_event *event)
{
	const bt_event_class *handle = bt_event_borrow_class_const(event);
	const cp_known_class **cached =
		&decoder->class_cache[(uintptr_t)handle / sizeof(max_align_t) % CLASS_CACHE_SIZE];

	if (G_UNLIKELY(!*cached || (*cached)->handle != handle)) {
		const cp_known_class *known = g_hash_table_lookup(decoder->classes, handle);

		*cached = known ? known : add_class(decoder, event);
	}
	return *cached;
}

static inline int64_t event_time(cp_decoder *decoder, const cp_known_class *class,
				 const bt_message *message)
{
	const bt_clock_snapshot *snapshot;
	int64_t time_ns;

	if (G_UNLIKELY(class->offset_ns == CP_NO_TIME) && !class->stream->clock) {
		return CP_NO_TIME;
	}
	snapshot = bt_message_event_borrow_default_clock_snapshot_const(message);
	if (G_UNLIKELY(class->offset_ns == CP_NO_TIME ||
		       __builtin_add_overflow(bt_clock_snapshot_get_value(snapshot),
					      class->offset_ns, &time_ns))) {
		return time_of(decoder, class->stream, snapshot);
	}
	return time_ns;
}

static inline void admit_event(cp_decoder *decoder, const bt_message *message, cp_message *queued)
{
	const bt_event *event = bt_message_event_borrow_event_const(message);
	const cp_known_class *class = class_of(decoder, event);
	const int64_t time_ns = event_time(decoder, class, message);
	cp_clocked_trace *trace = class->trace;

	*queued = (cp_message){message, event, class, NULL, trace, time_ns};
	trace->last_ns = MAX(trace->last_ns, time_ns);
	if (G_UNLIKELY(trace->first_ns == CP_NO_TIME || time_ns < trace->first_ns)) {
		trace->first_ns = time_ns;
	}
}

static void admit_loss(cp_decoder *decoder, cp_message *queued, const cp_loss_kind *kind)
{
	const bt_stream *handle = kind->stream(queued->message);

	queued->stream = stream_for(decoder, handle);
	if (kind->has_times(bt_stream_borrow_class_const(handle))) {
		queued->time_ns = time_of(decoder, queued->stream, kind->begin(queued->message));
	}
}

/* Returns whether the message has to wait its turn. */
G_GNUC_NO_INLINE static gboolean admit_other(cp_decoder *decoder, cp_message *queued,
					     bt_message_type type)
{
	const bt_message *message = queued->message;
	const bt_packet *packet;

	switch (type) {
	case BT_MESSAGE_TYPE_DISCARDED_EVENTS:
		admit_loss(decoder, queued, &cp_lost_events);
		return TRUE;
	case BT_MESSAGE_TYPE_DISCARDED_PACKETS:
		admit_loss(decoder, queued, &cp_lost_packets);
		return TRUE;
	case BT_MESSAGE_TYPE_MESSAGE_ITERATOR_INACTIVITY:
		queued->time_ns =
			time_of(decoder, NULL,
				bt_message_message_iterator_inactivity_borrow_clock_snapshot_const(
					message));
		return TRUE;
	case BT_MESSAGE_TYPE_STREAM_END:
		queued->stream =
			stream_for(decoder, bt_message_stream_end_borrow_stream_const(message));
		return TRUE;
	case BT_MESSAGE_TYPE_STREAM_BEGINNING:
		queued->stream = stream_for(
			decoder, bt_message_stream_beginning_borrow_stream_const(message));
		return FALSE;
	case BT_MESSAGE_TYPE_PACKET_BEGINNING:
		packet = bt_message_packet_beginning_borrow_packet_const(message);
		queued->stream = stream_for(decoder, bt_packet_borrow_stream_const(packet));
		queued->stream->cpu = cp_packet_cpu(packet);
		return FALSE;
	default:
		return FALSE;
	}
}

gboolean cp_decoder_admit(cp_decoder *decoder, const bt_message *message, cp_message *queued)
{
	const bt_message_type type = bt_message_get_type(message);

	if (G_LIKELY(type == BT_MESSAGE_TYPE_EVENT)) {
		admit_event(decoder, message, queued);
		return TRUE;
	}
	*queued = (cp_message){.message = message, .time_ns = CP_NO_TIME};
	if (!admit_other(decoder, queued, type)) {
		bt_message_put_ref(message);
		return FALSE;
	}
	queued->trace = queued->stream ? queued->stream->trace : NULL;
	return TRUE;
}

static cp_event make_event(const cp_decoder *decoder, const cp_message *message,
			   cp_event_record *record)
{
	*record = (cp_event_record){message->event, message->class->fields, decoder->threads};
	return (cp_event){&message->class->class, decoder->now_ns, record};
}

static inline void hand_event(cp_decoder *decoder, const cp_message *message)
{
	cp_event_record record;
	const cp_event event = make_event(decoder, message, &record);

	cp_timeline_event(decoder->timeline, &event);
	if (message->class->lesson) {
		message->class->lesson(decoder->threads, &event);
	}
}

static void hand_loss(cp_decoder *decoder, const cp_message *message, const cp_loss_kind *kind)
{
	const cp_stream *stream = message->stream;
	cp_loss loss = {&stream->trace->trace, stream->cpu, CP_NO_TIME, CP_NO_TIME, 1};
	uint64_t count;

	if (kind->count(message->message, &count) == BT_PROPERTY_AVAILABILITY_AVAILABLE) {
		loss.count = MAX(count, 1);
	}
	if (message->time_ns != CP_NO_TIME) {
		const int64_t end_ns = time_of(decoder, stream, kind->end(message->message));

		loss.begin_ns = decoder->now_ns;
		loss.end_ns = MAX(loss.begin_ns, cp_time_after(end_ns, stream->trace->shift_ns));
	}
	cp_timeline_loss(decoder->timeline, &loss);
	if (loss.trace->tracer == CP_TRACER_LTTNG_KERNEL) {
		cp_threads_forget_cpu(decoder->threads, loss.trace->host, loss.cpu);
	}
}

static void hand_stream_end(cp_decoder *decoder, cp_stream *stream)
{
	const size_t input = stream->trace->trace.input;

	if (!stream->has_ended && --g_array_index(decoder->open_streams, size_t, input) == 0 &&
	    decoder->open_streams->len > 1) {
		cp_timeline_end_input(decoder->timeline, input);
	}
	stream->has_ended = TRUE;
}

G_GNUC_NO_INLINE static void hand_other(cp_decoder *decoder, const cp_message *message)
{
	switch (bt_message_get_type(message->message)) {
	case BT_MESSAGE_TYPE_DISCARDED_EVENTS:
		hand_loss(decoder, message, &cp_lost_events);
		break;
	case BT_MESSAGE_TYPE_DISCARDED_PACKETS:
		hand_loss(decoder, message, &cp_lost_packets);
		break;
	case BT_MESSAGE_TYPE_STREAM_END:
		hand_stream_end(decoder, message->stream);
		break;
	default:
		cp_timeline_idle(decoder->timeline, decoder->now_ns);
		break;
	}
}

static inline void hand_over(cp_decoder *decoder, const cp_message *message)
{
	if (G_LIKELY(message->event)) {
		hand_event(decoder, message);
	} else {
		hand_other(decoder, message);
	}
	bt_message_put_ref(message->message);
}

static cp_cut preview(cp_decoder *decoder, const cp_message *message)
{
	cp_event_record record;
	cp_event event;

	if (!message->event) {
		return CP_CUT_NONE;
	}
	event = make_event(decoder, message, &record);
	return cp_timeline_preview(decoder->timeline, &event);
}

static const cp_stream *stream_of(cp_decoder *decoder, const cp_message *message)
{
	return message->event ? stream_for(decoder, bt_event_borrow_stream_const(message->event))
			      : message->stream;
}

/*
 * A window holds the events at the very times of its begin and its end, whichever stream the merge
 * happened to take first. So begins go early and ends late, while each stream keeps its order.
 */
G_GNUC_NO_INLINE static void hand_over_simultaneous(cp_decoder *decoder)
{
	enum {
		EARLY,
		MIDDLE,
		LATE
	} turns[MAX_SIMULTANEOUS];
	const cp_stream *streams[MAX_SIMULTANEOUS];
	const cp_message *held = decoder->held;

	for (size_t index = 0; index < decoder->held_count; index++) {
		const cp_cut cut = preview(decoder, &held[index]);

		streams[index] = stream_of(decoder, &held[index]);
		turns[index] = cut == CP_CUT_BEGINS ? EARLY : cut == CP_CUT_ENDS ? LATE : MIDDLE;
		for (size_t earlier = 0; earlier < index; earlier++) {
			if (streams[earlier] == streams[index] && cut == CP_CUT_BEGINS) {
				turns[earlier] = EARLY;
			} else if (streams[earlier] == streams[index]) {
				turns[index] = MAX(turns[index], turns[earlier]);
			}
		}
	}
	for (unsigned turn = EARLY; turn <= LATE; turn++) {
		for (size_t index = 0; index < decoder->held_count; index++) {
			if (turns[index] == turn) {
				hand_over(decoder, &held[index]);
			}
		}
	}
}

static inline void flush(cp_decoder *decoder)
{
	if (decoder->held_count == 1) {
		hand_over(decoder, &decoder->held[0]);
	} else {
		hand_over_simultaneous(decoder);
	}
	decoder->held_count = 0;
}

void cp_decoder_flush(cp_decoder *decoder)
{
	flush(decoder);
}

void cp_decoder_deliver(cp_decoder *decoder, const cp_message *messages, size_t count)
{
	for (const cp_message *message = messages; message < messages + count; message++) {
		const int64_t time_ns = cp_message_aligned_ns(message);

		/* A time that steps back, as between packets that overlap, is taken for now. */
		if (time_ns > decoder->now_ns || decoder->now_ns == CP_NO_TIME ||
		    decoder->held_count == MAX_SIMULTANEOUS) {
			flush(decoder);
			decoder->now_ns = MAX(decoder->now_ns, time_ns);
		}
		decoder->held[decoder->held_count++] = *message;
	}
}
