/* SPDX-License-Identifier: MIT */
#pragma once

#include "source/perf/sample.h"

/* Works out when events were lost, from the records in the order of the file. */
typedef struct cp_perf_losses cp_perf_losses;

cp_perf_losses *cp_perf_losses_new(void);
void cp_perf_losses_free(cp_perf_losses *losses);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(cp_perf_losses, cp_perf_losses_free)

/* Takes a sample or a report of a loss, with what cp_perf_sample_locate() found in it. */
void cp_perf_losses_add(cp_perf_losses *losses, const cp_perf_header *header,
			const cp_perf_record *record, const cp_perf_sample *place);

/* The losses as cp_file_record, in the order of their beginnings. */
GArray *cp_perf_losses_finish(cp_perf_losses *losses);
