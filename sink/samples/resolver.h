/* SPDX-License-Identifier: MIT */
#pragma once

#include "base/warnings.h"
#include "source/folded/folded.h"
#include "source/perf/chains.h"

/*
 * Turns the samples of perf.data files into folded stacks. It keeps what it learns of each build of
 * a binary, so further recordings of one program cost little.
 */
typedef struct cp_resolver cp_resolver;

/* `symbol_paths` are files and folders in which to look for binaries; it may be NULL. */
cp_resolver *cp_resolver_new(const char *const *symbol_paths);
void cp_resolver_free(cp_resolver *resolver);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(cp_resolver, cp_resolver_free)

/* Writes all the samples of a perf.data as a folded file. */
gboolean cp_resolver_fold(cp_resolver *resolver, const char *perf_data, const char *folded_path,
			  GError **error);

/* Says which sampled code had no names. Other flaws are in the folded files. */
void cp_resolver_warn(const cp_resolver *resolver, cp_warnings *warnings);

/* One perf.data, a sample at a time. The resolver must outlive it. */
typedef struct cp_stack_reader cp_stack_reader;

cp_stack_reader *cp_stack_reader_open(cp_resolver *resolver, const char *path, GError **error);
void cp_stack_reader_free(cp_stack_reader *reader);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(cp_stack_reader, cp_stack_reader_free)

/* As cp_perf_chains_next(). */
const cp_perf_chain *cp_stack_reader_next(cp_stack_reader *reader, GError **error);
/* Adds that sample's stack, and notes if it is truncated. This reader must have made `folded`. */
void cp_stack_reader_add(cp_stack_reader *reader, cp_folded *folded);

/* Without stacks: it has the file's period, and the sources of all the stacks that get added. */
cp_folded *cp_stack_reader_new_folded(cp_stack_reader *reader);
/* Adds what the file says of throttling and losses, by cp_sample_flaw. */
void cp_stack_reader_count_flaws(const cp_stack_reader *reader, uint64_t *flaws);
