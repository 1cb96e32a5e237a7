/* SPDX-License-Identifier: MIT */
#pragma once

#include "analysis/relate/callers.h"
#include "analysis/relate/relations.h"

typedef struct {
	/* The chance of a false finding. */
	double alpha;
	/* Whether the sides ran in turns on one machine. */
	gboolean is_interleaved;
} cp_descent_settings;

typedef struct {
	cp_sampled_profile *profile;
	cp_descent_settings settings;
	/* Of the whole, beyond the pace. */
	cp_change extra;
	/* Of cp_grown_frame, in rank order. There are candidates only without a cause. */
	GArray *causes;
	GArray *candidates;
	/* Of cp_difference: the routines whose own time grew, as measured, the largest first. */
	GArray *differences;
} cp_descent;

/*
 * Descends through sampled stacks to the deepest frame that holds more than half of the extra time,
 * and again through what is left. It borrows the sides.
 */
cp_descent *cp_descend(const cp_sides *sides, const cp_call_tree *const trees[CP_SIDE_COUNT],
		       cp_descent_settings settings, cp_warnings *warnings, GError **error);
void cp_descent_free(cp_descent *descent);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(cp_descent, cp_descent_free)

/* Whether a routine is among the causes. */
gboolean cp_descent_blames(const cp_descent *descent, guint32 routine);

/* A call path with all below it, for a flame graph. */
typedef struct {
	guint32 node;
	size_t depth;
	/* As shares of the graph's width, which has each stack at the larger of its two times. */
	double left;
	double width;
	/* Its verdict is unclear unless the change is real. */
	cp_change change;
} cp_path_change;

/* Of cp_path_change: the paths that are wide enough to see, each after its caller. */
GArray *cp_descent_paths(const cp_descent *descent);
