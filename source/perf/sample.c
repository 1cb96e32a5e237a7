/* SPDX-License-Identifier: MIT */
/* The layouts are those of PERF_RECORD_SAMPLE and `struct sample_id` in perf_event_open(2). */
#include "source/perf/sample.h"

#include <linux/perf_event.h>
#include <stddef.h>

/* These are newer than some of the kernel headers that we build with. */
#define FORMAT_LOST (1U << 4)
#define SAMPLE_WEIGHT_STRUCT (1U << 24)
#define BRANCH_HARDWARE_INDEX (1U << 17)
#define BRANCH_COUNTERS (1U << 19)

#define BRANCH_ENTRY_SIZE 24
/* How samples start when perf records one event of a command. */
#define USUAL_START (PERF_SAMPLE_IP | PERF_SAMPLE_TID | PERF_SAMPLE_TIME)
#define USUAL_START_SIZE 24

/* The bytes that these members take, of those that `present` has. */
static size_t size_of(uint64_t present, uint64_t members)
{
	return 8 * (size_t)__builtin_popcountll(present & members);
}

static inline uint64_t read_if(cp_bytes *body, uint64_t is_present)
{
	return is_present ? cp_bytes_read(body, 8) : 0;
}

/* perf gives all the events of a file one place for the id, so the first tells where it is. */
__attribute__((always_inline)) static inline uint64_t peek_id(const cp_perf_attribute *first,
							      const cp_perf_record *record)
{
	const uint64_t type = first->sample_type;
	const gboolean is_at_edge = (type & PERF_SAMPLE_IDENTIFIER) != 0;
	const uint64_t before =
		PERF_SAMPLE_IP | PERF_SAMPLE_TID | PERF_SAMPLE_TIME | PERF_SAMPLE_ADDR;
	const uint64_t after = PERF_SAMPLE_STREAM_ID | PERF_SAMPLE_CPU;

	if (!is_at_edge && !(type & PERF_SAMPLE_ID)) {
		return 0;
	}
	if (record->type == PERF_RECORD_SAMPLE) {
		return cp_bytes_peek(&record->body, is_at_edge ? 0 : size_of(type, before), 8);
	}
	if (!cp_perf_attribute_has(first, CP_PERF_SAMPLE_ID_ALL)) {
		return 0;
	}
	return cp_bytes_peek(&record->body,
			     record->body.size - 8 - (is_at_edge ? 0 : size_of(type, after)), 8);
}

__attribute__((always_inline)) static inline gboolean
identify(cp_perf_sample *sample, const cp_perf_header *header, const cp_perf_record *record)
{
	const cp_perf_counter *counter;

	if (header->attributes->len == 0) {
		return FALSE;
	}
	sample->attribute = header->attributes->pdata[0];
	sample->values.id = peek_id(sample->attribute, record);
	counter = sample->values.id ? cp_perf_header_counter(header, sample->values.id) : NULL;
	sample->cpu = counter ? counter->cpu : CP_NO_CPU;
	if (counter) {
		sample->attribute = counter->attribute;
	}
	/* The records that perf makes up itself have the id 0. */
	return counter || sample->values.id == 0 || header->attributes->len == 1 ||
	       record->type != PERF_RECORD_SAMPLE;
}

/* Reads the members from the thread to the CPU, which samples and other records share. */
__attribute__((always_inline)) static inline void read_place(cp_perf_sample *sample, uint64_t type,
							     cp_bytes *body)
{
	sample->values.pid = type & PERF_SAMPLE_TID ? (int32_t)cp_bytes_read(body, 4) : -1;
	sample->values.tid = type & PERF_SAMPLE_TID ? (int32_t)cp_bytes_read(body, 4) : -1;
	sample->has_time = (type & PERF_SAMPLE_TIME) != 0;
	sample->time_ns = read_if(body, sample->has_time);
	sample->values.address = read_if(body, type & PERF_SAMPLE_ADDR);
	read_if(body, type & PERF_SAMPLE_ID);
	sample->values.stream_id = read_if(body, type & PERF_SAMPLE_STREAM_ID);
	if (type & PERF_SAMPLE_CPU) {
		const uint64_t cpu = cp_bytes_peek(body, 0, 4);

		sample->cpu = cpu < CP_MAX_CPUS ? (int)cpu : CP_NO_CPU;
		cp_bytes_take(body, 8);
	}
}

/* Inlined, `body` stays in registers. */
__attribute__((always_inline)) static inline gboolean read_start(cp_perf_sample *sample,
								 const cp_perf_header *header,
								 const cp_perf_record *record,
								 cp_bytes *body)
{
	const uint64_t trailer = PERF_SAMPLE_TID | PERF_SAMPLE_TIME | PERF_SAMPLE_ID |
				 PERF_SAMPLE_STREAM_ID | PERF_SAMPLE_CPU | PERF_SAMPLE_IDENTIFIER;
	uint64_t type;

	if (!identify(sample, header, record)) {
		return FALSE;
	}
	type = sample->attribute->sample_type;
	if (record->type == PERF_RECORD_SAMPLE &&
	    (type & (trailer | PERF_SAMPLE_IP | PERF_SAMPLE_ADDR)) == USUAL_START &&
	    record->body.size >= USUAL_START_SIZE) {
		/* With a constant type and enough bytes, the compiler drops every test. */
		*body = cp_bytes_slice(&record->body, 0, USUAL_START_SIZE);
		sample->values.ip = cp_bytes_read(body, 8);
		read_place(sample, USUAL_START, body);
		*body = cp_bytes_from(&record->body, USUAL_START_SIZE);
	} else if (record->type == PERF_RECORD_SAMPLE) {
		*body = record->body;
		read_if(body, type & PERF_SAMPLE_IDENTIFIER);
		sample->values.ip = read_if(body, type & PERF_SAMPLE_IP);
		read_place(sample, type, body);
	} else {
		type &= cp_perf_attribute_has(sample->attribute, CP_PERF_SAMPLE_ID_ALL) ? trailer
											: 0;
		*body = cp_bytes_from(&record->body, record->body.size - size_of(type, trailer));
		read_place(sample, type, body);
	}
	/* Times end up in signed integers, and perf writes all ones for "no time". */
	if (sample->time_ns > INT64_MAX / 2) {
		sample->has_time = FALSE;
		sample->time_ns = 0;
	}
	return !body->is_overrun;
}

gboolean cp_perf_sample_locate(cp_perf_sample *sample, const cp_perf_header *header,
			       const cp_perf_record *record)
{
	cp_bytes body;

	return read_start(sample, header, record, &body);
}

gboolean cp_perf_skip_to_ordered(cp_bytes *records, const cp_perf_header *header, uint64_t *time_ns)
{
	cp_perf_record record;
	cp_perf_sample place;
	cp_bytes body;

	for (cp_bytes rest = *records; cp_perf_take_record(&rest, &record); *records = rest) {
		if (cp_perf_is_ordered(record.type) && read_start(&place, header, &record, &body)) {
			*time_ns = MAX(*time_ns, place.time_ns);
			return TRUE;
		}
	}
	return FALSE;
}

static inline void read_counters(cp_perf_sample *sample, cp_bytes *body)
{
	const uint64_t format = sample->attribute->read_format;
	const size_t times_size =
		size_of(format, PERF_FORMAT_TOTAL_TIME_ENABLED | PERF_FORMAT_TOTAL_TIME_RUNNING);
	uint64_t count = 1;

	sample->reading_size = 8 + size_of(format, PERF_FORMAT_ID | FORMAT_LOST);
	sample->reading_id_offset = 8;
	if (format & PERF_FORMAT_GROUP) {
		count = cp_bytes_read(body, 8);
		cp_bytes_take(body, times_size);
	} else {
		sample->reading_size += times_size;
		sample->reading_id_offset += times_size;
	}
	sample->readings = cp_bytes_take_items(body, count, sample->reading_size);
	if (!(format & PERF_FORMAT_ID)) {
		sample->readings.size = 0;
	}
}

static inline void read_user_state(cp_perf_sample *sample, cp_bytes *body)
{
	const cp_perf_attribute *attribute = sample->attribute;
	uint64_t abi;

	if (attribute->sample_type & PERF_SAMPLE_BRANCH_STACK) {
		const uint64_t count = cp_bytes_read(body, 8);

		read_if(body, attribute->branch_sample_type & BRANCH_HARDWARE_INDEX);
		cp_bytes_take_items(body, count,
				    BRANCH_ENTRY_SIZE + size_of(attribute->branch_sample_type,
								BRANCH_COUNTERS));
	}
	abi = read_if(body, attribute->sample_type & PERF_SAMPLE_REGS_USER);
	if (abi != PERF_SAMPLE_REGS_ABI_NONE) {
		sample->registers =
			cp_bytes_take(body, size_of(attribute->user_registers, UINT64_MAX));
		sample->registers.size =
			abi == PERF_SAMPLE_REGS_ABI_64 ? sample->registers.size : 0;
	}
	if (attribute->sample_type & PERF_SAMPLE_STACK_USER) {
		const cp_bytes room = cp_bytes_take_counted(body, 8);

		sample->stack = cp_bytes_slice(&room, 0, read_if(body, room.size));
	}
}

gboolean cp_perf_sample_read(cp_perf_sample *sample, const cp_perf_header *header,
			     const cp_perf_record *record)
{
	const uint64_t late = PERF_SAMPLE_WEIGHT | SAMPLE_WEIGHT_STRUCT | PERF_SAMPLE_DATA_SRC |
			      PERF_SAMPLE_REGS_USER;
	uint64_t type;
	cp_bytes body;

	if (!read_start(sample, header, record, &body)) {
		return FALSE;
	}
	type = sample->attribute->sample_type;
	sample->values.period = type & PERF_SAMPLE_PERIOD ? cp_bytes_read(&body, 8)
							  : sample->attribute->sample_period;
	sample->readings = cp_bytes_take(&body, 0);
	if (type & PERF_SAMPLE_READ) {
		read_counters(sample, &body);
	}
	sample->callchain =
		cp_bytes_take_items(&body, read_if(&body, type & PERF_SAMPLE_CALLCHAIN), 8);
	sample->raw = cp_bytes_take(&body, type & PERF_SAMPLE_RAW ? cp_bytes_read(&body, 4) : 0);
	sample->mode = record->misc & PERF_RECORD_MISC_CPUMODE_MASK;
	sample->registers = cp_bytes_take(&body, 0);
	sample->stack = cp_bytes_take(&body, 0);
	if (type & late) {
		read_user_state(sample, &body);
	}
	sample->values.weight = read_if(&body, type & (PERF_SAMPLE_WEIGHT | SAMPLE_WEIGHT_STRUCT));
	sample->values.weight &= type & SAMPLE_WEIGHT_STRUCT ? UINT32_MAX : UINT64_MAX;
	sample->values.data_source = read_if(&body, type & PERF_SAMPLE_DATA_SRC);
	return !body.is_overrun;
}

void cp_perf_sample_describe(cp_event_type *type, uint64_t sample_type)
{
	static const struct {
		const char *name;
		uint64_t members;
		size_t offset;
		gboolean is_address;
	} fields[] = {
		{"perf_ip", PERF_SAMPLE_IP, offsetof(cp_perf_values, ip), TRUE},
		{"perf_tid", PERF_SAMPLE_TID, offsetof(cp_perf_values, tid), FALSE},
		{"perf_pid", PERF_SAMPLE_TID, offsetof(cp_perf_values, pid), FALSE},
		{"perf_addr", PERF_SAMPLE_ADDR, offsetof(cp_perf_values, address), TRUE},
		{"perf_id", PERF_SAMPLE_ID | PERF_SAMPLE_IDENTIFIER, offsetof(cp_perf_values, id),
		 FALSE},
		{"perf_stream_id", PERF_SAMPLE_STREAM_ID, offsetof(cp_perf_values, stream_id),
		 FALSE},
		{"perf_period", UINT64_MAX, offsetof(cp_perf_values, period), FALSE},
		{"perf_weight", PERF_SAMPLE_WEIGHT | SAMPLE_WEIGHT_STRUCT,
		 offsetof(cp_perf_values, weight), FALSE},
		{"perf_data_src", PERF_SAMPLE_DATA_SRC, offsetof(cp_perf_values, data_source),
		 FALSE},
	};

	for (size_t index = 0; index < G_N_ELEMENTS(fields); index++) {
		const gboolean is_thread = fields[index].members == PERF_SAMPLE_TID;
		const cp_field_layout layout = {
			.area = CP_AREA_SAMPLE,
			.offset = fields[index].offset,
			.class.integer_size = is_thread ? 4 : 8,
			.class.is_signed = is_thread,
			.class.is_address = fields[index].is_address,
		};

		if (sample_type & fields[index].members) {
			cp_event_type_add(type, fields[index].name, layout);
		}
	}
	if (sample_type & PERF_SAMPLE_CALLCHAIN) {
		cp_event_type_add(type, CP_STACK_FIELD,
				  (cp_field_layout){.class.shape = CP_SHAPE_ARRAY,
						    .area = CP_AREA_CALLCHAIN,
						    .class.integer_size = 8,
						    .class.is_address = TRUE});
	}
}
