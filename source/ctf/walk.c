/* SPDX-License-Identifier: MIT */
#include "source/ctf/walk.h"

#define PACKET_MAGIC 0xC1FC1FC1
#define SPARE_ELEMENTS 65536

cp_ctf_cursor cp_ctf_cursor_of(const uint8_t *bytes, uint64_t bit_count, uint64_t *registers,
			       cp_batch *batch)
{
	return (cp_ctf_cursor){.bytes = bytes,
			       .end = bit_count,
			       .registers = registers,
			       .element_budget = bit_count / 8 + SPARE_ELEMENTS,
			       .batch = batch};
}

static gboolean fail(cp_ctf_cursor *cursor, const char *fault)
{
	cursor->fault = fault;
	return FALSE;
}

static gboolean align(cp_ctf_cursor *cursor, const cp_ctf_type *type)
{
	cursor->position = cp_ctf_align(cursor->position, type->alignment);
	return cursor->position <= cursor->end;
}

static gboolean read_bits(cp_ctf_cursor *cursor, const cp_ctf_type *type, uint64_t *bits)
{
	const gboolean is_big_endian = type->order == CP_CTF_BIG_ENDIAN;
	const uint8_t *bytes = cursor->bytes + cursor->position / 8;
	const unsigned offset = cursor->position % 8;
	uint64_t word;

	if (type->size > cursor->end - cursor->position) {
		return FALSE;
	}
	word = cp_ctf_load_word(bytes, is_big_endian);
	if (offset > 0) {
		word = is_big_endian ? word << offset | bytes[8] >> (8 - offset)
				     : word >> offset | (uint64_t)bytes[8] << (64 - offset);
	}
	*bits = is_big_endian ? word >> (64 - type->size) : word & cp_ctf_mask(type->size);
	cursor->position += type->size;
	return TRUE;
}

/* Sets `size` to the number of bits that it had, or to 64. */
static gboolean read_leb128(cp_ctf_cursor *cursor, uint64_t *bits, uint32_t *size)
{
	uint8_t byte;

	*bits = 0;
	*size = 0;
	do {
		if (cursor->end - cursor->position < 8) {
			return FALSE;
		}
		if (*size >= 64) {
			return fail(cursor, "an integer has more than 64 bits");
		}
		byte = cursor->bytes[cursor->position / 8];
		*bits |= (uint64_t)(byte & 0x7f) << *size;
		*size = MIN(*size + 7, 64);
		cursor->position += 8;
	} while (byte & 0x80);
	return TRUE;
}

static gboolean walk_integer(cp_ctf_cursor *cursor, const cp_ctf_type *type, gboolean as_text,
			     cp_field *value)
{
	uint32_t size = type->size;
	uint64_t bits;

	if (!(type->kind == CP_CTF_INTEGER ? read_bits(cursor, type, &bits)
					   : read_leb128(cursor, &bits, &size))) {
		return FALSE;
	}
	if (type->value_type == CP_FIELD_SIGNED && bits >> (size - 1)) {
		bits |= ~cp_ctf_mask(size);
	}
	bits = type->is_boolean ? bits != 0 : bits;
	cursor->registers[type->store] = bits;
	for (unsigned roles = type->roles; roles; roles &= roles - 1) {
		cursor->values[__builtin_ctz(roles)] = bits;
	}
	cursor->roles |= type->roles;
	if (type->roles & CP_CTF_BIT(CP_CTF_TIME)) {
		cursor->cycles = cp_ctf_advance(cursor->cycles, bits, cp_ctf_mask(size));
	}
	if (value) {
		const cp_ctf_range *range = as_text ? cp_ctf_find_range(type, bits) : NULL;

		*value = (cp_field){.type = type->value_type,
				    .is_hexadecimal = as_text && type->is_hexadecimal,
				    .integer = (int64_t)bits,
				    .text = range ? range->label : NULL};
	}
	return TRUE;
}

static gboolean walk_real(cp_ctf_cursor *cursor, const cp_ctf_type *type, cp_field *value)
{
	union {
		uint64_t bits;
		double real;
	} wide;
	union {
		uint32_t bits;
		float real;
	} narrow;

	if (!read_bits(cursor, type, &wide.bits)) {
		return FALSE;
	}
	narrow.bits = wide.bits;
	if (value) {
		*value = (cp_field){.type = CP_FIELD_REAL,
				    .real = type->size == 32 ? narrow.real : wide.real};
	}
	return TRUE;
}

/* A string, text of some length, or a blob. Babeltrace's messages give no blobs either. */
static gboolean walk_bytes(cp_ctf_cursor *cursor, const cp_ctf_type *type, cp_field *value)
{
	const char *text = (const char *)cursor->bytes + cursor->position / 8;
	const uint64_t room = (cursor->end - cursor->position) / 8;
	uint64_t length = type->source ? cursor->registers[type->source] : type->length;

	if (type->kind == CP_CTF_STRING) {
		length = strnlen(text, room) + 1;
	}
	if (length > room) {
		return FALSE;
	}
	if (value) {
		*value = type->kind == CP_CTF_BLOB
				 ? (cp_field){.type = CP_FIELD_ABSENT}
				 : cp_batch_copy_string(cursor->batch, text, length);
	}
	cursor->position += 8 * length;
	return TRUE;
}

static gboolean walk_array(cp_ctf_cursor *cursor, const cp_ctf_type *type, cp_field *value)
{
	const cp_ctf_type *element = type->members[0];
	const uint64_t count = type->source ? cursor->registers[type->source] : type->length;
	cp_field *elements;

	if (!value && (element->kind == CP_CTF_INTEGER || element->kind == CP_CTF_REAL) &&
	    !element->roles && count > 0) {
		const uint64_t room = cursor->end - cursor->position;

		if (count > room) {
			return FALSE;
		}
		cursor->position += (count - 1) * cp_ctf_align(element->size, element->alignment) +
				    element->size;
		return cursor->position <= cursor->end;
	}
	if (count > cursor->element_budget) {
		return FALSE;
	}
	cursor->element_budget -= count;
	elements = value ? cp_batch_allocate(cursor->batch, count, sizeof(cp_field)) : NULL;
	if (value) {
		*value = (cp_field){.type = CP_FIELD_ARRAY, .length = count, .elements = elements};
	}
	for (uint64_t index = 0; index < count; index++) {
		if (!cp_ctf_walk(cursor, element, FALSE, value ? &elements[index] : NULL)) {
			return FALSE;
		}
	}
	return TRUE;
}

static gboolean walk_structure(cp_ctf_cursor *cursor, const cp_ctf_type *type,
			       gboolean members_as_text, cp_field *value)
{
	/* Members that take up bits are bounded by those. */
	const uint64_t start = cursor->position;
	cp_field *members =
		value ? cp_batch_allocate(cursor->batch, type->count, sizeof(cp_field)) : NULL;

	if (value) {
		*value = (cp_field){.type = CP_FIELD_STRUCTURE,
				    .length = type->count,
				    .elements = members,
				    .member_names = type->names};
	}
	for (size_t index = 0; index < type->count; index++) {
		if (!cp_ctf_walk(cursor, type->members[index], members_as_text,
				 value ? &members[index] : NULL)) {
			return FALSE;
		}
	}
	if (cursor->position - start < type->count) {
		cursor->element_budget -= MIN(cursor->element_budget, type->count);
		return cursor->element_budget > 0;
	}
	return TRUE;
}

static gboolean walk_variant(cp_ctf_cursor *cursor, const cp_ctf_type *type, gboolean as_text,
			     cp_field *value)
{
	const cp_ctf_range *range = cp_ctf_find_range(type, cursor->registers[type->source]);

	if (!range && !type->is_optional) {
		return fail(cursor, "a variant has no option for its selector");
	}
	return cp_ctf_walk(cursor, range ? type->members[range->option] : NULL, as_text, value);
}

gboolean cp_ctf_walk(cp_ctf_cursor *cursor, const cp_ctf_type *type, gboolean as_text,
		     cp_field *value)
{
	if (!type) {
		if (value) {
			*value = (cp_field){.type = CP_FIELD_ABSENT};
		}
		return TRUE;
	}
	if (!align(cursor, type)) {
		return FALSE;
	}
	switch (type->kind) {
	case CP_CTF_INTEGER:
	case CP_CTF_VARIABLE_INTEGER:
		return walk_integer(cursor, type, as_text, value);
	case CP_CTF_REAL:
		return walk_real(cursor, type, value);
	case CP_CTF_ARRAY:
		return walk_array(cursor, type, value);
	case CP_CTF_STRUCTURE:
		return walk_structure(cursor, type, FALSE, value);
	case CP_CTF_VARIANT:
		return walk_variant(cursor, type, as_text, value);
	default:
		return walk_bytes(cursor, type, value);
	}
}

const cp_ctf_stream_class *
cp_ctf_walk_packet(cp_ctf_cursor *cursor, const cp_ctf_metadata *metadata, const cp_field **context)
{
	const cp_ctf_stream_class *class = NULL;
	cp_field structure = {0};

	if (!cp_ctf_walk(cursor, metadata->packet_header, FALSE, NULL)) {
		return NULL;
	}
	if ((cursor->roles & CP_CTF_BIT(CP_CTF_MAGIC)) &&
	    cursor->values[CP_CTF_MAGIC] != PACKET_MAGIC) {
		fail(cursor, "a packet lacks the magic number");
		return NULL;
	}
	if (cursor->roles & CP_CTF_BIT(CP_CTF_STREAM_CLASS)) {
		class = cp_ctf_find_stream_class(metadata, cursor->values[CP_CTF_STREAM_CLASS]);
	} else if (metadata->stream_classes->len == 1) {
		class = metadata->stream_classes->pdata[0];
	}
	if (!class) {
		fail(cursor, "a packet is of a stream that the metadata lacks");
		return NULL;
	}
	if (class->packet_context &&
	    !(align(cursor, class->packet_context) &&
	      walk_structure(cursor, class->packet_context, TRUE, context ? &structure : NULL))) {
		return NULL;
	}
	if (context) {
		*context = structure.elements;
	}
	return class;
}
