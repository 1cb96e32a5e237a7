/* SPDX-License-Identifier: MIT */
#pragma once

#include "base/space.h"

/*
 * A rule on the points of a space. It is comparisons with spaces between them, all of which must
 * hold; a required one may start "if COMPARISONS then". A comparison is an option, one of
 * = != < <= > >=, and a value or another option.
 */
typedef struct cp_constraint cp_constraint;

typedef enum {
	CP_REQUIRED,
	CP_FORBIDDEN,
} cp_constraint_sense;

cp_constraint *cp_constraint_parse(const cp_space *space, const char *text,
				   cp_constraint_sense sense, GError **error);
void cp_constraint_free(cp_constraint *constraint);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(cp_constraint, cp_constraint_free)

gboolean cp_constraint_holds(const cp_constraint *constraint, const cp_space *space,
			     const int *point);

/* -1, 0 or 1: as numbers if both are numbers, and else as text. */
int cp_compare_values(const char *left, const char *right);
