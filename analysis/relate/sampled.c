/* SPDX-License-Identifier: MIT */
#include "analysis/relate/sampled.h"

#include "base/error.h"

static void free_window(void *window)
{
	if (window) {
		g_array_unref(window);
	}
}

static const cp_call_sample *sample_of(const cp_sides *sides, const cp_call_tree *const trees[],
				       size_t row)
{
	return cp_call_tree_sample(trees[cp_sides_side(sides, row)], cp_sides_origin(sides, row));
}

/* The routine at the base of all stacks of a side, or CP_ROOT. */
static guint32 find_only_base(const cp_sides *sides, const cp_call_tree *const trees[],
			      cp_side side)
{
	guint32 base = CP_ROOT;

	for (size_t row = 0; row < cp_study_row_count(cp_sides_study(sides)); row++) {
		const cp_call_sample *sample =
			cp_sides_side(sides, row) == side ? sample_of(sides, trees, row) : NULL;

		for (size_t index = 0; sample && index < sample->nodes->len; index++) {
			const guint32 node =
				g_array_index(sample->nodes, cp_call_tally, index).index;
			const cp_call_node *step = cp_call_tree_node(trees[side], node);

			if (node == CP_ROOT || step->parent != CP_ROOT) {
				continue;
			}
			if (base != CP_ROOT && base != step->routine) {
				return CP_ROOT;
			}
			base = step->routine;
		}
	}
	return base;
}

/* Folded stacks often begin with the program's name, and two builds may have two names. */
static void join_bases(cp_sampled_profile *profile, const cp_call_tree *const trees[],
		       guint32 *good_nodes)
{
	const guint32 good_base = find_only_base(profile->sides, trees, CP_SIDE_GOOD);
	const guint32 bad_base = find_only_base(profile->sides, trees, CP_SIDE_BAD);
	const cp_call_tree *good = trees[CP_SIDE_GOOD];

	if (good_base == CP_ROOT || bad_base == CP_ROOT) {
		return;
	}
	for (guint32 node = 1; node < cp_call_tree_node_count(good); node++) {
		const guint32 parent = cp_call_tree_node(good, node)->parent;
		cp_call_node step = *cp_call_tree_node(profile->tree, good_nodes[node]);

		step.parent = good_nodes[parent];
		if (parent == CP_ROOT) {
			step.routine = cp_call_tree_ensure_routine(
				profile->tree,
				cp_call_tree_routine(trees[CP_SIDE_BAD], bad_base)->name,
				CP_ROUTINE_FUNCTION);
		}
		good_nodes[node] = cp_call_tree_step(profile->tree, &step);
	}
}

static GArray *translate(const cp_call_sample *sample, const guint32 *nodes)
{
	GArray *times = g_array_new(FALSE, FALSE, sizeof(cp_stack_time));

	for (size_t index = 0; index < sample->nodes->len; index++) {
		const cp_call_tally *tally = &g_array_index(sample->nodes, cp_call_tally, index);
		const cp_stack_time time = {nodes[tally->index], tally->self_ns,
					    tally->self_samples};

		if (time.ns > 0 && time.count > 0) {
			g_array_append_val(times, time);
		}
	}
	return times;
}

static void gather_windows(cp_sampled_profile *profile, const cp_call_tree *const trees[])
{
	/* The bad build goes first, so that source lines are those of the code to be fixed. */
	g_autofree guint32 *bad_nodes = cp_call_tree_import(profile->tree, trees[CP_SIDE_BAD]);
	g_autofree guint32 *good_nodes = cp_call_tree_import(profile->tree, trees[CP_SIDE_GOOD]);

	join_bases(profile, trees, good_nodes);
	for (size_t row = 0; row < cp_study_row_count(cp_sides_study(profile->sides)); row++) {
		const cp_side side = cp_sides_side(profile->sides, row);
		const cp_call_sample *sample = sample_of(profile->sides, trees, row);

		g_ptr_array_add(
			profile->windows,
			sample ? translate(sample, side == CP_SIDE_GOOD ? good_nodes : bad_nodes)
			       : NULL);
		profile->counts[side] += sample != NULL;
	}
}

static void average(cp_sampled_profile *profile)
{
	for (cp_side side = 0; side < CP_SIDE_COUNT; side++) {
		profile->self_ns[side] = g_new0(double, cp_call_tree_node_count(profile->tree));
	}
	for (size_t row = 0; row < profile->windows->len; row++) {
		const cp_side side = cp_sides_side(profile->sides, row);
		const GArray *times = profile->windows->pdata[row];

		for (size_t index = 0; times && index < times->len; index++) {
			const cp_stack_time *time = &g_array_index(times, cp_stack_time, index);

			profile->self_ns[side][time->node] += time->ns / profile->counts[side];
			profile->whole_ns[side] += time->ns / profile->counts[side];
			profile->sample_counts[side] += time->count;
		}
	}
}

static gboolean *find_outermost(const cp_call_tree *tree)
{
	gboolean *is_outermost = g_new0(gboolean, cp_call_tree_node_count(tree));

	for (guint32 node = 1; node < cp_call_tree_node_count(tree); node++) {
		const cp_call_node *step = cp_call_tree_node(tree, node);
		guint32 above = step->parent;

		while (above != CP_ROOT &&
		       cp_call_tree_node(tree, above)->routine != step->routine) {
			above = cp_call_tree_node(tree, above)->parent;
		}
		is_outermost[node] = above == CP_ROOT;
	}
	return is_outermost;
}

void cp_sampled_add_callees(const cp_sampled_profile *profile, double *values)
{
	for (guint32 node = cp_call_tree_node_count(profile->tree) - 1; node > CP_ROOT; node--) {
		values[cp_call_tree_node(profile->tree, node)->parent] += values[node];
	}
}

double *cp_sampled_by_routine(const cp_sampled_profile *profile, const double *values,
			      gboolean is_total)
{
	const size_t count = cp_call_tree_node_count(profile->tree);
	g_autofree double *held = g_memdup2(values, count * sizeof(double));
	double *sums = g_new0(double, cp_call_tree_routine_count(profile->tree));

	if (is_total) {
		cp_sampled_add_callees(profile, held);
	}
	for (guint32 node = 0; node < count; node++) {
		if (!is_total || node == CP_ROOT || profile->is_outermost[node]) {
			sums[cp_call_tree_node(profile->tree, node)->routine] += held[node];
		}
	}
	return sums;
}

cp_sampled_profile *cp_sampled_profile_new(const cp_sides *sides,
					   const cp_call_tree *const trees[CP_SIDE_COUNT],
					   cp_warnings *warnings, GError **error)
{
	g_autoptr(cp_sampled_profile) profile = g_new0(cp_sampled_profile, 1);

	profile->sides = sides;
	profile->pace = 1;
	profile->tree = cp_call_tree_new();
	profile->windows = g_ptr_array_new_with_free_func(free_window);
	gather_windows(profile, trees);
	average(profile);
	for (cp_side side = 0; side < CP_SIDE_COUNT; side++) {
		if (profile->whole_ns[side] == 0) {
			cp_fail_input(
				error,
				"No %s window has a sample. Let the program compute for longer; "
				"if it mostly waits, ask `causalperf waits`.",
				cp_side_name(side));
			return NULL;
		}
	}
	profile->adjustment = cp_adjustment_new(sides, NULL, warnings);
	profile->is_outermost = find_outermost(profile->tree);
	return g_steal_pointer(&profile);
}

void cp_sampled_profile_free(cp_sampled_profile *profile)
{
	if (profile) {
		g_clear_pointer(&profile->adjustment, cp_adjustment_free);
		cp_call_tree_free(profile->tree);
		g_ptr_array_unref(profile->windows);
		g_free(profile->self_ns[CP_SIDE_GOOD]);
		g_free(profile->self_ns[CP_SIDE_BAD]);
		g_free(profile->is_outermost);
		g_free(profile->is_steady);
		g_free(profile);
	}
}
