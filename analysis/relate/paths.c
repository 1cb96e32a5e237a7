/* SPDX-License-Identifier: MIT */
#include <math.h>
#include <string.h>

#include "analysis/relate/descent.h"
#include "analysis/relate/growth.h"
#include "analysis/stats/summary.h"

/* Two or three pixels of a page, and what a browser and a reader bear. */
#define LEAST_WIDTH 0.003
#define MAX_DEPTH 100
#define MAX_PATHS 2000

static int compare_names(const void *left, const void *right, void *tree)
{
	const cp_call_node *first = cp_call_tree_node(tree, *(const guint32 *)left);
	const cp_call_node *second = cp_call_tree_node(tree, *(const guint32 *)right);

	return strcmp(cp_call_tree_routine(tree, first->routine)->name,
		      cp_call_tree_routine(tree, second->routine)->name);
}

/* Level by level, with callees in the order of their names. */
static GArray *lay_out(const cp_sampled_profile *profile)
{
	const size_t count = cp_call_tree_node_count(profile->tree);
	g_autofree double *widths = g_new(double, count);
	g_autoptr(GArray) wide = g_array_new(FALSE, FALSE, sizeof(guint32));
	GArray *paths = g_array_new(FALSE, FALSE, sizeof(cp_path_change));

	for (size_t node = 0; node < count; node++) {
		widths[node] = fmax(profile->self_ns[CP_SIDE_GOOD][node],
				    profile->self_ns[CP_SIDE_BAD][node] / profile->pace);
	}
	cp_sampled_add_callees(profile, widths);
	for (guint32 node = 1; node < count; node++) {
		if (widths[node] >= LEAST_WIDTH * widths[CP_ROOT]) {
			g_array_append_val(wide, node);
		}
	}
	g_array_sort_with_data(wide, compare_names, profile->tree);
	g_array_append_vals(paths, &(cp_path_change){.node = CP_ROOT, .width = 1}, 1);
	for (size_t next = 0; next < paths->len && paths->len < MAX_PATHS; next++) {
		const cp_path_change caller = g_array_index(paths, cp_path_change, next);
		double left = caller.left;

		for (size_t index = 0; caller.depth < MAX_DEPTH && index < wide->len; index++) {
			const guint32 node = g_array_index(wide, guint32, index);
			const cp_path_change path = {node, caller.depth + 1, left,
						     .width = widths[node] / widths[CP_ROOT]};

			if (cp_call_tree_node(profile->tree, node)->parent == caller.node) {
				g_array_append_val(paths, path);
				left += path.width;
			}
		}
	}
	return paths;
}

static cp_change measure_path(const cp_sampled_profile *profile, guint32 top)
{
	const size_t count = cp_call_tree_node_count(profile->tree);
	g_autofree gboolean *is_selected = g_new0(gboolean, count);

	is_selected[top] = TRUE;
	for (guint32 node = top + 1; node < count; node++) {
		is_selected[node] = is_selected[cp_call_tree_node(profile->tree, node)->parent];
	}
	return cp_growth_measure(profile, is_selected);
}

gboolean cp_descent_blames(const cp_descent *descent, guint32 routine)
{
	for (size_t index = 0; index < descent->causes->len; index++) {
		if (g_array_index(descent->causes, cp_grown_frame, index).routine == routine) {
			return TRUE;
		}
	}
	return FALSE;
}

/* Per node, whether a stack through it has a cause on it. */
static gboolean *find_blamed_paths(const cp_descent *descent)
{
	const cp_call_tree *tree = descent->profile->tree;
	const size_t count = cp_call_tree_node_count(tree);
	gboolean *is_blamed = g_new0(gboolean, count);

	for (guint32 node = 1; node < count; node++) {
		const cp_call_node *step = cp_call_tree_node(tree, node);

		is_blamed[node] =
			is_blamed[step->parent] || cp_descent_blames(descent, step->routine);
	}
	for (guint32 node = count - 1; node > CP_ROOT; node--) {
		is_blamed[cp_call_tree_node(tree, node)->parent] |= is_blamed[node];
	}
	return is_blamed;
}

/*
 * One change colours many nested paths, and a false-discovery rate would then let in noise from
 * elsewhere. So only growth along a cause gets that, and the rest Bonferroni's rule.
 */
GArray *cp_descent_paths(const cp_descent *descent)
{
	GArray *paths = lay_out(descent->profile);
	cp_path_change *all = &g_array_index(paths, cp_path_change, 0);
	g_autofree gboolean *is_blamed = find_blamed_paths(descent);
	g_autofree double *p_values = g_new(double, paths->len);
	g_autofree double *rates = NULL;

	for (size_t index = 0; index < paths->len; index++) {
		all[index].change = measure_path(descent->profile, all[index].node);
		p_values[index] = all[index].change.p_value;
	}
	rates = cp_false_discovery_rates(p_values, paths->len);
	for (size_t index = 0; index < paths->len; index++) {
		cp_change *change = &all[index].change;
		const double risk = is_blamed[all[index].node] && change->amount > 0
					    ? rates[index]
					    : p_values[index] * paths->len;
		const gboolean is_real = risk <= descent->settings.alpha &&
					 cp_growth_is_material(descent->profile, change);

		change->verdict = !is_real             ? CP_VERDICT_UNCLEAR
				  : change->amount > 0 ? CP_VERDICT_WORSE
						       : CP_VERDICT_BETTER;
	}
	return paths;
}
