/* SPDX-License-Identifier: MIT */
#pragma once

#include "source/ctf/decoder.h"

/*
 * Threads that decode ahead of the consumer: other streams, and later packets of the same one. The
 * consumer's thread decodes too whenever what it needs is not ready, so no core idles. All these
 * functions are for that thread.
 */
typedef struct cp_ctf_pool cp_ctf_pool;

/* The packets of one stream, on their way to the consumer. */
typedef struct cp_ctf_lane cp_ctf_lane;

/* `thread_count` includes the caller's. The others start only once there is enough to do. */
cp_ctf_pool *cp_ctf_pool_new(unsigned thread_count);
/* After its lanes. */
void cp_ctf_pool_free(cp_ctf_pool *pool);

/* Says that such a stream will be read. All of them together decide the size of a part. */
void cp_ctf_pool_expect(cp_ctf_pool *pool, const cp_ctf_stream *stream);

/* Copies the source, and sets its `part_bytes`. */
cp_ctf_lane *cp_ctf_lane_new(cp_ctf_pool *pool, const cp_ctf_source *source);
void cp_ctf_lane_free(cp_ctf_lane *lane);
const cp_ctf_source *cp_ctf_lane_source(const cp_ctf_lane *lane);

/* Lets other threads work on it from now on. */
void cp_ctf_lane_share(cp_ctf_lane *lane);

/*
 * Adds the next records to the batch, perhaps none. The batch must be empty once the lane is
 * shared. CP_CTF_IS_DONE is the end of the stream; for the two failures `decoder` tells more, and
 * after declaring the class one calls again.
 */
cp_ctf_progress cp_ctf_lane_take(cp_ctf_lane *lane, cp_batch *batch,
				 const cp_ctf_decoder **decoder);

/* The packets before this one that have not been begun will give only their losses. */
void cp_ctf_lane_skip(cp_ctf_lane *lane, size_t packet);
