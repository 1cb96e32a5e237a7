/* SPDX-License-Identifier: MIT */
#pragma once

#include "analysis/stats/summary.h"
#include <glib.h>

/* The arguments of these may be evaluated more than once, and some of them are names and types. */
/* NOLINTBEGIN(bugprone-macro-parentheses) */

/* Runs the statement after it with `item` pointing to each element of a GArray. */
#define CP_EACH(type, item, array)                                                                 \
	for (const type *item = (const type *)(array)->data;                                       \
	     item && item < (const type *)(array)->data + (array)->len; item++)

/* The same for each pointer of a GPtrArray, which holds no NULL. */
#define CP_EACH_POINTER(type, item, array)                                                         \
	for (const type *item, **item##_at = (const type **)(array)->pdata;                        \
	     item##_at && (void **)item##_at < (array)->pdata + (array)->len &&                    \
	     (item = *item##_at);                                                                  \
	     item##_at++)

/* A JSON array of the new value that `item` gives for each `index` below `count`. */
#define CP_JSON_ARRAY(index, count, item)                                                          \
	({                                                                                         \
		json_t *index##_array = json_array();                                              \
		for (size_t index = 0; index < (count); index++) {                                 \
			json_array_append_new(index##_array, item);                                \
		}                                                                                  \
		index##_array;                                                                     \
	})

/* The same for each `element` of a GArray. */
#define CP_JSON_EACH(type, element, array, item)                                                   \
	({                                                                                         \
		json_t *element##_array = json_array();                                            \
		CP_EACH (type, element, array) {                                                   \
			json_array_append_new(element##_array, item);                              \
		}                                                                                  \
		element##_array;                                                                   \
	})

/* The indexes below `count` in the order of their `key`, as cp_sort_order() gives them. */
#define CP_ORDER_BY(index, count, key)                                                             \
	({                                                                                         \
		g_autofree double *index##_keys = g_new(double, count);                            \
		for (size_t index = 0; index < (count); index++) {                                 \
			index##_keys[index] = (key);                                               \
		}                                                                                  \
		cp_sort_order(index##_keys, count);                                                \
	})

/* NOLINTEND(bugprone-macro-parentheses) */
