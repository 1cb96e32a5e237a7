/* SPDX-License-Identifier: MIT */
#include "analysis/relate/callers.h"

#include <math.h>

/* A caller with less of the gain may be noise. */
#define LEAST_CALLER_SHARE 0.1

/* A node of the frame, and how far up its path the search has come. */
typedef struct {
	guint32 node;
	guint32 above;
} path_cursor;

static GArray *list_paths(const cp_sampled_profile *profile, const cp_grown_frame *frame)
{
	GArray *paths = g_array_new(FALSE, FALSE, sizeof(path_cursor));

	for (guint32 node = 1; node < cp_call_tree_node_count(profile->tree); node++) {
		const cp_call_node *step = cp_call_tree_node(profile->tree, node);

		if (step->routine == frame->routine &&
		    (frame->is_own || profile->is_outermost[node])) {
			g_array_append_val(paths, ((path_cursor){node, step->parent}));
		}
	}
	return paths;
}

static guint32 caller_of(const cp_call_tree *tree, const GArray *paths, size_t index)
{
	return cp_call_tree_node(tree, g_array_index(paths, path_cursor, index).above)->routine;
}

static double *sum_by_caller(const cp_call_tree *tree, const GArray *paths, const double *gains_ns)
{
	double *sums = g_new0(double, cp_call_tree_routine_count(tree));

	for (size_t index = 0; index < paths->len; index++) {
		sums[caller_of(tree, paths, index)] +=
			gains_ns[g_array_index(paths, path_cursor, index).node];
	}
	return sums;
}

static guint32 find_largest(const cp_call_tree *tree, const GArray *paths, const double *sums)
{
	guint32 largest = caller_of(tree, paths, 0);

	for (size_t index = 1; index < paths->len; index++) {
		const guint32 caller = caller_of(tree, paths, index);

		largest = sums[caller] > sums[largest] ? caller : largest;
	}
	return largest;
}

static void share_out(const cp_call_tree *tree, const GArray *paths, const double *gains_ns,
		      cp_caller_share callers[CP_MOST_DIRECT_CALLERS])
{
	g_autofree double *sums = sum_by_caller(tree, paths, gains_ns);
	double all = 0;

	for (size_t routine = 0; routine < cp_call_tree_routine_count(tree); routine++) {
		all += fmax(sums[routine], 0);
	}
	for (size_t rank = 0; all > 0 && rank < CP_MOST_DIRECT_CALLERS; rank++) {
		const guint32 caller = find_largest(tree, paths, sums);

		if (caller == CP_ROOT || (rank > 0 && sums[caller] < LEAST_CALLER_SHARE * all)) {
			return;
		}
		callers[rank] = (cp_caller_share){caller, sums[caller] / all};
		sums[caller] = 0;
	}
}

/* Keeps the paths of the caller that gained most, and moves up to its callers. */
static void climb(const cp_call_tree *tree, GArray *paths, const double *gains_ns)
{
	g_autofree double *sums = sum_by_caller(tree, paths, gains_ns);
	const guint32 largest = find_largest(tree, paths, sums);
	size_t count = 0;

	for (size_t index = 0; index < paths->len; index++) {
		const path_cursor path = g_array_index(paths, path_cursor, index);

		if (caller_of(tree, paths, index) == largest) {
			g_array_index(paths, path_cursor, count++) = (path_cursor){
				path.node, cp_call_tree_node(tree, path.above)->parent};
		}
	}
	g_array_set_size(paths, largest == CP_ROOT ? 1 : count);
}

void cp_find_callers(const cp_sampled_profile *profile, const double *gains_ns,
		     cp_grown_frame *frame)
{
	g_autoptr(GArray) paths = list_paths(profile, frame);

	share_out(profile->tree, paths, gains_ns, frame->direct_callers);
	while (paths->len > 1) {
		climb(profile->tree, paths, gains_ns);
	}
	frame->main_node = g_array_index(paths, path_cursor, 0).node;
}
