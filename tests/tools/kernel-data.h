/* SPDX-License-Identifier: MIT */
#pragma once

#include <glib.h>
#include <stdint.h>

/* What write-perf and write-ftrace share: bytes in either order, and one made-up tracepoint. */

#define PRINT_ID 5
#define REQUEST_ID 700
#define SERVER_TID 42
#define START_NS 1000000000

/* The machine that the file pretends to come from. */
typedef struct {
	gboolean is_big_endian;
	gboolean has_32_bits;
} machine;

typedef struct {
	GString *bytes;
	machine from;
} writer;

writer writer_new(machine from);
void writer_clear(writer *out);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(writer, writer_clear)

size_t long_size(const writer *out);
void put(writer *out, size_t size, uint64_t value);
void patch(writer *out, size_t offset, size_t size, uint64_t value);
/* With its NUL, then zeros up to a multiple of `alignment`. */
void put_text(writer *out, const char *text, size_t alignment);
void put_counted(writer *out, size_t length_size, const char *text);
void put_all(writer *out, const writer *part);
void pad(writer *out, size_t alignment);

/* From the magic to the names of the threads, as both kinds of file have it. */
void put_tracing_data(writer *out, const char *version);

/* A demo:request whose `delta` is minus `number`; 52 bytes. */
void put_request(writer *out, int number);

/* Parses the flags, which include --big-endian and --32-bit, or exits. */
void parse_flags(int argc, char **argv, const GOptionEntry *entries, machine *from);

/* Writes to standard output, and returns the exit status. */
int finish(const writer *out);
