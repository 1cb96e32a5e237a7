/* SPDX-License-Identifier: MIT */
#pragma once

#include "base/space.h"

/* What space.c shares with space-solver.c. */

typedef struct {
	const char *symbol;
	/* Whether it holds when the left side is less, equal, and greater. */
	gboolean holds_when[3];
} cp_relation_sign;

/* One comparison of a constraint. */
typedef struct {
	int left;
	const cp_relation_sign *relation;
	/* The variable on the right, or -1 for `value`. */
	int right;
	char *value;
	gboolean is_condition;
} cp_rule_term;

typedef struct {
	/* Else it is forbidden. */
	gboolean is_required;
	GStrv words;
	/* Of cp_rule_term, the conditions first. */
	GArray *comparisons;
} cp_constraint;

struct cp_space {
	GPtrArray *variables;
	GPtrArray *constraints;
	cp_space_test test;
	const void *test_data;
};

/* Reads only the variables of `point` that the comparison names. */
gboolean cp_rule_term_holds(const cp_rule_term *test, const cp_space *space, const int *point);
