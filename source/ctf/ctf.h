/* SPDX-License-Identifier: MIT */
#pragma once

#include "source/ctf/index.h"
#include "source/ctf/pool.h"

/*
 * The direct reader of CTF. It gives the records that source/babeltrace/ makes of Babeltrace's
 * messages, with a reader for each stream in the order of Babeltrace's ports.
 */

/* The caller frees each. The index must outlive the consumer's use of the records. */
GPtrArray *cp_ctf_readers_new(const cp_ctf_index *index, cp_ctf_pool *pool, cp_consumer *consumer);
