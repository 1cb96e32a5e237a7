/* SPDX-License-Identifier: MIT */
#pragma once

#include "analysis/queueing/changes.h"
#include "analysis/queueing/prediction.h"
#include "analysis/requests/extraction.h"

/* The answers to what-if questions about a model. */
typedef struct {
	/* Of cp_prediction, one for each load. */
	GPtrArray *predictions;
	/* The same without the changes, or NULL if there are none. */
	GPtrArray *unchanged;
	/* Holds one cp_prediction: the traced system at the traced load. */
	GPtrArray *check;
	/* Whether that is near enough to what the trace shows. */
	gboolean matches_trace;
} cp_capacity;

/*
 * Applies the changes to the extraction's network, and predicts each number of clients in `loads`
 * (of unsigned); if there are none, doublings of the traced number. Warns if the model does not
 * reproduce the trace, and of queues that grow without end.
 */
cp_capacity *cp_capacity_new(cp_extraction *extraction, const cp_changes *changes, GArray *loads,
			     uint64_t seed, unsigned threads, cp_warnings *warnings,
			     GError **error);
void cp_capacity_free(cp_capacity *capacity);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(cp_capacity, cp_capacity_free)
