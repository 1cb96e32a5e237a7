/* SPDX-License-Identifier: MIT */
#include "source/babeltrace/decoder.h"

#include <stddef.h>

#include "base/error.h"
#include "source/babeltrace/fields.h"
#include "source/environment.h"

#define NS_PER_S 1000000000
/* Indexed by the bits of a handle: a look-up for each event must cost next to nothing. */
#define CACHE_SIZE 1024
#define CACHE_PLACE(handle) ((uintptr_t)(handle) / sizeof(max_align_t) % CACHE_SIZE)

typedef struct {
	const bt_stream *handle;
	cp_stream *stream;
	gboolean has_clock;
	/* What to add to a raw time, or CP_NO_TIME if it takes more than that. */
	int64_t offset_ns;
	int32_t cpu;
} known_stream;

typedef struct {
	const bt_event_class *handle;
	const cp_event_class *class;
	size_t slot_count;
	cp_message_field slots[];
} known_class;

struct cp_decoder {
	cp_consumer *consumer;
	/* From Babeltrace's objects to cp_trace, known_stream, known_class, and to nothing. */
	GHashTable *traces;
	GHashTable *streams;
	GHashTable *classes;
	GHashTable *stream_classes;
	known_stream *stream_cache[CACHE_SIZE];
	const known_class *class_cache[CACHE_SIZE];
};

/* Lost events and lost packets, which Babeltrace gives functions of different names. */
typedef struct {
	const bt_stream *(*stream)(const bt_message *message);
	bt_bool (*has_times)(const bt_stream_class *class);
	const bt_clock_snapshot *(*begin)(const bt_message *message);
	const bt_clock_snapshot *(*end)(const bt_message *message);
	bt_property_availability (*count)(const bt_message *message, uint64_t *count);
} loss_kind;

static const loss_kind lost_events = {
	bt_message_discarded_events_borrow_stream_const,
	bt_stream_class_discarded_events_have_default_clock_snapshots,
	bt_message_discarded_events_borrow_beginning_default_clock_snapshot_const,
	bt_message_discarded_events_borrow_end_default_clock_snapshot_const,
	bt_message_discarded_events_get_count,
};

static const loss_kind lost_packets = {
	bt_message_discarded_packets_borrow_stream_const,
	bt_stream_class_discarded_packets_have_default_clock_snapshots,
	bt_message_discarded_packets_borrow_beginning_default_clock_snapshot_const,
	bt_message_discarded_packets_borrow_end_default_clock_snapshot_const,
	bt_message_discarded_packets_get_count,
};

static void release_stream(void *handle)
{
	bt_stream_put_ref(handle);
}

cp_decoder *cp_decoder_new(cp_consumer *consumer)
{
	cp_decoder *decoder = g_new0(cp_decoder, 1);

	decoder->consumer = consumer;
	decoder->traces = g_hash_table_new(NULL, NULL);
	/* A stream keeps its trace and its classes alive, so that no handle is used twice. */
	decoder->streams = g_hash_table_new_full(NULL, NULL, release_stream, g_free);
	decoder->classes = g_hash_table_new_full(NULL, NULL, NULL, g_free);
	decoder->stream_classes = g_hash_table_new(NULL, NULL);
	return decoder;
}

void cp_decoder_free(cp_decoder *decoder)
{
	g_hash_table_unref(decoder->traces);
	g_hash_table_unref(decoder->streams);
	g_hash_table_unref(decoder->classes);
	g_hash_table_unref(decoder->stream_classes);
	g_free(decoder);
}

static const char *look_up(const void *trace, const char *name)
{
	const bt_value *value = bt_trace_borrow_environment_entry_value_by_name_const(trace, name);

	return value && bt_value_is_string(value) ? bt_value_string_get(value) : NULL;
}

/* What a clock adds to its raw values. */
static int64_t clock_offset_ns(const bt_clock_class *clock)
{
	int64_t offset_ns = 0;

	if (bt_clock_class_cycles_to_ns_from_origin(clock, 0, &offset_ns) !=
	    BT_CLOCK_CLASS_CYCLES_TO_NS_FROM_ORIGIN_STATUS_OK) {
		bt_current_thread_clear_error();
	}
	return offset_ns;
}

/* A CTF stream is a file in its trace's folder; the others are named after their one file. */
static char *location_of(const char *stream_name)
{
	g_autofree char *folder = g_path_get_dirname(stream_name);
	g_autofree char *metadata = g_build_filename(folder, "metadata", NULL);

	if (g_file_test(metadata, G_FILE_TEST_EXISTS) ||
	    g_file_test(folder, G_FILE_TEST_IS_REGULAR)) {
		return g_steal_pointer(&folder);
	}
	return g_strdup(stream_name);
}

/* Tells the consumer of a stream's trace. */
static cp_trace *add_trace(const bt_stream *stream, cp_consumer *consumer)
{
	const bt_trace *handle = bt_stream_borrow_trace_const(stream);
	const bt_clock_class *clock = bt_stream_class_borrow_default_clock_class_const(
		bt_stream_borrow_class_const(stream));
	const char *name =
		bt_stream_get_name(stream) ? bt_stream_get_name(stream) : bt_trace_get_name(handle);
	g_autofree char *location = location_of(name ? name : "the trace");
	cp_environment environment = {look_up, handle, .location = location};

	if (clock) {
		environment.has_clock = TRUE;
		environment.clock_name = bt_clock_class_get_name(clock);
		environment.clock_description = bt_clock_class_get_description(clock);
		environment.counts_from_epoch = bt_clock_class_origin_is_unix_epoch(clock);
		environment.offset_ns = clock_offset_ns(clock);
	}
	return cp_environment_add_trace(&environment, consumer);
}

static cp_trace *trace_of(cp_decoder *decoder, const bt_stream *stream)
{
	const bt_trace *handle = bt_stream_borrow_trace_const(stream);
	const bt_stream_class *class = bt_stream_borrow_class_const(stream);
	const gboolean is_new_class = g_hash_table_add(decoder->stream_classes, (void *)class);
	cp_trace *trace = g_hash_table_lookup(decoder->traces, handle);

	if (!trace) {
		trace = add_trace(stream, decoder->consumer);
		g_hash_table_insert(decoder->traces, (void *)handle, trace);
	}
	for (uint64_t index = 0;
	     is_new_class && index < bt_stream_class_get_event_class_count(class); index++) {
		decoder->consumer->add_event_name(
			decoder->consumer, trace,
			cp_message_class_name(
				bt_stream_class_borrow_event_class_by_index_const(class, index)));
	}
	return trace;
}

G_GNUC_NO_INLINE static known_stream *find_stream(cp_decoder *decoder, const bt_stream *handle)
{
	known_stream *known = g_hash_table_lookup(decoder->streams, handle);
	const bt_clock_class *clock;

	if (known) {
		return known;
	}
	clock = bt_stream_class_borrow_default_clock_class_const(
		bt_stream_borrow_class_const(handle));
	known = g_new0(known_stream, 1);
	known->handle = handle;
	known->stream = decoder->consumer->add_stream(decoder->consumer, trace_of(decoder, handle),
						      bt_stream_get_name(handle));
	known->has_clock = clock != NULL;
	known->offset_ns = clock && bt_clock_class_get_frequency(clock) == NS_PER_S
				   ? clock_offset_ns(clock)
				   : CP_NO_TIME;
	known->cpu = CP_UNKNOWN;
	bt_stream_get_ref(handle);
	g_hash_table_insert(decoder->streams, (void *)handle, known);
	return known;
}

G_GNUC_NO_INLINE static const known_class *find_class(cp_decoder *decoder,
						      const bt_event_class *handle, cp_trace *trace)
{
	known_class *known = g_hash_table_lookup(decoder->classes, handle);
	g_autoptr(GArray) places = NULL;
	cp_event_class *class;

	if (known) {
		return known;
	}
	places = g_array_new(FALSE, FALSE, sizeof(cp_message_field));
	class = cp_message_class_new(handle, trace, places);
	decoder->consumer->add_class(decoder->consumer, class);
	known = g_malloc(sizeof(known_class) + class->requested->len * sizeof(cp_message_field));
	*known = (known_class){handle, class, class->requested->len};
	for (size_t index = 0; index < known->slot_count; index++) {
		const guint position = g_array_index(class->requested, guint, index);

		known->slots[index] = g_array_index(places, cp_message_field, position);
		known->slots[index].is_wanted_as_text =
			cp_event_class_field(class, position)->is_wanted_as_text;
	}
	g_hash_table_insert(decoder->classes, (void *)handle, known);
	return known;
}

static int64_t time_of(const cp_decoder *decoder, const known_stream *known,
		       const bt_clock_snapshot *snapshot)
{
	int64_t time_ns;

	if (bt_clock_snapshot_get_ns_from_origin(snapshot, &time_ns) ==
	    BT_CLOCK_SNAPSHOT_GET_NS_FROM_ORIGIN_STATUS_OK) {
		return time_ns;
	}
	bt_current_thread_clear_error();
	if (known && !*decoder->consumer->failure) {
		cp_fail_input(decoder->consumer->failure,
			      "%s holds a time that does not fit 64 bits of nanoseconds. Check its "
			      "clock's offset and frequency.",
			      known->stream->trace->location);
	}
	return CP_NO_TIME;
}

static inline int64_t event_time(const cp_decoder *decoder, const known_stream *known,
				 const bt_message *message)
{
	const bt_clock_snapshot *snapshot;
	int64_t time_ns;

	if (G_UNLIKELY(!known->has_clock)) {
		return CP_NO_TIME;
	}
	snapshot = bt_message_event_borrow_default_clock_snapshot_const(message);
	if (G_UNLIKELY(known->offset_ns == CP_NO_TIME ||
		       __builtin_add_overflow(bt_clock_snapshot_get_value(snapshot),
					      known->offset_ns, &time_ns))) {
		return time_of(decoder, known, snapshot);
	}
	return time_ns;
}

static inline void take_event(cp_decoder *decoder, const bt_message *message, cp_batch *batch)
{
	const bt_event *event = bt_message_event_borrow_event_const(message);
	const bt_stream *stream_handle = bt_event_borrow_stream_const(event);
	const bt_event_class *class_handle = bt_event_borrow_class_const(event);
	known_stream *stream = decoder->stream_cache[CACHE_PLACE(stream_handle)];
	const known_class *class = decoder->class_cache[CACHE_PLACE(class_handle)];
	cp_field *slots;
	int64_t time_ns;

	if (G_UNLIKELY(!stream || stream->handle != stream_handle)) {
		stream = find_stream(decoder, stream_handle);
		decoder->stream_cache[CACHE_PLACE(stream_handle)] = stream;
	}
	if (G_UNLIKELY(!class || class->handle != class_handle)) {
		class = find_class(decoder, class_handle, stream->stream->trace);
		decoder->class_cache[CACHE_PLACE(class_handle)] = class;
	}
	slots = cp_batch_allocate(batch, class->slot_count, sizeof(cp_field));
	for (size_t index = 0; index < class->slot_count; index++) {
		cp_message_field_read(&class->slots[index], event, batch, &slots[index]);
	}
	time_ns = event_time(decoder, stream, message);
	*cp_batch_add(batch) = (cp_record){CP_RECORD_EVENT, stream->cpu,           time_ns,
					   stream->stream,  .class = class->class, .slots = slots};
}

static known_stream *take_loss(cp_decoder *decoder, const bt_message *message,
			       const loss_kind *kind, cp_batch *batch)
{
	known_stream *known = find_stream(decoder, kind->stream(message));
	cp_record loss = {CP_RECORD_LOSS, known->cpu, CP_NO_TIME, known->stream,
			  .loss_end_ns = CP_NO_TIME};

	if (kind->has_times(bt_stream_borrow_class_const(known->handle))) {
		loss.time_ns = time_of(decoder, known, kind->begin(message));
		loss.loss_end_ns = time_of(decoder, known, kind->end(message));
	}
	if (kind->count(message, &loss.lost_count) != BT_PROPERTY_AVAILABILITY_AVAILABLE) {
		loss.lost_count = 0;
	}
	*cp_batch_add(batch) = loss;
	return known;
}

/* Returns the message's stream, or NULL. */
G_GNUC_NO_INLINE static const known_stream *take_other(cp_decoder *decoder,
						       const bt_message *message, cp_batch *batch)
{
	cp_record record = {.cpu = CP_UNKNOWN, .time_ns = CP_NO_TIME};
	const bt_packet *packet;
	known_stream *known;

	switch (bt_message_get_type(message)) {
	case BT_MESSAGE_TYPE_DISCARDED_EVENTS:
		return take_loss(decoder, message, &lost_events, batch);
	case BT_MESSAGE_TYPE_DISCARDED_PACKETS:
		return take_loss(decoder, message, &lost_packets, batch);
	case BT_MESSAGE_TYPE_MESSAGE_ITERATOR_INACTIVITY:
		record.type = CP_RECORD_IDLE;
		record.time_ns =
			time_of(decoder, NULL,
				bt_message_message_iterator_inactivity_borrow_clock_snapshot_const(
					message));
		*cp_batch_add(batch) = record;
		return NULL;
	case BT_MESSAGE_TYPE_STREAM_END:
		known = find_stream(decoder, bt_message_stream_end_borrow_stream_const(message));
		record.type = CP_RECORD_END_OF_STREAM;
		record.stream = known->stream;
		*cp_batch_add(batch) = record;
		return known;
	case BT_MESSAGE_TYPE_STREAM_BEGINNING:
		return find_stream(decoder,
				   bt_message_stream_beginning_borrow_stream_const(message));
	case BT_MESSAGE_TYPE_PACKET_BEGINNING:
		packet = bt_message_packet_beginning_borrow_packet_const(message);
		known = find_stream(decoder, bt_packet_borrow_stream_const(packet));
		known->cpu = cp_packet_cpu(packet, batch);
		return known;
	default:
		return NULL;
	}
}

void cp_decoder_take(cp_decoder *decoder, bt_message_array_const messages, size_t count,
		     cp_reader *reader, cp_batch *batch)
{
	for (size_t index = 0; index < count; index++) {
		const bt_message *message = messages[index];

		if (G_LIKELY(bt_message_get_type(message) == BT_MESSAGE_TYPE_EVENT)) {
			take_event(decoder, message, batch);
		} else {
			const known_stream *known = take_other(decoder, message, batch);

			if (known) {
				cp_reader_reach(reader, known->stream);
			}
		}
		bt_message_put_ref(message);
	}
}
