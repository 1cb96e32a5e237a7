/* SPDX-License-Identifier: MIT */
#include "source/messages.h"

#include "source/queue.h"

typedef struct {
	bt_stream *stream;
	bt_packet *packet;
	int cpu;
} cpu_stream;

struct cp_messages {
	bt_self_message_iterator *iterator;
	cp_file_reader *reader;
	cp_classes *classes;
	gboolean has_time;
	uint64_t now_ns;

	/* Of cpu_stream, by CPU + 1. */
	GArray *streams;
	/* The ends of the losses that have begun, by the index of their stream. */
	GArray *loss_ends;

	/* One record can make several messages. */
	GQueue waiting;
	gboolean has_ended;
	GError *damage;
};

cp_messages *cp_messages_new(bt_self_message_iterator *iterator, cp_file_reader *reader,
			     cp_classes *classes)
{
	cp_messages *messages = g_new0(cp_messages, 1);

	messages->iterator = iterator;
	messages->reader = reader;
	messages->classes = classes;
	messages->has_time = reader->facts.counts_nanoseconds;
	messages->streams = g_array_new(FALSE, TRUE, sizeof(cpu_stream));
	messages->loss_ends = cp_queue_new();
	return messages;
}

static cpu_stream *stream_at(const cp_messages *messages, size_t index)
{
	return &g_array_index(messages->streams, cpu_stream, index);
}

void cp_messages_free(cp_messages *messages)
{
	if (!messages) {
		return;
	}
	g_queue_clear_full(&messages->waiting, (GDestroyNotify)bt_message_put_ref);
	for (size_t index = 0; index < messages->streams->len; index++) {
		bt_packet_put_ref(stream_at(messages, index)->packet);
		bt_stream_put_ref(stream_at(messages, index)->stream);
	}
	g_array_unref(messages->streams);
	g_array_unref(messages->loss_ends);
	cp_classes_free(messages->classes);
	cp_file_reader_free(messages->reader);
	g_clear_error(&messages->damage);
	g_free(messages);
}

static bt_message *post(cp_messages *messages, bt_message *message)
{
	CP_MUST(message == NULL);
	g_queue_push_tail(&messages->waiting, message);
	return message;
}

static void begin_packet(cp_messages *messages, cpu_stream *lane)
{
	lane->packet = bt_packet_create(lane->stream);
	CP_MUST(lane->packet == NULL);
	if (lane->cpu != CP_NO_CPU) {
		bt_field *context = bt_packet_borrow_context_field(lane->packet);

		bt_field_integer_unsigned_set_value(
			bt_field_structure_borrow_member_field_by_index(context, 0), lane->cpu);
	}
	post(messages,
	     messages->has_time
		     ? bt_message_packet_beginning_create_with_default_clock_snapshot(
			       messages->iterator, lane->packet, messages->now_ns)
		     : bt_message_packet_beginning_create(messages->iterator, lane->packet));
}

static void end_packet(cp_messages *messages, cpu_stream *lane)
{
	post(messages, messages->has_time
			       ? bt_message_packet_end_create_with_default_clock_snapshot(
					 messages->iterator, lane->packet, messages->now_ns)
			       : bt_message_packet_end_create(messages->iterator, lane->packet));
	BT_PACKET_PUT_REF_AND_RESET(lane->packet);
}

static cpu_stream *ensure_stream(cp_messages *messages, int cpu)
{
	const size_t index = cpu + 1;
	cpu_stream *lane;

	if (index >= messages->streams->len) {
		g_array_set_size(messages->streams, index + 1);
	}
	lane = stream_at(messages, index);
	if (lane->stream) {
		return lane;
	}
	lane->cpu = cpu;
	lane->stream = cp_classes_create_stream(messages->classes, cpu);
	/* With no time, the muxer passes this on before any event, and a sink learns of the file.
	 */
	post(messages, bt_message_stream_beginning_create(messages->iterator, lane->stream));
	begin_packet(messages, lane);
	return lane;
}

/* A loss gets a packet of its own, from its beginning to its end: sink.ctf.fs needs that. */
static void send_loss(cp_messages *messages, cpu_stream *lane, const cp_file_record *loss)
{
	const uint64_t end_ns = MAX(loss->loss_end_ns, messages->now_ns);
	bt_message *discarded;

	end_packet(messages, lane);
	discarded = post(
		messages,
		messages->has_time
			? bt_message_discarded_events_create_with_default_clock_snapshots(
				  messages->iterator, lane->stream, messages->now_ns, end_ns)
			: bt_message_discarded_events_create(messages->iterator, lane->stream));
	if (loss->lost_count > 0) {
		bt_message_discarded_events_set_count(discarded, loss->lost_count);
	}
	begin_packet(messages, lane);
	cp_queue_push(messages->loss_ends, end_ns, lane->cpu + 1);
}

static void end_losses(cp_messages *messages, uint64_t until_ns)
{
	const cp_queue_entry *first;

	while ((first = cp_queue_first(messages->loss_ends)) && first->time_ns <= until_ns) {
		messages->now_ns = first->time_ns;
		end_packet(messages, stream_at(messages, first->index));
		begin_packet(messages, stream_at(messages, first->index));
		cp_queue_pop(messages->loss_ends);
	}
}

static void set_integer(bt_field *target, const cp_field_layout *field, const cp_bytes *bytes,
			size_t offset)
{
	const uint64_t value = cp_field_integer(field, bytes, offset);

	if (field->is_signed) {
		bt_field_integer_signed_set_value(target, (int64_t)value);
	} else {
		bt_field_integer_unsigned_set_value(target, value);
	}
}

static void set_field(bt_field *target, const cp_field_layout *field, const cp_file_record *record)
{
	cp_bytes bytes;

	if (field->shape == CP_SHAPE_INTEGER) {
		set_integer(target, field, &record->areas[field->area], field->offset);
		return;
	}
	bytes = cp_field_bytes(field, record->areas);
	if (field->shape == CP_SHAPE_STRING) {
		const char *text = bytes.size > 0 ? (const char *)bytes.data : "";

		bt_field_string_clear(target);
		CP_MUST(bt_field_string_append_with_length(target, text,
							   strnlen(text, bytes.size)));
		return;
	}
	CP_MUST(bt_field_array_dynamic_set_length(target, bytes.size / field->integer_size));
	for (size_t index = 0; index < bytes.size / field->integer_size; index++) {
		set_integer(bt_field_array_borrow_element_field_by_index(target, index), field,
			    &bytes, index * field->integer_size);
	}
}

static bt_message *create_event(const cp_messages *messages, const cpu_stream *lane,
				const cp_file_record *record)
{
	const bt_event_class *event_class =
		cp_classes_event(messages->classes, record->type, record->cpu);
	const GArray *fields = record->type->fields;
	bt_message *message =
		messages->has_time
			? bt_message_event_create_with_packet_and_default_clock_snapshot(
				  messages->iterator, event_class, lane->packet, messages->now_ns)
			: bt_message_event_create_with_packet(messages->iterator, event_class,
							      lane->packet);
	bt_field *context;
	bt_field *payload;

	CP_MUST(message == NULL);
	context = bt_event_borrow_common_context_field(bt_message_event_borrow_event(message));
	payload = bt_event_borrow_payload_field(bt_message_event_borrow_event(message));
	CP_MUST(bt_field_string_set_value(
		bt_field_structure_borrow_member_field_by_index(context, 0), record->procname));
	for (size_t index = 0; index < fields->len; index++) {
		set_field(bt_field_structure_borrow_member_field_by_index(payload, index),
			  &g_array_index(fields, cp_field_layout, index), record);
	}
	return message;
}

static void end_streams(cp_messages *messages)
{
	end_losses(messages, UINT64_MAX);
	for (size_t index = 0; index < messages->streams->len; index++) {
		cpu_stream *lane = stream_at(messages, index);

		if (lane->stream) {
			end_packet(messages, lane);
			post(messages,
			     bt_message_stream_end_create(messages->iterator, lane->stream));
		}
	}
}

/* Returns the message of an event that need not wait behind others; else NULL. */
static bt_message *convert_record(cp_messages *messages)
{
	cp_file_record record;
	cpu_stream *lane;
	bt_message *event;

	if (!messages->reader->next(messages->reader, &record, &messages->damage)) {
		messages->has_ended = TRUE;
		end_streams(messages);
		return NULL;
	}
	end_losses(messages, MAX(messages->now_ns, record.time_ns));
	/* ftrace's default clock can step back a little, and Babeltrace forbids that. */
	messages->now_ns = MAX(messages->now_ns, record.time_ns);
	lane = ensure_stream(messages, record.cpu);
	if (!record.type) {
		send_loss(messages, lane, &record);
		return NULL;
	}
	event = create_event(messages, lane, &record);
	if (messages->waiting.length == 0) {
		return event;
	}
	post(messages, event);
	return NULL;
}

const bt_message *cp_messages_next(cp_messages *messages, GError **error)
{
	if (messages->waiting.length == 0 && !messages->has_ended) {
		const bt_message *event = convert_record(messages);

		if (event) {
			return event;
		}
	}
	if (messages->waiting.length == 0 && messages->damage) {
		g_propagate_error(error, g_error_copy(messages->damage));
	}
	return g_queue_pop_head(&messages->waiting);
}
