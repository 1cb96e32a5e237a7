/* SPDX-License-Identifier: MIT */
#include "source/ctf/decoder.h"

#include <errno.h>
#include <fcntl.h>
#include <unistd.h>

#define MAX_EVENT_BYTES (64 << 20)
/* Events may have a single bit. */
#define MAX_PART_RECORDS 16384
/* Descriptors are given out from 0 up, so a high one says that many files are open. */
#define MAX_KEPT_DESCRIPTOR 24
/* A batch comes back from the cache of the consumer's core. */
#define PREFETCH_BYTES 1024

struct cp_ctf_decoder {
	const cp_ctf_source *source;
	const cp_ctf_packet *packet;
	/* NULL for a stream's first. */
	const cp_ctf_packet *previous;
	gboolean is_skipped;
	gboolean has_told_losses;
	int descriptor;
	/* Of the next event, in bits from the packet's start. */
	uint64_t position;
	uint64_t cycles;
	uint64_t needed_id;
	const char *fault;
	/* A copy of the packet's header and context, once they have been read. */
	uint8_t *header;
	uint64_t registers[];
};

/* One call's state. */
typedef struct {
	cp_ctf_decoder *decoder;
	const cp_ctf_plans *plans;
	cp_ctf_cursor cursor;
	/* The members of the packet's context, in the batch; NULL until an event wants them. */
	const cp_field *context;
	size_t max_count;
} packet_part;

typedef enum {
	EVENT_TAKEN,
	EVENT_LACKS_BYTES,
	EVENT_LACKS_CLASS,
	EVENT_DAMAGED,
} event_outcome;

cp_ctf_decoder *cp_ctf_decoder_new(const cp_ctf_source *source, size_t packet, uint64_t cycles,
				   gboolean is_skipped)
{
	cp_ctf_decoder *decoder = g_malloc0(
		sizeof(cp_ctf_decoder) + (source->metadata->register_count + 1) * sizeof(uint64_t));

	decoder->source = source;
	decoder->packet = &g_array_index(source->stream->packets, cp_ctf_packet, packet);
	decoder->previous = packet > 0 ? decoder->packet - 1 : NULL;
	decoder->is_skipped = is_skipped;
	decoder->descriptor = -1;
	decoder->cycles = decoder->packet->roles & CP_CTF_BIT(CP_CTF_TIME)
				  ? decoder->packet->begin_cycles
				  : cycles;
	return decoder;
}

static void close_file(cp_ctf_decoder *decoder)
{
	if (decoder->descriptor >= 0) {
		close(decoder->descriptor);
		decoder->descriptor = -1;
	}
}

void cp_ctf_decoder_free(cp_ctf_decoder *decoder)
{
	close_file(decoder);
	g_free(decoder->header);
	g_free(decoder);
}

uint64_t cp_ctf_decoder_cycles(const cp_ctf_decoder *decoder)
{
	return decoder->cycles;
}

uint64_t cp_ctf_decoder_needed_id(const cp_ctf_decoder *decoder)
{
	return decoder->needed_id;
}

const char *cp_ctf_decoder_fault(const cp_ctf_decoder *decoder)
{
	return decoder->fault;
}

static void add_loss(const cp_ctf_decoder *decoder, cp_batch *batch, uint64_t begin_cycles,
		     uint64_t end_cycles, uint64_t count)
{
	const unsigned times = CP_CTF_BIT(CP_CTF_TIME) | CP_CTF_BIT(CP_CTF_END_TIME);
	const cp_ctf_clock *clock = decoder->source->stream->class->clock;
	const gboolean has_times = (decoder->packet->roles & times) == times &&
				   MAX(begin_cycles, end_cycles) <= clock->max_cycles;

	*cp_batch_add(batch) = (cp_record){
		.type = CP_RECORD_LOSS,
		/* As in Babeltrace's messages, where a loss comes before its packet. */
		.cpu = decoder->previous ? decoder->previous->cpu : CP_UNKNOWN,
		.time_ns = has_times ? cp_ctf_time_ns(clock, begin_cycles) : CP_NO_TIME,
		.stream = decoder->source->target,
		.loss_end_ns = has_times ? cp_ctf_time_ns(clock, end_cycles) : CP_NO_TIME,
		.lost_count = count,
	};
}

/* The counter of a stream's first packet may include what was lost in packets that are gone. */
static void add_losses(const cp_ctf_decoder *decoder, cp_batch *batch)
{
	const cp_ctf_packet *packet = decoder->packet;
	const cp_ctf_packet *previous = decoder->previous;

	if (!previous) {
		if (packet->lost_events > 0) {
			add_loss(decoder, batch, packet->begin_cycles, packet->end_cycles, 0);
		}
		return;
	}
	if (packet->lost_events != previous->lost_events) {
		add_loss(decoder, batch, previous->end_cycles, packet->end_cycles,
			 packet->lost_events - previous->lost_events);
	}
	if (packet->sequence_number - previous->sequence_number > 1) {
		add_loss(decoder, batch, previous->end_cycles, packet->begin_cycles,
			 packet->sequence_number - previous->sequence_number - 1);
	}
}

G_GNUC_NO_INLINE static const cp_field *run_loads(packet_part *part, uint64_t id,
						  const uint8_t *event)
{
	const cp_ctf_plan *plan = &part->plans->by_id[id];
	const uint8_t *bytes = event + part->plans->header.size / 8;
	cp_field *slots = cp_batch_allocate(part->cursor.batch, plan->slot_count, sizeof(cp_field));

	for (uint32_t index = 0; index < plan->load_count; index++) {
		cp_ctf_run_load(&plan->loads[index], bytes, slots, &part->cursor);
	}
	return slots;
}

/* The end of the records that the batch has room for, with a slot each. There is room for one slot.
 */
static inline const cp_record *find_room(const packet_part *part, const cp_record *next)
{
	cp_batch *batch = part->cursor.batch;
	const size_t record_count = batch->records + MIN(batch->capacity, part->max_count) - next;

	if (G_UNLIKELY(batch->block_size - batch->block_used < sizeof(cp_field))) {
		cp_batch_grow_memory(batch, sizeof(cp_field));
	}
	return next + MIN(record_count, (batch->block_size - batch->block_used) / sizeof(cp_field));
}

/*
 * Takes flat events, up to one that needs anything more. The time goes into this loop, so it is
 * compiled for each form of header. Classes cannot be predicted: every event loads a thread's id
 * without a branch, and the next overwrites it unless it was wanted. The headers of LTTng fit the
 * slack and cannot move the clock far, so they need no checks of their own.
 */
static inline __attribute__((always_inline)) void
take_flat_events(packet_part *part, const cp_ctf_quick_header *header, gboolean is_of_lttng)
{
	const cp_ctf_flat_plan *plans = part->plans->flat_by_id;
	const uint64_t max_id = part->plans->header.max_id;
	const uint64_t max_cycles = part->plans->class->clock->max_cycles;
	const int64_t offset_ns = part->plans->class->clock->offset_ns;
	const int32_t cpu = part->decoder->packet->cpu;
	cp_stream *stream = part->decoder->source->target;
	cp_batch *batch = part->cursor.batch;
	cp_record *record = batch->records + batch->count;
	const cp_record *last = find_room(part, record);
	char *slot = batch->block + batch->block_used;
	const uint8_t *bytes = part->cursor.bytes + part->cursor.position / 8;
	const uint8_t *end = part->cursor.bytes + part->cursor.end / 8;
	uint64_t cycles = part->cursor.cycles;

	while (record < last && (is_of_lttng || end - bytes >= header->size / 8)) {
		const uint64_t id = cp_ctf_load_bits(&header->id, bytes, header->id.is_big_endian);
		const uint64_t stamp =
			cp_ctf_load_bits(&header->time, bytes, header->time.is_big_endian);
		const uint64_t now = cp_ctf_advance(cycles, stamp, header->time.mask);
		const size_t size =
			G_LIKELY(id <= max_id)
				? atomic_load_explicit(&plans[id].size, memory_order_acquire)
				: 0;

		if (G_UNLIKELY(size - 1 >= (size_t)(end - bytes) ||
			       (!is_of_lttng && now > max_cycles))) {
			break;
		}
		__builtin_prefetch((char *)record + PREFETCH_BYTES, 1);
		*(cp_field *)slot = (cp_field){
			.type = CP_FIELD_SIGNED,
			.integer = (int32_t)cp_ctf_load_word(bytes + plans[id].id_offset, FALSE)};
		*record++ = (cp_record){CP_RECORD_EVENT,          cpu,
					offset_ns + (int64_t)now, stream,
					.class = plans[id].class, .slots = (cp_field *)slot};
		slot += plans[id].slot_bytes;
		if (G_UNLIKELY(plans[id].has_loads)) {
			batch->block_used = slot - batch->block;
			record[-1].slots = run_loads(part, id, bytes);
			last = find_room(part, record);
			slot = batch->block + batch->block_used;
		}
		cycles = now;
		bytes += size;
	}
	batch->count = record - batch->records;
	batch->block_used = slot - batch->block;
	part->cursor.position = 8 * (uint64_t)(bytes - part->cursor.bytes);
	part->cursor.cycles = cycles;
}

G_GNUC_NO_INLINE static void take_flat_run(packet_part *part)
{
	const uint64_t max_cycles = part->plans->class->clock->max_cycles;
	const gboolean has_time = part->cursor.cycles <= max_cycles &&
				  (max_cycles - part->cursor.cycles) >> 32 > MAX_PART_RECORDS;

	if (has_time && part->plans->form == CP_FLAT_LARGE) {
		take_flat_events(part, &CP_LARGE_HEADER, TRUE);
	} else if (has_time && part->plans->form == CP_FLAT_COMPACT) {
		take_flat_events(part, &CP_COMPACT_HEADER, TRUE);
	} else {
		take_flat_events(part, &part->plans->header, FALSE);
	}
}

/* A stream with one class need not name it. */
static gboolean take_header(packet_part *part, uint64_t *id)
{
	const cp_ctf_quick_header *header = &part->plans->header;
	const GPtrArray *events = part->plans->class->events;
	cp_ctf_cursor *cursor = &part->cursor;
	const uint64_t start = cp_ctf_align(cursor->position, header->alignment);

	if (header->size > 0 && start + header->size <= cursor->end) {
		const uint8_t *bytes = cursor->bytes + start / 8;

		*id = cp_ctf_load_bits(&header->id, bytes, header->id.is_big_endian);
		if (*id <= header->max_id) {
			cursor->cycles = cp_ctf_advance(
				cursor->cycles,
				cp_ctf_load_bits(&header->time, bytes, header->time.is_big_endian),
				header->time.mask);
			cursor->position = start + header->size;
			return TRUE;
		}
	}
	cursor->values[CP_CTF_EVENT_CLASS] =
		events->len == 1 ? ((const cp_ctf_event_class *)events->pdata[0])->id : UINT64_MAX;
	if (!cp_ctf_walk(cursor, part->plans->class->event_header, FALSE, NULL)) {
		return FALSE;
	}
	*id = cursor->values[CP_CTF_EVENT_CLASS];
	return TRUE;
}

static gboolean take_steps(cp_ctf_cursor *cursor, const cp_ctf_plan *plan, cp_field *slots)
{
	for (uint32_t number = 0; number < plan->step_count; number++) {
		const cp_ctf_step *step = &plan->steps[number];
		const uint64_t start = cp_ctf_align(cursor->position, step->alignment);

		if (start + step->size > cursor->end) {
			return FALSE;
		}
		for (uint32_t index = 0; index < step->load_count; index++) {
			cp_ctf_run_load(&plan->loads[step->first_load + index],
					cursor->bytes + start / 8, slots, cursor);
		}
		cursor->position = start + step->size;
		if (step->tail &&
		    !cp_ctf_walk(cursor, step->tail, step->is_tail_text,
				 step->tail_slot ? &slots[step->tail_slot - 1] : NULL)) {
			return FALSE;
		}
	}
	return TRUE;
}

/* Sets the packet's registers, and gives the members of its context unless `context` is NULL. */
static gboolean walk_header(cp_ctf_decoder *decoder, cp_batch *batch, const cp_field **context)
{
	cp_ctf_cursor cursor = cp_ctf_cursor_of(decoder->header, decoder->packet->header_size,
						decoder->registers, batch);

	return cp_ctf_walk_packet(&cursor, decoder->source->metadata, context) ==
	       decoder->source->stream->class;
}

G_GNUC_NO_INLINE static gboolean copy_context(packet_part *part, const cp_ctf_plan *plan,
					      cp_field *slots)
{
	if (!part->context && !walk_header(part->decoder, part->cursor.batch, &part->context)) {
		return FALSE;
	}
	for (uint32_t index = 0; index < plan->copy_count; index++) {
		cp_field *slot = &slots[plan->copies[index].slot - 1];

		*slot = part->context[plan->copies[index].member];
		if (cp_field_is_integer(slot) && !plan->copies[index].as_text) {
			slot->is_hexadecimal = FALSE;
			slot->text = NULL;
		}
	}
	return TRUE;
}

static event_outcome fail_event(packet_part *part, const char *fault)
{
	part->decoder->fault = fault;
	return fault ? EVENT_DAMAGED : EVENT_LACKS_BYTES;
}

static event_outcome take_event(packet_part *part)
{
	const cp_ctf_stream_class *class = part->plans->class;
	cp_ctf_cursor *cursor = &part->cursor;
	const uint64_t start = cursor->position;
	const cp_ctf_plan *plan;
	cp_field *slots;
	uint64_t id;

	if (!take_header(part, &id)) {
		return fail_event(part, cursor->fault);
	}
	if (id >= class->event_of_id->len || !class->event_of_id->pdata[id]) {
		return fail_event(part, "an event is of a class that the metadata lacks");
	}
	if (class->clock && cursor->cycles > class->clock->max_cycles) {
		return fail_event(part, "a time does not fit 64 bits of nanoseconds");
	}
	plan = &part->plans->by_id[id];
	if (!atomic_load_explicit(&plan->is_ready, memory_order_acquire)) {
		part->decoder->needed_id = id;
		return EVENT_LACKS_CLASS;
	}
	slots = cp_batch_allocate(cursor->batch, plan->slot_count, sizeof(cp_field));
	if (!take_steps(cursor, plan, slots) ||
	    (plan->copy_count > 0 && !copy_context(part, plan, slots))) {
		return fail_event(part, cursor->fault);
	}
	if (cursor->position == start) {
		return fail_event(part, "an event has no size");
	}
	*cp_batch_add(cursor->batch) = (cp_record){
		CP_RECORD_EVENT,
		part->decoder->packet->cpu,
		class->clock ? cp_ctf_time_ns(class->clock, cursor->cycles) : CP_NO_TIME,
		part->decoder->source->target,
		.class = plan->class,
		.slots = slots,
	};
	return EVENT_TAKEN;
}

/* Leaves the cursor after the last whole event. */
static event_outcome take_events(packet_part *part)
{
	cp_ctf_cursor *cursor = &part->cursor;

	while (cursor->position < cursor->end && cursor->batch->count < part->max_count) {
		uint64_t position;
		uint64_t cycles;
		event_outcome outcome;

		if (part->plans->form != CP_FLAT_NEVER && cursor->position % 8 == 0) {
			take_flat_run(part);
		}
		position = cursor->position;
		cycles = cursor->cycles;
		outcome = position < cursor->end ? take_event(part) : EVENT_TAKEN;
		if (outcome != EVENT_TAKEN) {
			cursor->position = position;
			cursor->cycles = cycles;
			return outcome;
		}
	}
	return EVENT_TAKEN;
}

/* The bits that there are of these bytes of the packet's content; -1 sets the fault. */
static int64_t read_content(cp_ctf_decoder *decoder, uint64_t first_byte, size_t size,
			    GByteArray *buffer)
{
	const uint64_t bits_left = decoder->packet->content_size - 8 * first_byte;
	gssize count = -1;

	if (decoder->descriptor < 0) {
		decoder->descriptor = open(decoder->packet->path, O_RDONLY | O_CLOEXEC);
	}
	if (decoder->descriptor >= 0) {
		count = cp_ctf_read_bytes(decoder->descriptor, decoder->packet->offset + first_byte,
					  MIN(size, (bits_left + 7) / 8), buffer);
	}
	decoder->fault = count < 0 ? g_strerror(errno) : NULL;
	if (decoder->descriptor > MAX_KEPT_DESCRIPTOR) {
		close_file(decoder);
	}
	return count < 0 ? -1 : (int64_t)MIN(8 * (uint64_t)count, bits_left);
}

static cp_ctf_progress fail_packet(cp_ctf_decoder *decoder, const char *fault)
{
	decoder->fault = fault;
	return CP_CTF_IS_DAMAGED;
}

/* The file had the packet whole when it was indexed, unless the packet has a fault. */
static cp_ctf_progress fail_shrunk(cp_ctf_decoder *decoder)
{
	return fail_packet(decoder, decoder->packet->fault
					    ? decoder->packet->fault
					    : "it shrank or changed while it was read");
}

static gboolean take_packet_header(cp_ctf_decoder *decoder, const GByteArray *buffer,
				   uint64_t bit_count)
{
	const uint32_t size = decoder->packet->header_size;

	if (bit_count < size) {
		return FALSE;
	}
	decoder->header = g_memdup2(buffer->data, size / 8 + CP_CTF_SLACK_BYTES);
	decoder->position = size;
	return walk_header(decoder, NULL, NULL);
}

static cp_ctf_progress end_packet(cp_ctf_decoder *decoder)
{
	close_file(decoder);
	if (decoder->packet->roles & CP_CTF_BIT(CP_CTF_END_TIME)) {
		decoder->cycles = decoder->packet->end_cycles;
	}
	return decoder->packet->fault ? fail_packet(decoder, decoder->packet->fault)
				      : CP_CTF_IS_DONE;
}

/* Sets `is_stuck` if not even one event fits so many bytes. */
static cp_ctf_progress decode_part(cp_ctf_decoder *decoder, size_t size, GByteArray *buffer,
				   cp_batch *batch, gboolean *is_stuck)
{
	const uint64_t content_size = decoder->packet->content_size;
	const uint64_t origin =
		decoder->position & -(uint64_t)decoder->source->metadata->max_alignment;
	const int64_t bit_count = read_content(decoder, origin / 8, size, buffer);
	packet_part part = {decoder, decoder->source->plans,
			    .max_count = batch->count + MAX_PART_RECORDS};
	event_outcome outcome;

	if (bit_count < 0) {
		return CP_CTF_IS_DAMAGED;
	}
	if (!decoder->header && !take_packet_header(decoder, buffer, bit_count)) {
		return fail_shrunk(decoder);
	}
	part.cursor = cp_ctf_cursor_of(buffer->data, bit_count, decoder->registers, batch);
	part.cursor.position = decoder->position - origin;
	part.cursor.cycles = decoder->cycles;
	outcome = take_events(&part);
	*is_stuck = origin + part.cursor.position == decoder->position;
	decoder->position = origin + part.cursor.position;
	decoder->cycles = part.cursor.cycles;
	if (outcome == EVENT_DAMAGED || outcome == EVENT_LACKS_CLASS) {
		return outcome == EVENT_DAMAGED ? CP_CTF_IS_DAMAGED : CP_CTF_NEEDS_CLASS;
	}
	if (decoder->position == content_size) {
		return end_packet(decoder);
	}
	if (*is_stuck && origin + bit_count == content_size) {
		return fail_packet(decoder, "a packet ends in the middle of an event");
	}
	return *is_stuck && (uint64_t)bit_count < 8 * size ? fail_shrunk(decoder) : CP_CTF_HAS_MORE;
}

cp_ctf_progress cp_ctf_decode(cp_ctf_decoder *decoder, GByteArray *buffer, cp_batch *batch)
{
	const size_t header_bytes = decoder->header ? 0 : decoder->packet->header_size / 8 + 1;
	size_t size = decoder->source->part_bytes + header_bytes;

	if (!decoder->has_told_losses) {
		add_losses(decoder, batch);
		decoder->has_told_losses = TRUE;
	}
	if (decoder->is_skipped || decoder->packet->content_size == decoder->packet->header_size) {
		return end_packet(decoder);
	}
	if (batch->count == batch->capacity) {
		cp_batch_grow_records(batch);
	}
	for (;; size *= 2) {
		gboolean is_stuck = FALSE;
		const cp_ctf_progress progress =
			decode_part(decoder, size, buffer, batch, &is_stuck);

		if (progress != CP_CTF_HAS_MORE || !is_stuck) {
			return progress;
		}
		if (size >= MAX_EVENT_BYTES) {
			return fail_packet(decoder, "an event is longer than 64 MiB");
		}
	}
}
