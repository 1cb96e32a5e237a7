/* SPDX-License-Identifier: MIT */
#include "analysis/relate/describe.h"

#include <math.h>

/* A call site, and its part of the calls from one routine to another. */
typedef struct {
	cp_location location;
	double calls;
} site_use;

/* Whether a node is one of the calls or events that a relation is counted per. */
static gboolean is_subject(const cp_call_tree *tree, const cp_relation *relation, guint32 node)
{
	const cp_call_node *step = cp_call_tree_node(tree, node);

	return step->routine == relation->from && !step->is_link &&
	       (relation->kind != CP_RELATION_FOLLOWS || step->caller == relation->within);
}

double cp_relation_plain_rate(const cp_call_profile *profile, const cp_relation *relation,
			      cp_side side)
{
	const cp_call_tree *tree = profile->tree;
	double subjects = 0;
	double objects = 0;

	for (guint32 node = 0; node < cp_call_tree_node_count(tree); node++) {
		const cp_call_node *step = cp_call_tree_node(tree, node);

		if (is_subject(tree, relation, node)) {
			subjects += profile->means[side][node].calls;
		}
		if (step->routine == relation->to && is_subject(tree, relation, step->parent) &&
		    step->is_link == (relation->kind == CP_RELATION_FOLLOWS)) {
			objects += profile->means[side][node].calls;
		}
	}
	return objects / subjects;
}

/* The good rate is that of each path, in the bad windows' mix of paths. */
static void rates_on_own_paths(const cp_call_profile *profile, const cp_relation *relation,
			       double rates[CP_SIDE_COUNT])
{
	g_autoptr(GHashTable) counted = g_hash_table_new(NULL, NULL);
	double subjects = 0;

	for (size_t index = 0; index < relation->nodes->len; index++) {
		const guint32 node = g_array_index(relation->nodes, guint32, index);
		const guint32 subject = relation->kind == CP_RELATION_OWN
						? node
						: cp_call_tree_node(profile->tree, node)->parent;

		if (g_hash_table_add(counted, GUINT_TO_POINTER(subject))) {
			subjects += profile->means[CP_SIDE_BAD][subject].calls;
		}
	}
	rates[CP_SIDE_GOOD] = relation->expected / subjects;
	rates[CP_SIDE_BAD] = relation->observed / subjects;
}

void cp_relation_rates(const cp_call_profile *profile, const cp_relation *relation,
		       double rates[CP_SIDE_COUNT])
{
	const double change = relation->observed - relation->expected;

	for (cp_side side = 0; side < CP_SIDE_COUNT; side++) {
		rates[side] = cp_relation_plain_rate(profile, relation, side);
	}
	/*
	 * The plain rates can be checked against a profiler. But a change in the mix of paths can
	 * reverse them, and a recursive function always calls itself about once per call.
	 */
	if (relation->kind == CP_RELATION_OWN || relation->from == relation->to ||
	    !((rates[CP_SIDE_BAD] - rates[CP_SIDE_GOOD]) * change > 0)) {
		rates_on_own_paths(profile, relation, rates);
	}
}

static int compare_lines(const void *left, const void *right)
{
	return ((const site_use *)left)->location.line - ((const site_use *)right)->location.line;
}

static double *count_site_calls(const cp_call_profile *profile, cp_side side)
{
	const cp_call_tree *source = profile->sources[side];
	double *calls = g_new0(double, cp_call_tree_site_count(source) + 1);

	for (size_t row = 0; row < profile->samples->len; row++) {
		const GArray *tallies;

		if (cp_sides_side(profile->sides, row) != side || !profile->samples->pdata[row]) {
			continue;
		}
		tallies = cp_call_tree_sample(source, cp_sides_origin(profile->sides, row))->sites;
		for (size_t index = 0; index < tallies->len; index++) {
			const cp_call_tally *tally = &g_array_index(tallies, cp_call_tally, index);

			calls[tally->index] += tally->calls;
		}
	}
	return calls;
}

/* The sites of one side by line, with their calls scaled to add up to `total`. */
static GArray *list_sites(const cp_call_profile *profile, cp_side side, guint32 caller,
			  guint32 callee, double total)
{
	const cp_call_tree *source = profile->sources[side];
	const char *caller_name = cp_call_tree_routine(profile->tree, caller)->name;
	const char *callee_name = cp_call_tree_routine(profile->tree, callee)->name;
	g_autofree double *calls = count_site_calls(profile, side);
	GArray *uses = g_array_new(FALSE, FALSE, sizeof(site_use));
	double sum = 0;

	for (guint32 index = 0; index < cp_call_tree_site_count(source); index++) {
		const cp_call_site *site = cp_call_tree_site(source, index);
		const site_use use = {site->location, calls[index]};

		if (use.calls > 0 &&
		    g_str_equal(cp_call_tree_routine(source, site->caller)->name, caller_name) &&
		    g_str_equal(cp_call_tree_routine(source, site->callee)->name, callee_name)) {
			g_array_append_val(uses, use);
			sum += use.calls;
		}
	}
	for (size_t index = 0; index < uses->len; index++) {
		g_array_index(uses, site_use, index).calls *= total / sum;
	}
	g_array_sort(uses, compare_lines);
	return uses;
}

/* An edit shifts lines, so equally many sites match in order; others must have the same line. */
static double calls_at_match(const GArray *sites, size_t index, const GArray *others)
{
	if (sites->len == others->len) {
		return g_array_index(others, site_use, index).calls;
	}
	for (size_t other = 0; other < others->len; other++) {
		if (compare_lines(&g_array_index(sites, site_use, index),
				  &g_array_index(others, site_use, other)) == 0) {
			return g_array_index(others, site_use, other).calls;
		}
	}
	return 0;
}

static cp_location find_changed_site(const cp_call_profile *profile, const cp_relation *relation,
				     guint32 caller, guint32 callee)
{
	g_autoptr(GArray) good =
		list_sites(profile, CP_SIDE_GOOD, caller, callee, relation->expected);
	g_autoptr(GArray) bad =
		list_sites(profile, CP_SIDE_BAD, caller, callee, relation->observed);
	const GArray *more = relation->observed > relation->expected ? bad : good;
	const GArray *fewer = more == bad ? good : bad;
	cp_location location = {0};
	double largest = -INFINITY;

	for (size_t index = 0; index < more->len; index++) {
		const site_use *use = &g_array_index(more, site_use, index);
		const double change = use->calls - calls_at_match(more, index, fewer);

		if (change > largest) {
			largest = change;
			location = use->location;
		}
	}
	return location;
}

cp_location cp_relation_locate(const cp_call_profile *profile, const cp_relation *relation)
{
	const gboolean is_keyed = relation->kind == CP_RELATION_FOLLOWS;
	const guint32 caller = is_keyed ? relation->within : relation->from;
	cp_location location;

	if (relation->kind == CP_RELATION_OWN) {
		return cp_call_tree_routine(profile->tree, relation->to)->location;
	}
	location = find_changed_site(profile, relation, caller,
				     is_keyed ? relation->from : relation->to);
	return location.file ? location : cp_call_tree_routine(profile->tree, caller)->location;
}

static int compare_differences(const void *left_pointer, const void *right_pointer)
{
	const double left = ((const cp_difference *)left_pointer)->change;
	const double right = ((const cp_difference *)right_pointer)->change;

	return (left < right) - (left > right);
}

GArray *cp_profile_differences(const cp_call_profile *profile)
{
	const size_t count = cp_call_tree_routine_count(profile->tree);
	g_autofree double *changes = g_new0(double, count);
	GArray *differences = g_array_new(FALSE, FALSE, sizeof(cp_difference));

	for (guint32 node = 1; node < cp_call_tree_node_count(profile->tree); node++) {
		const cp_call_node *step = cp_call_tree_node(profile->tree, node);

		changes[profile->symptom_is_time ? step->routine : step->caller] +=
			profile->means[CP_SIDE_BAD][node].own -
			profile->means[CP_SIDE_GOOD][node].own;
	}
	for (guint32 routine = 1; routine < count; routine++) {
		const cp_difference difference = {routine, changes[routine]};

		if (difference.change > 0) {
			g_array_append_val(differences, difference);
		}
	}
	g_array_sort(differences, compare_differences);
	return differences;
}
