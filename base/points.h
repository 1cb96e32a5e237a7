/* SPDX-License-Identifier: MIT */
#pragma once

#include "base/space.h"

/* A set of points of a space, in the order in which they were added. */
typedef struct cp_points cp_points;

/* The space outlives the set. */
cp_points *cp_points_new(const cp_space *space);
void cp_points_free(cp_points *points);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(cp_points, cp_points_free)

size_t cp_points_count(const cp_points *points);
const int *cp_points_at(const cp_points *points, size_t index);

/* The index of an equal point, or -1. */
gssize cp_points_find(const cp_points *points, const int *point);

/* Adds a copy unless an equal point is there, and returns the index. */
size_t cp_points_add(cp_points *points, const int *point);

/* Adds the allowed points that differ from `point` in one variable. */
void cp_points_add_neighbours(cp_points *points, const int *point);
