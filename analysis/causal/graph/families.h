/* SPDX-License-Identifier: MIT */
#pragma once

#include "analysis/causal/graph/learner.h"

typedef struct {
	guint32 node;
	float gain;
} cp_addition;

/* A node with a set of parents, and every single change to that set which lowers its score. */
typedef struct {
	guint64 key;
	size_t node;
	/* The BIC: lower is better. */
	double score;
	/* The parent whose removal helps most, or CP_NO_NODE. */
	size_t removal;
	size_t parent_count;
	size_t addition_count;
	/* These three lie in the same allocation. `wanted` has a bit for each addition. */
	size_t *parents;
	guint64 *wanted;
	cp_addition *additions;
} cp_family;

/*
 * The families met so far. A search comes back to the same ones over and over, so each is worked
 * out once, from one Cholesky factor, in time columns * parents^2.
 */
typedef struct cp_families cp_families;

cp_families *cp_families_new(const cp_problem *problem);
void cp_families_free(cp_families *families);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(cp_families, cp_families_free)

/* A node with only its required parents. */
const cp_family *cp_families_least(cp_families *families, size_t node);

/* The family with `parent` added, or removed if it is there. */
const cp_family *cp_families_toggle(cp_families *families, const cp_family *family, size_t parent);

/* If memory is short, forgets all families but the `count` in `kept`. */
void cp_families_trim(cp_families *families, const cp_family *const *kept, size_t count);

/* Roughly the multiplications done so far. */
double cp_families_work(const cp_families *families);

static inline gboolean cp_family_wants(const cp_family *family, size_t node)
{
	return (family->wanted[node / 64] >> (node % 64)) & 1;
}

static inline gboolean cp_family_has(const cp_family *family, size_t node)
{
	for (size_t index = 0; index < family->parent_count; index++) {
		if (family->parents[index] == node) {
			return TRUE;
		}
	}
	return FALSE;
}
