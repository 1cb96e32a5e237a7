/* SPDX-License-Identifier: MIT */
#pragma once

#include "analysis/causal/contrast/adjustment.h"
#include "analysis/causal/estimate.h"
#include "sink/calls/tree.h"

/* With fewer windows on a side, their spread says too little. */
#define CP_SAMPLED_MIN_WINDOWS 3

/* The samples of one window that end at a node. */
typedef struct {
	guint32 node;
	double ns;
	double count;
} cp_stack_time;

/* The sampled stacks of good and bad windows, laid over one another. */
typedef struct {
	const cp_sides *sides;
	cp_adjustment *adjustment;
	cp_call_tree *tree;
	/* Per row of the study, an array of cp_stack_time; NULL for a window without samples. */
	GPtrArray *windows;
	size_t counts[CP_SIDE_COUNT];
	/* Per node, the mean over the windows as it was measured. */
	double *self_ns[CP_SIDE_COUNT];
	double whole_ns[CP_SIDE_COUNT];
	double sample_counts[CP_SIDE_COUNT];
	/* Per node, whether no caller of it is the same function. */
	gboolean *is_outermost;
	/*
	 * Per node, whether it changed no more than the program at large. These nodes are the clock
	 * by which the others are measured, if they have enough samples; if not, the pace is 1.
	 */
	gboolean *is_steady;
	gboolean has_pace;
	/* How much longer the steady nodes take in the bad windows. */
	double pace;
} cp_sampled_profile;

cp_sampled_profile *cp_sampled_profile_new(const cp_sides *sides,
					   const cp_call_tree *const trees[CP_SIDE_COUNT],
					   cp_warnings *warnings, GError **error);
void cp_sampled_profile_free(cp_sampled_profile *profile);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(cp_sampled_profile, cp_sampled_profile_free)

/* Turns a value per node into its sum with those of all nodes below. */
void cp_sampled_add_callees(const cp_sampled_profile *profile, double *values);
/* Sums a value per node by routine: with `is_total`, over the stacks that have it anywhere. */
double *cp_sampled_by_routine(const cp_sampled_profile *profile, const double *values,
			      gboolean is_total);
