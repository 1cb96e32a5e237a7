/* SPDX-License-Identifier: MIT */
#pragma once

#include "analysis/queueing/network.h"

/* The classical parameters of a layered queueing network: means over its samples. */

typedef enum {
	CP_PHASE_FIRST,
	/* After the reply. */
	CP_PHASE_SECOND,
	CP_PHASE_COUNT,
} cp_phase;

typedef struct {
	/* CP_STEP_CALL, CP_STEP_SEND or CP_STEP_FORWARD. */
	cp_step_kind kind;
	/* An entry or a task, as the caller is. */
	size_t target;
	double count[CP_PHASE_COUNT];
} cp_mean_call;

/* Per request. */
typedef struct {
	size_t request_count;
	/* The time in steps of each kind; for messages, the time that they travel. */
	double ns[CP_STEP_KIND_COUNT][CP_PHASE_COUNT];
	/* The squared coefficient of variation of the CPU time. */
	double demand_variation[CP_PHASE_COUNT];
	gboolean is_event_driven;
	/* Of cp_mean_call, in the order in which they first occur. */
	GArray *calls;
} cp_entry_means;

cp_entry_means *cp_entry_means_new(const cp_lqn *network, size_t entry);
cp_entry_means *cp_task_means(const cp_lqn *network, size_t task);
void cp_entry_means_free(cp_entry_means *means);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(cp_entry_means, cp_entry_means_free)

static inline double cp_both_phases(const double values[CP_PHASE_COUNT])
{
	return values[CP_PHASE_FIRST] + values[CP_PHASE_SECOND];
}

static inline const cp_mean_call *cp_entry_means_call(const cp_entry_means *means, size_t index)
{
	return &g_array_index(means->calls, cp_mean_call, index);
}

/* "sync", "async" or "forward". */
const char *cp_call_kind_name(cp_step_kind kind);
