/* SPDX-License-Identifier: MIT */
#pragma once

#include "base/json.h"

/* Reading a result's JSON document. A key that is absent or null is never an error. */

/* Runs the statement after it for each item of the array `object[key]`. */
#define CP_EACH_ITEM(item, object, key)                                                            \
	for (size_t item##_index = 0; item##_index < cp_count_at(object, key); item##_index++)     \
		for (const json_t *item = cp_item_at(object, key, item##_index); item; item = NULL)

/* "" if there is none. */
const char *cp_text_at(const json_t *object, const char *key);
gboolean cp_text_at_is(const json_t *object, const char *key, const char *text);
/* NaN if there is none. */
double cp_number_at(const json_t *object, const char *key);
/* 0 if there is none. */
json_int_t cp_integer_at(const json_t *object, const char *key);

/* The length of an array, and one of its items or NULL. */
size_t cp_count_at(const json_t *object, const char *key);
const json_t *cp_item_at(const json_t *object, const char *key, size_t index);

/* The indexes of an array's objects, by the magnitude of one of their members, largest first. */
size_t *cp_order_by_size(const json_t *object, const char *key, const char *member);

/* An object of strings as "a=1 b=2". */
char *cp_config_at(const json_t *object, const char *key);
