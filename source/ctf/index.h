/* SPDX-License-Identifier: MIT */
#pragma once

#include "source/ctf/metadata.h"

/*
 * The streams of a trace and their packets. They are found from the packets' own headers, which
 * every tracer writes and which cannot be out of date, and not from LTTng's index files.
 */

typedef struct {
	/* The whole path of its file. */
	const char *path;
	uint64_t offset;
	/* In bits. The first two are what the header says, even if the file ends sooner. */
	uint64_t size;
	uint64_t content_size;
	uint32_t header_size;
	int32_t cpu;
	/* Which of the following it has: CP_CTF_TIME stands for the begin. */
	unsigned roles;
	uint64_t begin_cycles;
	uint64_t end_cycles;
	uint64_t lost_events;
	uint64_t sequence_number;
	/* Why the stream cannot be read past this packet, or NULL. */
	const char *fault;
} cp_ctf_packet;

typedef struct {
	const cp_ctf_stream_class *class;
	/* The path of its first file. */
	const char *name;
	/* Of cp_ctf_packet, in order. There is at least one. */
	GArray *packets;
} cp_ctf_stream;

/* A file that ends within a packet, or does not even start with one. */
typedef struct {
	/* As its folder was given. */
	char *path;
	/* NULL if nothing of it can be read. */
	const cp_ctf_stream *stream;
} cp_ctf_cut;

typedef struct {
	cp_ctf_metadata *metadata;
	/* Of cp_ctf_stream, by name. */
	GPtrArray *streams;
	/* Of cp_ctf_cut. */
	GArray *cuts;
} cp_ctf_index;

/* The folders are the rotated chunks, or copies, of one trace. Errors are CP_CTF_ERROR. */
cp_ctf_index *cp_ctf_index_new(const GPtrArray *folders, GError **error);
void cp_ctf_index_free(cp_ctf_index *index);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(cp_ctf_index, cp_ctf_index_free)

/* When a trace ends: INT64_MIN if it has no streams, INT64_MAX if they do not say. */
int64_t cp_ctf_index_end_ns(const cp_ctf_index *index);

/*
 * Reads up to `size` bytes into the array, which then also has CP_CTF_SLACK_BYTES after them, and
 * returns how many there were; -1 sets errno. A file that is mapped instead kills the process if it
 * shrinks.
 */
gssize cp_ctf_read_bytes(int descriptor, uint64_t offset, size_t size, GByteArray *buffer);
