/* SPDX-License-Identifier: MIT */
#pragma once

#include "analysis/relate/sampled.h"

#define CP_MOST_DIRECT_CALLERS 3

/* A direct caller, and its part of the time that a frame gained. */
typedef struct {
	guint32 routine;
	double share;
} cp_caller_share;

/* A function in which time was added. Its times are per window, at the good side's pace. */
typedef struct {
	guint32 routine;
	/* Whether it is the function's own time, and not that with its callees. */
	gboolean is_own;
	/* Where it grew most: under the caller with most of that, under its such caller, and so on.
	 */
	guint32 main_node;
	/* The largest first. The rest are CP_ROOT. */
	cp_caller_share direct_callers[CP_MOST_DIRECT_CALLERS];
	/* Without the stacks of the frames that were found before it, and whether it had any. */
	cp_change change;
	gboolean is_remainder;
	/* Of the extra time. */
	double share;
} cp_grown_frame;

/* Sets a frame's main node and direct callers, given the time that each of its nodes gained. */
void cp_find_callers(const cp_sampled_profile *profile, const double *gains_ns,
		     cp_grown_frame *frame);
