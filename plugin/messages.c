/* SPDX-License-Identifier: MIT */
#include "plugin/messages.h"

#include "base/heap.h"
#include "source/open.h"

typedef struct {
	bt_stream *stream;
	bt_packet *packet;
	int cpu;
} cpu_stream;

struct cp_messages {
	cp_consumer consumer;
	const char *format;
	const char *path;
	/* Babeltrace has its own of these, so one of each serves the reader. */
	cp_trace trace;
	cp_stream stream;
	GPtrArray *event_classes;

	cp_reader *reader;
	cp_batch *batch;
	size_t head;
	/* What follows the batch. */
	cp_flow flow;

	bt_self_message_iterator *iterator;
	cp_classes *classes;
	gboolean has_time;
	uint64_t now_ns;

	/* Of cpu_stream, by CPU + 1. */
	GArray *streams;
	/* The ends of the losses that have begun, by the index of their stream. */
	cp_heap *loss_ends;

	/* One record can make several messages. */
	GQueue waiting;
	gboolean has_ended;
	GError *damage;
};

static cp_trace *add_trace(cp_consumer *consumer, G_GNUC_UNUSED const cp_trace *description)
{
	return &((cp_messages *)consumer)->trace;
}

static cp_stream *add_stream(cp_consumer *consumer, G_GNUC_UNUSED cp_trace *trace,
			     G_GNUC_UNUSED const char *name)
{
	return &((cp_messages *)consumer)->stream;
}

/* The slots are the payload's fields in their order, then the thread's name, then other contexts.
 */
static void add_class(cp_consumer *consumer, cp_event_class *class)
{
	GPtrArray *classes = ((cp_messages *)consumer)->event_classes;

	class->index = classes->len;
	g_ptr_array_add(classes, class);
	for (size_t index = 0; index < cp_event_class_payload_count(class); index++) {
		cp_event_class_request_at(class, index);
	}
	class->comm = cp_event_class_request_context(class, "procname");
	for (size_t index = 0; index < class->fields->len; index++) {
		if (cp_is_own_context(cp_event_class_field(class, index))) {
			cp_event_class_request_at(class, index);
		}
	}
}

cp_messages *cp_messages_open(const char *format, const char *path, GError **error)
{
	cp_messages *messages = g_new0(cp_messages, 1);

	messages->consumer =
		(cp_consumer){add_trace, add_stream, NULL, add_class, .failure = &messages->damage};
	messages->reader = cp_reader_open(format, path, &messages->consumer, error);
	if (!messages->reader) {
		g_free(messages);
		return NULL;
	}
	messages->reader->keeps_raw_times = TRUE;
	messages->format = format;
	messages->path = path;
	messages->event_classes =
		g_ptr_array_new_with_free_func((GDestroyNotify)cp_event_class_free);
	messages->batch = cp_batch_new();
	messages->has_time = messages->reader->facts->counts_nanoseconds;
	messages->streams = g_array_new(FALSE, TRUE, sizeof(cpu_stream));
	messages->loss_ends = cp_heap_new();
	return messages;
}

gboolean cp_messages_have_times(const cp_messages *messages)
{
	return messages->has_time;
}

void cp_messages_attach(cp_messages *messages, bt_self_message_iterator *iterator,
			int64_t offset_ns)
{
	messages->iterator = iterator;
	messages->classes =
		cp_classes_new(bt_self_message_iterator_borrow_component(iterator), messages->path,
			       messages->format, messages->reader->facts, offset_ns);
}

static cpu_stream *stream_at(const cp_messages *messages, size_t index)
{
	return &g_array_index(messages->streams, cpu_stream, index);
}

void cp_messages_free(cp_messages *messages)
{
	if (messages) {
		g_queue_clear_full(&messages->waiting, (GDestroyNotify)bt_message_put_ref);
		for (size_t index = 0; index < messages->streams->len; index++) {
			bt_packet_put_ref(stream_at(messages, index)->packet);
			bt_stream_put_ref(stream_at(messages, index)->stream);
		}
		g_array_unref(messages->streams);
		cp_heap_free(messages->loss_ends);
		cp_classes_free(messages->classes);
		cp_reader_free(messages->reader);
		cp_batch_free(messages->batch);
		g_ptr_array_unref(messages->event_classes);
		g_clear_error(&messages->damage);
		g_free(messages);
	}
}

static bt_message *post(cp_messages *messages, bt_message *message)
{
	CP_MUST(message == NULL);
	g_queue_push_tail(&messages->waiting, message);
	return message;
}

static void begin_packet(cp_messages *messages, cpu_stream *output)
{
	output->packet = bt_packet_create(output->stream);
	CP_MUST(output->packet == NULL);
	if (output->cpu != CP_NO_CPU) {
		bt_field *context = bt_packet_borrow_context_field(output->packet);

		bt_field_integer_unsigned_set_value(
			bt_field_structure_borrow_member_field_by_index(context, 0), output->cpu);
	}
	post(messages,
	     messages->has_time
		     ? bt_message_packet_beginning_create_with_default_clock_snapshot(
			       messages->iterator, output->packet, messages->now_ns)
		     : bt_message_packet_beginning_create(messages->iterator, output->packet));
}

static void end_packet(cp_messages *messages, cpu_stream *output)
{
	post(messages, messages->has_time
			       ? bt_message_packet_end_create_with_default_clock_snapshot(
					 messages->iterator, output->packet, messages->now_ns)
			       : bt_message_packet_end_create(messages->iterator, output->packet));
	BT_PACKET_PUT_REF_AND_RESET(output->packet);
}

static cpu_stream *ensure_stream(cp_messages *messages, int cpu)
{
	const size_t index = cpu + 1;
	cpu_stream *output;

	if (index >= messages->streams->len) {
		g_array_set_size(messages->streams, index + 1);
	}
	output = stream_at(messages, index);
	if (output->stream) {
		return output;
	}
	output->cpu = cpu;
	output->stream = cp_classes_create_stream(messages->classes, cpu);
	/* With no time, the muxer passes this on before any event, and a sink learns of the file.
	 */
	post(messages, bt_message_stream_beginning_create(messages->iterator, output->stream));
	begin_packet(messages, output);
	return output;
}

/* A loss gets a packet of its own, from its beginning to its end: sink.ctf.fs needs that. */
static void send_loss(cp_messages *messages, cpu_stream *output, const cp_record *loss)
{
	const uint64_t end_ns = loss->loss_end_ns;
	bt_message *discarded;

	end_packet(messages, output);
	discarded = post(
		messages,
		messages->has_time
			? bt_message_discarded_events_create_with_default_clock_snapshots(
				  messages->iterator, output->stream, messages->now_ns, end_ns)
			: bt_message_discarded_events_create(messages->iterator, output->stream));
	if (loss->lost_count > 0) {
		bt_message_discarded_events_set_count(discarded, loss->lost_count);
	}
	begin_packet(messages, output);
	cp_heap_push(messages->loss_ends,
		     (cp_heap_item){.key = (int64_t)end_ns, .order = output->cpu + 1});
}

static void end_losses(cp_messages *messages, uint64_t until_ns)
{
	const cp_heap_item *first;

	while ((first = cp_heap_first(messages->loss_ends)) && (uint64_t)first->key <= until_ns) {
		messages->now_ns = (uint64_t)first->key;
		end_packet(messages, stream_at(messages, first->order));
		begin_packet(messages, stream_at(messages, first->order));
		cp_heap_pop(messages->loss_ends);
	}
}

static void set_field(bt_field *target, const cp_field *value)
{
	if (value->type == CP_FIELD_SIGNED) {
		bt_field_integer_signed_set_value(target, value->integer);
	} else if (value->type == CP_FIELD_UNSIGNED) {
		bt_field_integer_unsigned_set_value(target, (uint64_t)value->integer);
	} else if (value->type == CP_FIELD_REAL) {
		bt_field_real_double_precision_set_value(target, value->real);
	} else if (value->type == CP_FIELD_STRING) {
		CP_MUST(bt_field_string_set_value(target, value->text));
	} else {
		CP_MUST(bt_field_array_dynamic_set_length(target, value->length));
		for (size_t index = 0; index < value->length; index++) {
			set_field(bt_field_array_borrow_element_field_by_index(target, index),
				  &value->elements[index]);
		}
	}
}

static void set_optional(bt_field *target, const cp_field *value)
{
	bt_field_option_set_has_field(target, value->type != CP_FIELD_ABSENT);
	if (value->type != CP_FIELD_ABSENT) {
		set_field(bt_field_option_borrow_field(target), value);
	}
}

static bt_message *create_event(const cp_messages *messages, const cpu_stream *output,
				const cp_record *record)
{
	const bt_event_class *event_class =
		cp_classes_event(messages->classes, record->class, record->cpu);
	const size_t count = record->class->comm - 1;
	bt_message *message =
		messages->has_time
			? bt_message_event_create_with_packet_and_default_clock_snapshot(
				  messages->iterator, event_class, output->packet, messages->now_ns)
			: bt_message_event_create_with_packet(messages->iterator, event_class,
							      output->packet);
	bt_field *context;
	bt_field *payload;

	CP_MUST(message == NULL);
	context = bt_event_borrow_common_context_field(bt_message_event_borrow_event(message));
	payload = bt_event_borrow_payload_field(bt_message_event_borrow_event(message));
	set_field(bt_field_structure_borrow_member_field_by_index(context, 0),
		  &record->slots[count]);
	for (size_t index = 0; index < count; index++) {
		(cp_event_class_field(record->class, index)->is_optional ? set_optional
									 : set_field)(
			bt_field_structure_borrow_member_field_by_index(payload, index),
			&record->slots[index]);
	}
	for (size_t index = count + 1; index < record->class->requested->len; index++) {
		context = bt_event_borrow_specific_context_field(
			bt_message_event_borrow_event(message));
		set_field(
			bt_field_structure_borrow_member_field_by_index(context, index - count - 1),
			&record->slots[index]);
	}
	return message;
}

static void end_streams(cp_messages *messages)
{
	end_losses(messages, UINT64_MAX);
	for (size_t index = 0; index < messages->streams->len; index++) {
		cpu_stream *output = stream_at(messages, index);

		if (output->stream) {
			end_packet(messages, output);
			post(messages,
			     bt_message_stream_end_create(messages->iterator, output->stream));
		}
	}
}

/* Returns the message of an event that need not wait behind others; else NULL. */
static bt_message *convert_record(cp_messages *messages)
{
	const cp_record *record;
	cpu_stream *output;
	bt_message *event;

	if (messages->head == messages->batch->count && messages->flow == CP_FLOW_GOES_ON) {
		cp_batch_empty(messages->batch);
		messages->head = 0;
		messages->flow = messages->reader->fill(messages->reader, messages->batch,
							&messages->damage);
	}
	if (messages->head == messages->batch->count) {
		messages->has_ended = TRUE;
		end_streams(messages);
		return NULL;
	}
	record = &messages->batch->records[messages->head++];
	end_losses(messages, record->time_ns);
	messages->now_ns = record->time_ns;
	output = ensure_stream(messages, record->cpu);
	if (record->type == CP_RECORD_LOSS) {
		send_loss(messages, output, record);
		return NULL;
	}
	event = create_event(messages, output, record);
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
	if (messages->waiting.length == 0 && messages->has_ended && messages->damage) {
		g_propagate_error(error, g_error_copy(messages->damage));
	}
	return g_queue_pop_head(&messages->waiting);
}
