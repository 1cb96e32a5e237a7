/* SPDX-License-Identifier: MIT */
#include "base/points.h"

#include <string.h>

struct cp_points {
	const cp_space *space;
	size_t point_bytes;
	/* Each is an array of int: the number of levels, which hashing needs, and then the point.
	 */
	GPtrArray *list;
	/* From those to their index plus 1. */
	GHashTable *positions;
};

/* FNV-1a, on levels in place of bytes. */
static guint hash_entry(const void *data)
{
	const int *entry = data;
	guint hash = 2166136261U;

	for (int index = 1; index <= entry[0]; index++) {
		hash = (hash ^ (guint)entry[index]) * 16777619U;
	}
	return hash;
}

static gboolean are_equal(const void *left, const void *right)
{
	return memcmp(left, right, (*(const int *)left + 1) * sizeof(int)) == 0;
}

static int *entry_new(const cp_points *points, const int *point)
{
	int *entry = g_malloc(sizeof(int) + points->point_bytes);

	entry[0] = (int)(points->point_bytes / sizeof(int));
	for (int index = 0; index < entry[0]; index++) {
		entry[index + 1] = point[index];
	}
	return entry;
}

cp_points *cp_points_new(const cp_space *space)
{
	cp_points *points = g_new(cp_points, 1);

	points->space = space;
	points->point_bytes = cp_space_count(space) * sizeof(int);
	points->list = g_ptr_array_new_with_free_func(g_free);
	points->positions = g_hash_table_new(hash_entry, are_equal);
	return points;
}

void cp_points_free(cp_points *points)
{
	if (points) {
		g_hash_table_unref(points->positions);
		g_ptr_array_unref(points->list);
		g_free(points);
	}
}

size_t cp_points_count(const cp_points *points)
{
	return points->list->len;
}

const int *cp_points_at(const cp_points *points, size_t index)
{
	return (const int *)points->list->pdata[index] + 1;
}

gssize cp_points_find(const cp_points *points, const int *point)
{
	g_autofree int *key = entry_new(points, point);

	return (gssize)GPOINTER_TO_SIZE(g_hash_table_lookup(points->positions, key)) - 1;
}

size_t cp_points_add(cp_points *points, const int *point)
{
	const gssize found = cp_points_find(points, point);
	int *copy;

	if (found >= 0) {
		return found;
	}
	copy = entry_new(points, point);
	g_ptr_array_add(points->list, copy);
	g_hash_table_insert(points->positions, copy, GSIZE_TO_POINTER(points->list->len));
	return points->list->len - 1;
}

void cp_points_add_neighbours(cp_points *points, const int *point)
{
	g_autofree int *neighbour = g_memdup2(point, points->point_bytes);

	for (size_t variable = 0; variable < cp_space_count(points->space); variable++) {
		for (int level = 0; level < (int)cp_space_value_count(points->space, variable);
		     level++) {
			neighbour[variable] = level;
			if (level != point[variable] && cp_space_allows(points->space, neighbour)) {
				cp_points_add(points, neighbour);
			}
		}
		neighbour[variable] = point[variable];
	}
}
