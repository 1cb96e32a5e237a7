/* SPDX-License-Identifier: MIT */
#pragma once

#include "source/ctf/index.h"
#include "source/ctf/plan.h"

/* Turns one packet into records, a part at a time. Any thread may take the next part. */
typedef struct cp_ctf_decoder cp_ctf_decoder;

/* What the packets of a stream have in common. */
typedef struct {
	const cp_ctf_metadata *metadata;
	const cp_ctf_stream *stream;
	cp_ctf_plans *plans;
	/* What the records name; NULL until the consumer has been told. */
	cp_stream *target;
	/* How much to read for one part. */
	size_t part_bytes;
} cp_ctf_source;

typedef enum {
	CP_CTF_HAS_MORE,
	/* The class of the next event has yet to be declared. */
	CP_CTF_NEEDS_CLASS,
	CP_CTF_IS_DONE,
	CP_CTF_IS_DAMAGED,
} cp_ctf_progress;

/*
 * `cycles` is where the packet before left the clock, and counts only if this one has no time of
 * its own. A packet that `is_skipped` gives just the losses before it.
 */
cp_ctf_decoder *cp_ctf_decoder_new(const cp_ctf_source *source, size_t packet, uint64_t cycles,
				   gboolean is_skipped);
void cp_ctf_decoder_free(cp_ctf_decoder *decoder);

/* Adds records to the batch. `buffer` is the calling thread's. */
cp_ctf_progress cp_ctf_decode(cp_ctf_decoder *decoder, GByteArray *buffer, cp_batch *batch);

/* The clock after the last event so far; once it is done, after the packet. */
uint64_t cp_ctf_decoder_cycles(const cp_ctf_decoder *decoder);
/* After CP_CTF_NEEDS_CLASS. */
uint64_t cp_ctf_decoder_needed_id(const cp_ctf_decoder *decoder);
/* After CP_CTF_IS_DAMAGED, a clause. */
const char *cp_ctf_decoder_fault(const cp_ctf_decoder *decoder);
