/* SPDX-License-Identifier: MIT */
/* Backtracking that strikes out impossible values after each guess (Mackworth's consistency). */
#include <string.h>

#include "base/numerics.h"
#include "base/space-parts.h"

#define MAX_GUESSES 10000

typedef struct {
	const cp_space *space;
	gsl_rng *random;
	/* A set of open values has a byte for each value. Each variable's start at its offset. */
	size_t *offsets;
	size_t *order;
	int *point;
	size_t guess_count;
} space_solver;

/* Keeps to `point[held]` if `variable` is that one, and else to the open values. */
static gboolean next_level(const space_solver *solver, const guint8 *open, int variable, int held,
			   int *level)
{
	if (variable < 0 || variable == held) {
		return ++*level == 0;
	}
	while (++*level < (int)cp_space_value_count(solver->space, variable)) {
		if (open[solver->offsets[variable] + *level]) {
			solver->point[variable] = *level;
			return TRUE;
		}
	}
	return FALSE;
}

static gboolean can_be(const space_solver *solver, const guint8 *open, const cp_rule_term *term,
		       int held, gboolean truth)
{
	for (int left = -1; next_level(solver, open, term->left, held, &left);) {
		for (int right = -1; next_level(solver, open, term->right, held, &right);) {
			if (cp_rule_term_holds(term, solver->space, solver->point) == truth) {
				return TRUE;
			}
		}
	}
	return FALSE;
}

static gboolean can_hold(const space_solver *solver, const guint8 *open,
			 const cp_constraint *constraint, int held)
{
	for (size_t index = 0; index < constraint->comparisons->len; index++) {
		const cp_rule_term *term =
			&g_array_index(constraint->comparisons, cp_rule_term, index);
		const gboolean must_hold = constraint->is_required && !term->is_condition;

		if (can_be(solver, open, term, held, must_hold) != must_hold) {
			return !must_hold;
		}
	}
	return constraint->is_required;
}

/* Returns whether it struck out a value. */
static gboolean strike_out(const space_solver *solver, guint8 *open,
			   const cp_constraint *constraint, int variable)
{
	gboolean has_struck = FALSE;

	for (int level = -1; variable >= 0 && next_level(solver, open, variable, -1, &level);) {
		if (!can_hold(solver, open, constraint, variable)) {
			open[solver->offsets[variable] + level] = FALSE;
			has_struck = TRUE;
		}
	}
	return has_struck;
}

static void narrow(const space_solver *solver, guint8 *open)
{
	for (gboolean has_struck = TRUE; has_struck;) {
		has_struck = FALSE;
		for (size_t rule = 0; rule < solver->space->constraints->len; rule++) {
			const cp_constraint *constraint = solver->space->constraints->pdata[rule];

			for (size_t index = 0; index < constraint->comparisons->len; index++) {
				const cp_rule_term *term = &g_array_index(constraint->comparisons,
									  cp_rule_term, index);

				has_struck |= strike_out(solver, open, constraint, term->left);
				has_struck |= strike_out(solver, open, constraint, term->right);
			}
		}
	}
}

/* Gives each variable its first open value, if each has one. */
static gboolean take_first_open(const space_solver *solver, const guint8 *open)
{
	for (int variable = 0; variable < (int)cp_space_count(solver->space); variable++) {
		if (!next_level(solver, open, variable, -1, &(int){-1})) {
			return FALSE;
		}
	}
	return TRUE;
}

static gboolean guess_from(space_solver *solver, guint8 *open, size_t depth)
{
	const size_t count = cp_space_count(solver->space);
	g_autofree size_t *levels = NULL;
	size_t level_count;
	size_t offset;

	narrow(solver, open);
	if (!take_first_open(solver, open)) {
		return FALSE;
	}
	if (depth == count) {
		return cp_space_allows(solver->space, solver->point);
	}
	offset = solver->offsets[solver->order[depth]];
	level_count = cp_space_value_count(solver->space, solver->order[depth]);
	levels = cp_random_permutation(solver->random, level_count);
	for (size_t place = 0; place < level_count; place++) {
		g_autofree guint8 *fewer = g_memdup2(open, solver->offsets[count]);

		memset(fewer + offset, FALSE, level_count);
		fewer[offset + levels[place]] = TRUE;
		if (open[offset + levels[place]] && solver->guess_count++ < MAX_GUESSES &&
		    guess_from(solver, fewer, depth + 1)) {
			return TRUE;
		}
	}
	return FALSE;
}

gboolean cp_space_solve(const cp_space *space, gsl_rng *random, int *point)
{
	const size_t count = cp_space_count(space);
	g_autofree size_t *offsets = g_new0(size_t, count + 1);
	g_autofree size_t *order = cp_random_permutation(random, count);
	g_autofree guint8 *open = NULL;
	space_solver solver = {
		.space = space, .random = random, .offsets = offsets, .order = order};

	solver.point = point;
	for (size_t variable = 0; variable < count; variable++) {
		offsets[variable + 1] = offsets[variable] + cp_space_value_count(space, variable);
	}
	open = memset(g_malloc(offsets[count] + 1), TRUE, offsets[count]);
	for (size_t variable = 0; variable < count; variable++) {
		if (point[variable] >= 0) {
			memset(open + offsets[variable], FALSE,
			       cp_space_value_count(space, variable));
			open[offsets[variable] + point[variable]] = TRUE;
		}
	}
	return guess_from(&solver, open, 0);
}
