/* SPDX-License-Identifier: MIT */
#pragma once

#include <string.h>

#include "source/ctf/metadata.h"

/* Decodes any field by following its type. Plans leave to this what has no fixed layout. */

/* Integers are loaded eight bytes at a time, so this many bytes must follow the data. */
#define CP_CTF_SLACK_BYTES 16

typedef struct {
	/* A part of a packet, from a multiple of every alignment on. Positions are in bits. */
	const uint8_t *bytes;
	uint64_t position;
	uint64_t end;
	/* Lengths and selectors. */
	uint64_t *registers;
	uint64_t cycles;
	/* The values of the fields that have roles, and which of the roles were met. */
	uint64_t values[CP_CTF_ROLE_COUNT];
	unsigned roles;
	/* How many more elements it may visit. Empty ones would else take any time. */
	uint64_t element_budget;
	/* For strings, arrays and structures. */
	cp_batch *batch;
	/* After a failure: what is wrong, or NULL if the bytes ran out. */
	const char *fault;
} cp_ctf_cursor;

cp_ctf_cursor cp_ctf_cursor_of(const uint8_t *bytes, uint64_t bit_count, uint64_t *registers,
			       cp_batch *batch);

/* Passes over a field. `type` may be NULL, and so may `value`, which gets the field. */
gboolean cp_ctf_walk(cp_ctf_cursor *cursor, const cp_ctf_type *type, gboolean as_text,
		     cp_field *value);

/*
 * Passes over a packet's header and context, and returns its stream class or NULL. Unless it is
 * NULL, `context` gets a field for each member of the context, with its label.
 */
const cp_ctf_stream_class *cp_ctf_walk_packet(cp_ctf_cursor *cursor,
					      const cp_ctf_metadata *metadata,
					      const cp_field **context);

static inline uint64_t cp_ctf_load_word(const uint8_t *bytes, gboolean is_big_endian)
{
	uint64_t word;

	memcpy(&word, bytes, sizeof(word));
	return is_big_endian ? GUINT64_FROM_BE(word) : GUINT64_FROM_LE(word);
}

static inline uint64_t cp_ctf_mask(uint32_t size)
{
	return UINT64_MAX >> (64 - size);
}

/* A time of few bits replaces the clock's lowest ones, which may have wrapped once. */
static inline uint64_t cp_ctf_advance(uint64_t cycles, uint64_t low_bits, uint64_t mask)
{
	return cycles + ((low_bits - cycles) & mask);
}
