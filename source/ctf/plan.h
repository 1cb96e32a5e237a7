/* SPDX-License-Identifier: MIT */
#pragma once

#include <stdatomic.h>

#include "source/ctf/walk.h"
#include "source/reader.h"

/*
 * An event class is compiled once, when its consumer has said which fields it wants. Fields of a
 * fixed size merge into steps, so those that nobody wants cost nothing.
 */

typedef enum {
	CP_LOAD_INTEGER,
	CP_LOAD_TEXT,
	CP_LOAD_REGISTER,
} cp_load_kind;

/* How to get one field at a fixed distance from a step's first byte. */
typedef struct {
	cp_load_kind kind : 8;
	cp_field_type value_type : 8;
	uint8_t is_big_endian;
	uint8_t shift;
	uint32_t offset;
	/* A slot's index, or a register. */
	uint32_t target;
	/* Of text, in bytes. */
	uint32_t length;
	uint64_t mask;
	/* The highest bit of a signed integer; else 0. */
	uint64_t sign;
} cp_ctf_load;

/* So many bits with a fixed layout, then perhaps one field without. */
typedef struct {
	uint32_t alignment;
	uint32_t size;
	uint32_t first_load;
	uint32_t load_count;
	const cp_ctf_type *tail;
	cp_slot tail_slot;
	gboolean is_tail_text;
} cp_ctf_step;

/* A slot that is filled from a member of the packet's context. */
typedef struct {
	uint32_t member;
	cp_slot slot;
	gboolean as_text;
} cp_ctf_copy;

/* Threads may use a plan as soon as they see that it is ready, or its flat plan has a size. */
typedef struct {
	_Atomic gboolean is_ready;
	uint32_t slot_count;
	uint32_t load_count;
	const cp_event_class *class;
	cp_ctf_load *loads;
	cp_ctf_step *steps;
	cp_ctf_copy *copies;
	uint32_t step_count;
	uint32_t copy_count;
} cp_ctf_plan;

/* An event that is a quick header and one step of whole bytes. Most are. */
typedef struct {
	/* In bytes; 0 if the class is not flat, or not declared. */
	_Atomic uint32_t size;
	/* If it has one slot, for a signed little-endian integer of 32 bits such as a thread's id:
	 * that field's offset in the event, and the size of a slot. Otherwise 0. */
	uint16_t id_offset;
	uint8_t slot_bytes;
	/* Whether it has other loads. */
	uint8_t has_loads;
	const cp_event_class *class;
} cp_ctf_flat_plan;

typedef enum {
	CP_FLAT_NEVER,
	/* LTTng's two headers on a little-endian machine, and any other quick one. */
	CP_FLAT_COMPACT,
	CP_FLAT_LARGE,
	CP_FLAT_OTHER,
} cp_flat_form;

/* The usual form of an event's header, where that is an id and a time at fixed places. */
typedef struct {
	/* 0 if there is no such form. */
	uint32_t size;
	uint32_t alignment;
	/* Higher ids stand for another form, or for no class. */
	uint64_t max_id;
	cp_ctf_load id;
	cp_ctf_load time;
} cp_ctf_quick_header;

/* The places of the id and the time in those two, as constants for the compiler. */
#define CP_COMPACT_HEADER                                                                          \
	((cp_ctf_quick_header){32, .id.mask = 0x1f, .time = {.shift = 5, .mask = 0x7ffffff}})
#define CP_LARGE_HEADER                                                                            \
	((cp_ctf_quick_header){48, .id.mask = 0xffff, .time = {.offset = 2, .mask = 0xffffffff}})

/* Those of one stream class. */
typedef struct {
	const cp_ctf_stream_class *class;
	cp_ctf_quick_header header;
	cp_ctf_plan *by_id;
	cp_ctf_flat_plan *flat_by_id;
	cp_flat_form form;
} cp_ctf_plans;

cp_ctf_plans *cp_ctf_plans_new(const cp_ctf_stream_class *class);
void cp_ctf_plans_free(cp_ctf_plans *plans);

/* Shows the consumer a class and compiles it, unless that has been done. Only on its thread. */
const cp_event_class *cp_ctf_plans_declare(cp_ctf_plans *plans, uint64_t id, cp_consumer *consumer,
					   cp_trace *trace);

static inline uint64_t cp_ctf_load_bits(const cp_ctf_load *load, const uint8_t *bytes,
					gboolean is_big_endian)
{
	return cp_ctf_load_word(bytes + load->offset, is_big_endian) >> load->shift & load->mask;
}

static inline void cp_ctf_run_load(const cp_ctf_load *load, const uint8_t *bytes, cp_field *slots,
				   cp_ctf_cursor *cursor)
{
	const uint64_t bits = cp_ctf_load_bits(load, bytes, load->is_big_endian);
	const uint64_t value = (bits ^ load->sign) - load->sign;

	if (G_LIKELY(load->kind == CP_LOAD_INTEGER)) {
		slots[load->target] =
			(cp_field){.type = load->value_type, .integer = (int64_t)value};
	} else if (load->kind == CP_LOAD_TEXT) {
		slots[load->target] = cp_batch_copy_string(
			cursor->batch, (const char *)bytes + load->offset, load->length);
	} else {
		cursor->registers[load->target] = value;
	}
}
