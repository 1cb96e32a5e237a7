/* SPDX-License-Identifier: MIT */
#include "sink/calls/filters.h"

#define PAGE_BYTES 4096

/* Returns how many of the tree's page offsets were not marked before. */
static size_t mark_offsets(const cp_call_tree *tree, gboolean is_marked[PAGE_BYTES])
{
	size_t count = 0;

	for (guint32 index = 1; index < cp_call_tree_routine_count(tree); index++) {
		const GArray *offsets = cp_call_tree_routine(tree, index)->page_offsets;

		for (size_t at = 0; at < offsets->len; at++) {
			count += !is_marked[g_array_index(offsets, guint, at)];
			is_marked[g_array_index(offsets, guint, at)] = TRUE;
		}
	}
	return count;
}

static const cp_routine *find_moved(const cp_call_tree *first, const cp_call_tree *second,
				    cp_binary *binary, const gboolean passes[PAGE_BYTES])
{
	g_autoptr(GHashTable) addresses = cp_binary_addresses(binary);

	for (guint32 index = 1; index < cp_call_tree_routine_count(first); index++) {
		const cp_routine *routine = cp_call_tree_routine(first, index);
		const uint64_t *address = g_hash_table_lookup(addresses, routine->name);

		if (address && !passes[*address % PAGE_BYTES] &&
		    !cp_call_tree_find_routine(second, routine->name)) {
			return routine;
		}
	}
	return NULL;
}

cp_binary *cp_build_open(const cp_build *build)
{
	g_autoptr(cp_binary) binary = build->id ? cp_binary_open(build->path) : NULL;

	return binary && g_str_equal(cp_binary_build_id(binary), build->id)
		       ? g_steal_pointer(&binary)
		       : NULL;
}

const cp_routine *cp_find_filtered_out(const cp_call_tree *first, const cp_call_tree *second)
{
	g_autofree gboolean *passes = g_new0(gboolean, PAGE_BYTES);
	g_autoptr(GPtrArray) first_builds = cp_call_tree_list_builds(first);
	g_autoptr(GPtrArray) second_builds = cp_call_tree_list_builds(second);
	const cp_routine *moved = NULL;

	mark_offsets(first, passes);
	if (mark_offsets(second, passes) > 0) {
		return NULL;
	}
	for (size_t index = 0; !moved && index < second_builds->len; index++) {
		const cp_build *build = second_builds->pdata[index];
		g_autoptr(cp_binary) binary =
			g_ptr_array_find_with_equal_func(first_builds, build, cp_builds_are_equal,
							 NULL)
				? NULL
				: cp_build_open(build);

		if (binary) {
			moved = find_moved(first, second, binary, passes);
		}
	}
	return moved;
}
