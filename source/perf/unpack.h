/* SPDX-License-Identifier: MIT */
#pragma once

#include "source/perf/header.h"

/*
 * Unpacks the compressed records of one file, which together are one zstd stream. The result goes
 * to a temporary file with no name, so that its size does not depend on the memory at hand.
 */
typedef struct cp_perf_unpacker cp_perf_unpacker;

cp_perf_unpacker *cp_perf_unpacker_new(const char *name, GError **error);
void cp_perf_unpacker_free(cp_perf_unpacker *unpacker);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(cp_perf_unpacker, cp_perf_unpacker_free)

/* FALSE if the record is damaged, unpacks to an implausible size, or cannot be stored. */
gboolean cp_perf_unpacker_add(cp_perf_unpacker *unpacker, const cp_perf_record *record);

/* All the records that were unpacked. Fails if they could not be stored. */
GMappedFile *cp_perf_unpacker_finish(cp_perf_unpacker *unpacker, GError **error);
