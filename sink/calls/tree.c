/* SPDX-License-Identifier: MIT */
#include "sink/calls/tree.h"

/* An interpreter passes through the same few calls for a script, a builtin and its callback. */
#define UNFOLDED_REPEATS 3

struct cp_call_tree {
	GStringChunk *texts;
	GPtrArray *routines;
	GHashTable *routine_of_name;
	GArray *nodes;
	/* From a cp_call_node that was asked for to the node that it led to, never the root. */
	GHashTable *steps;
	GPtrArray *sites;
	GHashTable *known_sites;
	GArray *samples;
};

static guint hash_step(const void *key)
{
	const cp_call_node *step = key;

	return (step->parent * 1000003U + step->routine) * 8191U + step->twin;
}

static gboolean steps_are_equal(const void *left_key, const void *right_key)
{
	const cp_call_node *left = left_key;
	const cp_call_node *right = right_key;

	return left->parent == right->parent && left->routine == right->routine &&
	       left->is_link == right->is_link && left->twin == right->twin;
}

static guint hash_site(const void *key)
{
	const cp_call_site *site = key;

	return (site->caller * 1000003U + site->callee) * 8191U + site->location.line;
}

static gboolean sites_are_equal(const void *left_key, const void *right_key)
{
	const cp_call_site *left = left_key;
	const cp_call_site *right = right_key;

	return left->caller == right->caller && left->callee == right->callee &&
	       left->location.file == right->location.file &&
	       left->location.line == right->location.line;
}

static void free_routine(void *pointer)
{
	cp_routine *routine = pointer;

	g_ptr_array_unref(routine->events);
	g_array_unref(routine->page_offsets);
	g_free(routine);
}

void cp_call_sample_clear(cp_call_sample *sample)
{
	g_clear_pointer(&sample->nodes, g_array_unref);
	g_clear_pointer(&sample->sites, g_array_unref);
}

cp_call_tree *cp_call_tree_new(void)
{
	cp_call_tree *tree = g_new0(cp_call_tree, 1);

	tree->texts = g_string_chunk_new(4096);
	tree->routines = g_ptr_array_new_with_free_func(free_routine);
	tree->routine_of_name = g_hash_table_new(g_str_hash, g_str_equal);
	tree->nodes = g_array_new(FALSE, TRUE, sizeof(cp_call_node));
	tree->steps = g_hash_table_new_full(hash_step, steps_are_equal, g_free, NULL);
	tree->sites = g_ptr_array_new_with_free_func(g_free);
	tree->known_sites = g_hash_table_new(hash_site, sites_are_equal);
	tree->samples = g_array_new(FALSE, TRUE, sizeof(cp_call_sample));
	g_array_set_clear_func(tree->samples, (GDestroyNotify)cp_call_sample_clear);
	cp_call_tree_ensure_routine(tree, "(window)", CP_ROUTINE_SPAN);
	g_array_set_size(tree->nodes, 1);
	return tree;
}

void cp_call_tree_free(cp_call_tree *tree)
{
	if (tree) {
		g_array_unref(tree->samples);
		g_hash_table_unref(tree->known_sites);
		g_ptr_array_unref(tree->sites);
		g_hash_table_unref(tree->steps);
		g_array_unref(tree->nodes);
		g_hash_table_unref(tree->routine_of_name);
		g_ptr_array_unref(tree->routines);
		g_string_chunk_free(tree->texts);
		g_free(tree);
	}
}

const char *cp_call_tree_intern(cp_call_tree *tree, const char *text)
{
	return text ? g_string_chunk_insert_const(tree->texts, text) : NULL;
}

guint32 cp_call_tree_ensure_routine(cp_call_tree *tree, const char *name, cp_routine_kind kind)
{
	void *index = NULL;
	cp_routine *routine;

	if (g_hash_table_lookup_extended(tree->routine_of_name, name, NULL, &index)) {
		return GPOINTER_TO_UINT(index);
	}
	routine = g_new0(cp_routine, 1);
	routine->name = cp_call_tree_intern(tree, name);
	routine->kind = kind;
	routine->events = g_ptr_array_new();
	routine->page_offsets = g_array_new(FALSE, FALSE, sizeof(guint));
	g_hash_table_insert(tree->routine_of_name, (char *)routine->name,
			    GUINT_TO_POINTER(tree->routines->len));
	g_ptr_array_add(tree->routines, routine);
	return tree->routines->len - 1;
}

size_t cp_call_tree_routine_count(const cp_call_tree *tree)
{
	return tree->routines->len;
}

cp_routine *cp_call_tree_routine(const cp_call_tree *tree, guint32 routine)
{
	return tree->routines->pdata[routine];
}

const cp_routine *cp_call_tree_find_routine(const cp_call_tree *tree, const char *name)
{
	const guint32 index = GPOINTER_TO_UINT(g_hash_table_lookup(tree->routine_of_name, name));

	return index == CP_ROOT ? NULL : cp_call_tree_routine(tree, index);
}

gboolean cp_builds_are_equal(const void *left, const void *right)
{
	return g_str_equal(((const cp_build *)left)->id, ((const cp_build *)right)->id);
}

gboolean cp_call_tree_has_functions(const cp_call_tree *tree)
{
	for (guint32 index = 1; index < tree->routines->len; index++) {
		if (cp_call_tree_routine(tree, index)->kind == CP_ROUTINE_FUNCTION) {
			return TRUE;
		}
	}
	return FALSE;
}

GPtrArray *cp_call_tree_list_builds(const cp_call_tree *tree)
{
	GPtrArray *builds = g_ptr_array_new();

	for (guint32 index = 1; index < tree->routines->len; index++) {
		cp_build *build = &cp_call_tree_routine(tree, index)->build;

		if (build->id &&
		    !g_ptr_array_find_with_equal_func(builds, build, cp_builds_are_equal, NULL)) {
			g_ptr_array_add(builds, build);
		}
	}
	return builds;
}

/* The ancestor that a step leads back to, or CP_ROOT. */
static guint32 find_repeat(const cp_call_tree *tree, const cp_call_node *step)
{
	const guint32 from = cp_call_tree_node(tree, step->parent)->routine;
	guint32 nearest = CP_ROOT;
	size_t repeat_count = 0;

	for (guint32 index = step->parent; index != CP_ROOT;) {
		const cp_call_node *node = cp_call_tree_node(tree, index);

		if (node->routine == step->routine && node->is_link == step->is_link &&
		    cp_call_tree_node(tree, node->parent)->routine == from) {
			nearest = repeat_count == 0 ? index : nearest;
			repeat_count++;
		}
		index = node->parent;
	}
	return from == step->routine || repeat_count >= UNFOLDED_REPEATS ? nearest : CP_ROOT;
}

guint32 cp_call_tree_step(cp_call_tree *tree, const cp_call_node *step)
{
	guint32 node = GPOINTER_TO_UINT(g_hash_table_lookup(tree->steps, step));

	if (node != CP_ROOT) {
		return node;
	}
	if (tree->nodes->len >= CP_TREE_MAX_NODES && (step->parent != CP_ROOT || step->is_link)) {
		return cp_call_tree_step(tree, &(cp_call_node){.routine = step->routine});
	}
	node = find_repeat(tree, step);
	if (node == CP_ROOT) {
		node = tree->nodes->len;
		g_array_append_vals(tree->nodes, step, 1);
	} else {
		g_array_index(tree->nodes, cp_call_node, node).is_reentered = TRUE;
	}
	g_hash_table_insert(tree->steps, g_memdup2(step, sizeof(*step)), GUINT_TO_POINTER(node));
	return node;
}

size_t cp_call_tree_node_count(const cp_call_tree *tree)
{
	return tree->nodes->len;
}

const cp_call_node *cp_call_tree_node(const cp_call_tree *tree, guint32 node)
{
	return &g_array_index(tree->nodes, cp_call_node, node);
}

guint32 cp_call_tree_ensure_site(cp_call_tree *tree, const cp_call_site *site)
{
	void *index = NULL;

	if (!g_hash_table_lookup_extended(tree->known_sites, site, NULL, &index)) {
		cp_call_site *copy = g_memdup2(site, sizeof(*site));

		index = GUINT_TO_POINTER(tree->sites->len);
		g_ptr_array_add(tree->sites, copy);
		g_hash_table_insert(tree->known_sites, copy, index);
	}
	return GPOINTER_TO_UINT(index);
}

size_t cp_call_tree_site_count(const cp_call_tree *tree)
{
	return tree->sites->len;
}

const cp_call_site *cp_call_tree_site(const cp_call_tree *tree, guint32 site)
{
	return tree->sites->pdata[site];
}

void cp_call_tree_set_sample(cp_call_tree *tree, size_t row, cp_call_sample sample)
{
	if (row >= tree->samples->len) {
		g_array_set_size(tree->samples, row + 1);
	}
	cp_call_sample_clear(&g_array_index(tree->samples, cp_call_sample, row));
	g_array_index(tree->samples, cp_call_sample, row) = sample;
}

const cp_call_sample *cp_call_tree_sample(const cp_call_tree *tree, size_t row)
{
	const cp_call_sample *sample = row < tree->samples->len
					       ? &g_array_index(tree->samples, cp_call_sample, row)
					       : NULL;

	return sample && sample->nodes ? sample : NULL;
}

static guint32 import_routine(cp_call_tree *tree, const cp_routine *foreign)
{
	const guint32 index = cp_call_tree_ensure_routine(tree, foreign->name, foreign->kind);
	cp_routine *routine = cp_call_tree_routine(tree, index);

	routine->is_named = foreign->is_named;
	if (!routine->location.file) {
		routine->location.file = cp_call_tree_intern(tree, foreign->location.file);
		routine->location.line = foreign->location.line;
	}
	return index;
}

guint32 *cp_call_tree_import(cp_call_tree *tree, const cp_call_tree *other)
{
	g_autofree guint32 *routines = g_new(guint32, other->routines->len);
	guint32 *nodes = g_new0(guint32, other->nodes->len);

	for (guint32 index = 0; index < other->routines->len; index++) {
		routines[index] = import_routine(tree, cp_call_tree_routine(other, index));
	}
	for (guint32 index = 1; index < other->nodes->len; index++) {
		cp_call_node step = *cp_call_tree_node(other, index);

		step.parent = nodes[step.parent];
		step.twin = nodes[step.twin];
		step.routine = routines[step.routine];
		step.caller = routines[step.caller];
		nodes[index] = cp_call_tree_step(tree, &step);
		g_array_index(tree->nodes, cp_call_node, nodes[index]).is_reentered |=
			step.is_reentered;
	}
	return nodes;
}
