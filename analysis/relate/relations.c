/* SPDX-License-Identifier: MIT */
#include "analysis/relate/relations.h"

#include <math.h>

/* A smaller change of a rate's logarithm may be the inputs', and takes nothing from below. */
#define MATERIAL_CHANGE 0.4

/* How the excess under a node divides between its own rate and what happens below. */
typedef struct {
	double own;
	/* What the impacts below are to be multiplied by. */
	double scale_below;
} division;

double cp_node_rate(const cp_call_profile *profile, cp_side side, guint32 node)
{
	const cp_node_mean *means = profile->means[side];
	const double parent_calls = means[cp_call_tree_node(profile->tree, node)->parent].calls;

	return parent_calls > 0 ? means[node].calls / parent_calls : NAN;
}

/* How many times more often the bad windows call a node's parent; NaN unless both sides do. */
static double parent_growth(const cp_call_profile *profile, guint32 node)
{
	const guint32 parent = cp_call_tree_node(profile->tree, node)->parent;
	const double good = profile->means[CP_SIDE_GOOD][parent].calls;
	const double bad = profile->means[CP_SIDE_BAD][parent].calls;

	return good > 0 && bad > 0 ? bad / good : NAN;
}

double cp_node_excess_calls(const cp_call_profile *profile, guint32 node)
{
	const double growth = parent_growth(profile, node);

	return isnan(growth) ? 0
			     : profile->means[CP_SIDE_BAD][node].calls -
				       growth * profile->means[CP_SIDE_GOOD][node].calls;
}

/*
 * The symptom per call of the parent is a product: calls of the node, times the symptom in each.
 * Its change is divided in proportion to the factors' logarithms. So a smaller batch, which means
 * more calls with less in each, is charged only what it really adds.
 */
static division divide_excess(const cp_call_profile *profile, guint32 node)
{
	const cp_node_mean *good = &profile->means[CP_SIDE_GOOD][node];
	const cp_node_mean *bad = &profile->means[CP_SIDE_BAD][node];
	const double growth = parent_growth(profile, node);
	const double excess = bad->inclusive - growth * good->inclusive;
	double rate_change;
	double inner_excess;
	double share;

	if (good->calls == 0 || bad->calls == 0) {
		return (division){excess, 0};
	}
	rate_change = log(bad->calls / (growth * good->calls));
	inner_excess = bad->inclusive - good->inclusive * bad->calls / good->calls;
	share = good->inclusive > 0 && bad->inclusive > 0 && excess != 0
			? rate_change / log(bad->inclusive / (growth * good->inclusive))
			: 0;
	share = CLAMP(share, 0, 1);
	if (fabs(rate_change) < MATERIAL_CHANGE || inner_excess == 0) {
		return (division){share * excess, 1};
	}
	return (division){share * excess, CLAMP((1 - share) * excess / inner_excess, 0, 1)};
}

/*
 * Per node, the share of its new children's symptom that is really new. The rest replaces children
 * that are gone, as when a function is renamed or wrapped.
 */
static double *find_novelty(const cp_call_profile *profile)
{
	const size_t count = cp_call_tree_node_count(profile->tree);
	g_autofree double *gone = g_new0(double, count);
	double *novelty = g_new0(double, count);

	for (guint32 node = 1; node < count; node++) {
		const cp_call_node *step = cp_call_tree_node(profile->tree, node);
		const double growth = parent_growth(profile, node);

		if (step->is_link || isnan(growth)) {
			continue;
		}
		if (profile->means[CP_SIDE_GOOD][node].calls == 0) {
			novelty[step->parent] += profile->means[CP_SIDE_BAD][node].inclusive;
		} else if (profile->means[CP_SIDE_BAD][node].calls == 0) {
			gone[step->parent] += growth * profile->means[CP_SIDE_GOOD][node].inclusive;
		}
	}
	for (size_t node = 0; node < count; node++) {
		novelty[node] = novelty[node] > gone[node] ? 1 - gone[node] / novelty[node] : 0;
	}
	return novelty;
}

static guint32 ensure_relation(cp_relations *relations, GHashTable *known, const cp_relation *key)
{
	g_autofree char *name =
		g_strdup_printf("%d %u %u %u", key->kind, key->from, key->to, key->within);
	void *index = NULL;

	if (!g_hash_table_lookup_extended(known, name, NULL, &index)) {
		cp_relation relation = *key;

		relation.nodes = g_array_new(FALSE, FALSE, sizeof(guint32));
		index = GUINT_TO_POINTER(relations->all->len);
		g_array_append_val(relations->all, relation);
		g_hash_table_insert(known, g_steal_pointer(&name), index);
	}
	return GPOINTER_TO_UINT(index);
}

static cp_relation relation_leading_to(const cp_call_tree *tree, guint32 node)
{
	const cp_call_node *step = cp_call_tree_node(tree, node);
	const cp_call_node *parent = cp_call_tree_node(tree, step->parent);

	return (cp_relation){
		.kind = step->is_link ? CP_RELATION_FOLLOWS : CP_RELATION_CALLS,
		.from = step->is_link || step->caller == CP_ROOT ? parent->routine : step->caller,
		.to = step->routine,
		.within = step->is_link ? parent->caller : CP_ROOT,
	};
}

/* `part` holds the figures of one node. */
static guint32 add_node(cp_relations *relations, GHashTable *known, const cp_relation *part,
			GArray *largest_changes)
{
	const cp_relation key = {part->kind, part->from, part->to, part->within, .nodes = NULL};
	const guint32 index = ensure_relation(relations, known, &key);
	cp_relation *relation = &g_array_index(relations->all, cp_relation, index);
	const double change = fabs(part->observed - part->expected);

	g_array_set_size(largest_changes, relations->all->len);
	if (change >= g_array_index(largest_changes, double, index)) {
		g_array_index(largest_changes, double, index) = change;
		relation->main_node = part->main_node;
	}
	g_array_append_val(relation->nodes, part->main_node);
	relation->impact += part->impact;
	relation->reach += part->reach;
	relation->observed += part->observed;
	relation->expected += part->expected;
	relation->tracer[CP_SIDE_GOOD] += part->tracer[CP_SIDE_GOOD];
	relation->tracer[CP_SIDE_BAD] += part->tracer[CP_SIDE_BAD];
	return index;
}

cp_relation cp_own_relation(const cp_call_profile *profile, guint32 node)
{
	const cp_node_mean *good = &profile->means[CP_SIDE_GOOD][node];
	const cp_node_mean *bad = &profile->means[CP_SIDE_BAD][node];
	const double expected = good->own * bad->calls / good->calls;
	const double expected_tracer = good->tracer * bad->calls / good->calls;

	return (cp_relation){
		.kind = CP_RELATION_OWN,
		.to = cp_call_tree_node(profile->tree, node)->routine,
		.main_node = node,
		.impact = (bad->own - bad->tracer) - (expected - expected_tracer),
		.reach = fmax(good->own, bad->own),
		.observed = bad->own,
		.expected = expected,
		.tracer = {expected_tracer, bad->tracer},
	};
}

static void clear_relation(void *pointer)
{
	g_array_unref(((cp_relation *)pointer)->nodes);
}

cp_relations *cp_relations_new(const cp_call_profile *profile)
{
	const size_t count = cp_call_tree_node_count(profile->tree);
	g_autoptr(GHashTable) known = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
	g_autoptr(GArray) largest_changes = g_array_new(FALSE, TRUE, sizeof(double));
	g_autofree double *novelty = find_novelty(profile);
	g_autofree double *scales = g_new0(double, count);
	cp_relations *relations = g_new(cp_relations, 1);

	*relations = (cp_relations){g_array_new(FALSE, FALSE, sizeof(cp_relation)),
				    g_new0(guint32, count)};
	g_array_set_clear_func(relations->all, clear_relation);
	scales[CP_ROOT] = 1;
	for (guint32 node = 1; node < count; node++) {
		const cp_call_node *step = cp_call_tree_node(profile->tree, node);
		const cp_node_mean *good = &profile->means[CP_SIDE_GOOD][node];
		const cp_node_mean *bad = &profile->means[CP_SIDE_BAD][node];
		cp_relation part = relation_leading_to(profile->tree, node);
		division excess;

		/* Below a path that one side lacks, all is put down to where the sides part. */
		if (isnan(parent_growth(profile, node)) || good->calls + bad->calls == 0) {
			continue;
		}
		excess = divide_excess(profile, node);
		scales[node] = scales[step->parent] * excess.scale_below;
		part.main_node = node;
		part.impact = scales[step->parent] * excess.own *
			      (good->calls == 0 && !step->is_link ? novelty[step->parent] : 1);
		part.reach = fmax(good->inclusive, bad->inclusive);
		part.observed = bad->calls;
		part.expected = bad->calls - cp_node_excess_calls(profile, node);
		relations->of_node[node] = add_node(relations, known, &part, largest_changes);
		if (good->calls > 0 && bad->calls > 0 && good->own + bad->own > 0) {
			part = cp_own_relation(profile, node);
			part.impact *= scales[node];
			add_node(relations, known, &part, largest_changes);
		}
	}
	return relations;
}

void cp_relations_free(cp_relations *relations)
{
	if (relations) {
		g_array_unref(relations->all);
		g_free(relations->of_node);
		g_free(relations);
	}
}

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

GArray *cp_differences_new(const double *changes, size_t routine_count)
{
	GArray *differences = g_array_new(FALSE, FALSE, sizeof(cp_difference));

	for (guint32 routine = 1; routine < routine_count; routine++) {
		const cp_difference difference = {routine, changes[routine]};

		if (difference.change > 0) {
			g_array_append_val(differences, difference);
		}
	}
	g_array_sort(differences, compare_differences);
	return differences;
}

GArray *cp_profile_differences(const cp_call_profile *profile)
{
	const size_t count = cp_call_tree_routine_count(profile->tree);
	g_autofree double *changes = g_new0(double, count);

	for (guint32 node = 1; node < cp_call_tree_node_count(profile->tree); node++) {
		const cp_call_node *step = cp_call_tree_node(profile->tree, node);

		changes[profile->symptom_is_time ? step->routine : step->caller] +=
			profile->means[CP_SIDE_BAD][node].own -
			profile->means[CP_SIDE_GOOD][node].own;
	}
	return cp_differences_new(changes, count);
}
