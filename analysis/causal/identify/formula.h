/* SPDX-License-Identifier: MIT */
#pragma once

#include "analysis/causal/identify/diagram.h"

typedef struct cp_term cp_term;

/* A product of terms over a product of terms. It is open so that a caller can evaluate it. */
typedef struct {
	GPtrArray *above;
	GPtrArray *below;
} cp_formula;

/* Either P(node | the other nodes that it mentions), or the sum of `body` over `summed`. */
struct cp_term {
	size_t node;
	cp_members *summed;
	const cp_formula *body;
	/* The nodes whose values it depends on. */
	cp_members *mentions;
	size_t depth;
};

/* Owns formulas and their terms, which are never changed and so are shared freely. */
typedef struct cp_algebra cp_algebra;

cp_algebra *cp_algebra_new(const cp_diagram *diagram);
void cp_algebra_free(cp_algebra *algebra);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(cp_algebra, cp_algebra_free)

/* Whether the formulas have grown past all use. From then on, each result is 1. */
gboolean cp_algebra_is_exhausted(const cp_algebra *algebra);

const cp_formula *cp_formula_one(cp_algebra *algebra);
const cp_formula *cp_formula_conditional(cp_algebra *algebra, size_t node, const cp_members *given);
const cp_formula *cp_formula_times(cp_algebra *algebra, const cp_formula *left,
				   const cp_formula *right);
const cp_formula *cp_formula_over(cp_algebra *algebra, const cp_formula *left,
				  const cp_formula *right);
/* What does not mention `node` stays outside the sum, and a distribution sums to one. */
const cp_formula *cp_formula_sum(cp_algebra *algebra, const cp_formula *formula, size_t node);

cp_members *cp_formula_mentions(const cp_algebra *algebra, const cp_formula *formula);

/* Such as "sum_{m} [P(m | x) sum_{x'} [P(x') P(y | x', m)]]". NULL if it is too long to write. */
char *cp_formula_text(const cp_algebra *algebra, const cp_formula *formula);
