/* SPDX-License-Identifier: MIT */
#pragma once

#include <glib.h>
#include <stdint.h>
#include <string.h>

/*
 * A view of bytes from a file that may be damaged, in that file's byte order. Reading moves its
 * start. Reading past its end gives zeros and sets `is_overrun`, so a parser checks once.
 */
typedef struct {
	const uint8_t *data;
	size_t size;
	gboolean is_big_endian;
	gboolean is_overrun;
} cp_bytes;

/* The `size` bytes at `offset`; an empty, overrun view if they are not all there. */
static inline cp_bytes cp_bytes_slice(const cp_bytes *bytes, uint64_t offset, uint64_t size)
{
	if (offset > bytes->size || size > bytes->size - offset) {
		return (cp_bytes){bytes->data, 0, bytes->is_big_endian, TRUE};
	}
	return (cp_bytes){offset ? bytes->data + offset : bytes->data, size, bytes->is_big_endian,
			  FALSE};
}

/* All from `offset` on. */
static inline cp_bytes cp_bytes_from(const cp_bytes *bytes, uint64_t offset)
{
	return cp_bytes_slice(bytes, offset, bytes->size - MIN(offset, bytes->size));
}

static inline cp_bytes cp_bytes_take(cp_bytes *bytes, uint64_t size)
{
	const cp_bytes taken = cp_bytes_slice(bytes, 0, size);
	const size_t passed = MIN(size, bytes->size);

	if (passed > 0) {
		bytes->data += passed;
		bytes->size -= passed;
	}
	if (taken.is_overrun) {
		bytes->is_overrun = TRUE;
	}
	return taken;
}

/* `count` items of `size` bytes each; the product may overflow. */
static inline cp_bytes cp_bytes_take_items(cp_bytes *bytes, uint64_t count, uint64_t size)
{
	uint64_t total;

	return cp_bytes_take(bytes,
			     __builtin_mul_overflow(count, size, &total) ? UINT64_MAX : total);
}

/* The unsigned integer of 1, 2, 4 or 8 bytes at `offset`, or 0 if it is not there. */
static inline uint64_t cp_bytes_peek(const cp_bytes *bytes, uint64_t offset, size_t size)
{
	union {
		uint16_t u16;
		uint32_t u32;
		uint64_t u64;
	} raw;

	if (offset > bytes->size || size > bytes->size - offset) {
		return 0;
	}
	switch (size) {
	case 2:
		memcpy(&raw.u16, bytes->data + offset, 2);
		return bytes->is_big_endian ? GUINT16_FROM_BE(raw.u16) : GUINT16_FROM_LE(raw.u16);
	case 4:
		memcpy(&raw.u32, bytes->data + offset, 4);
		return bytes->is_big_endian ? GUINT32_FROM_BE(raw.u32) : GUINT32_FROM_LE(raw.u32);
	case 8:
		memcpy(&raw.u64, bytes->data + offset, 8);
		return bytes->is_big_endian ? GUINT64_FROM_BE(raw.u64) : GUINT64_FROM_LE(raw.u64);
	default:
		return bytes->data[offset];
	}
}

static inline uint64_t cp_bytes_read(cp_bytes *bytes, size_t size)
{
	const uint64_t value = cp_bytes_peek(bytes, 0, size);

	cp_bytes_take(bytes, size);
	return value;
}

/* A length of `length_size` bytes, then that many bytes. */
static inline cp_bytes cp_bytes_take_counted(cp_bytes *bytes, size_t length_size)
{
	const uint64_t length = cp_bytes_read(bytes, length_size);

	return cp_bytes_take(bytes, length);
}

/* Reads up to a NUL and past it. The text points into the view; "" if there is no NUL. */
const char *cp_bytes_read_string(cp_bytes *bytes);

/* The bytes before the first NUL, or all of them, as valid UTF-8. */
char *cp_bytes_to_text(const cp_bytes *bytes);

/* Maps a whole file. The error names it. */
GMappedFile *cp_map_file(const char *path, GError **error);
cp_bytes cp_bytes_of_file(GMappedFile *file, gboolean is_big_endian);
