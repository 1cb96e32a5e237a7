/* SPDX-License-Identifier: MIT */
#pragma once

#include "analysis/causal/contrast/sides.h"
#include "sink/calls/tree.h"

/* What one side did at a node, per window. */
typedef struct {
	double calls;
	/* The symptom in the node itself, and with all below it. */
	double own;
	double inclusive;
	/* The part of its own time that is the tracer's. */
	double tracer;
} cp_node_mean;

/* The call trees of good and bad windows, laid over one another. */
typedef struct {
	const cp_sides *sides;
	const cp_call_tree *sources[CP_SIDE_COUNT];
	cp_call_tree *tree;
	/*
	 * Per row of the study, an array of cp_call_tally by the nodes of `tree`; NULL for a window
	 * that lost events. Its calls include those carried in, and its amount is the symptom.
	 */
	GPtrArray *samples;
	size_t counts[CP_SIDE_COUNT];
	gboolean symptom_is_time;
	/* Per routine. */
	gboolean *is_symptom;
	/* How much longer every function takes in the bad windows. It has been divided out. */
	double pace;
	/* Per node. */
	cp_node_mean *means[CP_SIDE_COUNT];
	/* The tracer's time in a window of each side. */
	double tracer[CP_SIDE_COUNT];
} cp_call_profile;

/* Says so if all functions' times differ by a notable factor, which was divided out. */
void cp_warn_of_pace(cp_warnings *warnings, double pace);

/* `symptom` is a pattern of events or functions, or NULL for time. */
cp_call_profile *cp_call_profile_new(const cp_sides *sides,
				     const cp_call_tree *const trees[CP_SIDE_COUNT],
				     const char *symptom, GError **error);
void cp_call_profile_free(cp_call_profile *profile);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(cp_call_profile, cp_call_profile_free)
