/* SPDX-License-Identifier: MIT */
#pragma once

#include <gsl/gsl_rng.h>

#include "base/config.h"

#define CP_SPACE_MAX_VARIABLES 512
#define CP_SPACE_MAX_VALUES 1024

/*
 * The configurations that may be tried: variables with their values, and constraints between them.
 * A point of the space is an array with a level (the index of a value) for each variable.
 */
typedef struct cp_space cp_space;

cp_space *cp_space_new(void);
void cp_space_free(cp_space *space);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(cp_space, cp_space_free)

/* Adds a variable without values and returns its index. */
size_t cp_space_add_variable(cp_space *space, const char *name, gboolean is_fixed);
/* A value as spaces, tables and traces hold it: one that is not UTF-8 is escaped, as caf\351. */
char *cp_value_as_text(const char *value);
/* Returns the value's level, which is new unless an equal value is there. */
int cp_space_add_value(cp_space *space, size_t variable, const char *value);
/* Adds a variable written as "name=v1,v2", or as "@name=v1,v2" if it is fixed. */
gboolean cp_space_vary(cp_space *space, const char *text, GError **error);
/* Adds one written as "name=64..4096" or "name=64..4096:log", with the values of base/range.h. */
gboolean cp_space_range(cp_space *space, const char *text, GError **error);
/* Gives a value level 0, and adds it if it is new. Constraints stay true, but points do not. */
void cp_space_put_first(cp_space *space, size_t variable, const char *value);

/*
 * Keeps a variable's first value, and those that `offered` (may be NULL) has under its name.
 * Constraints may still name the others.
 */
void cp_space_restrict(cp_space *space, size_t variable, const cp_space *offered);

size_t cp_space_count(const cp_space *space);
/* Without the `@`. */
const char *cp_space_name(const cp_space *space, size_t variable);
gboolean cp_space_is_fixed(const cp_space *space, size_t variable);
gboolean cp_space_is_range(const cp_space *space, size_t variable);
/* Whether each of its values is a number. */
gboolean cp_space_is_numeric(const cp_space *space, size_t variable);
size_t cp_space_value_count(const cp_space *space, size_t variable);
const char *cp_space_value(const cp_space *space, size_t variable, int level);

/* -1, 0 or 1: as numbers if both are numbers, and else as text. 0 only for cp_same_value(). */
int cp_compare_values(const char *left, const char *right);

/* Each gives -1 if there is none. A name may have its `@`; "4" and "4.0" are one value. */
int cp_space_find(const cp_space *space, const char *name);
int cp_space_find_value(const cp_space *space, size_t variable, const char *value);
/* Like cp_space_find(), with an error that suggests the nearest name. */
int cp_space_expect(const cp_space *space, const char *name, GError **error);

/* One more test that each allowed point must pass, as cp_space_config() gives it. */
typedef gboolean (*cp_space_test)(const void *data, const cp_config *config);
void cp_space_set_test(cp_space *space, cp_space_test test, const void *data);

gboolean cp_space_allows(const cp_space *space, const int *point);

/* The allowed points, one after another, or NULL if there are more than `limit` to look through. */
GArray *cp_space_list(const cp_space *space, size_t limit);
/* Fills `point` with any values, whether they are allowed or not. */
void cp_space_draw(const cp_space *space, gsl_rng *random, int *point);
/*
 * Makes `point` a random allowed one, however rare those are, by filling in its levels that are -1.
 * FALSE if there is none, or if the constraints are such a puzzle that 10,000 guesses fail.
 */
gboolean cp_space_solve(const cp_space *space, gsl_rng *random, int *point);

/* The point as markers write it, with `@` before the fixed variables. */
cp_config *cp_space_config(const cp_space *space, const int *point);

/*
 * A constraint is comparisons with spaces between them, all of which must hold; a required one
 * may start "if COMPARISONS then". A comparison is an option, one of
 * = != < <= > >=, and a value or another option.
 */

/* Admits only points where this holds: "threads<=cores", "if mode=wal then sync!=off cache>10". */
gboolean cp_space_require(cp_space *space, const char *text, GError **error);
/* Admits no point where all of these comparisons hold: "mode=wal sync=off". */
gboolean cp_space_forbid(cp_space *space, const char *text, GError **error);
