/* SPDX-License-Identifier: MIT */
#pragma once

#include "analysis/causal/graph/graph.h"

typedef enum {
	CP_MARK_NONE,
	CP_MARK_CIRCLE,
	CP_MARK_ARROW,
	CP_MARK_TAIL,
} cp_mark;

/* A partial ancestral graph: a mark at each end of each edge, and why the other pairs are apart. */
typedef struct {
	size_t count;
	guint8 *marks;
	GHashTable *separators;
} cp_pag;

/* Joins every pair with o-o. */
cp_pag *cp_pag_new(size_t count);
void cp_pag_free(cp_pag *pag);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(cp_pag, cp_pag_free)

/* The mark at `to`, on its edge with `from`. */
static inline cp_mark cp_pag_mark(const cp_pag *pag, size_t from, size_t to)
{
	return pag->marks[from * pag->count + to];
}

static inline gboolean cp_pag_joins(const cp_pag *pag, size_t left, size_t right)
{
	return cp_pag_mark(pag, left, right) != CP_MARK_NONE;
}

static inline gboolean cp_pag_is_parent(const cp_pag *pag, size_t from, size_t to)
{
	return cp_pag_mark(pag, from, to) == CP_MARK_ARROW &&
	       cp_pag_mark(pag, to, from) == CP_MARK_TAIL;
}

/* Replaces the mark at `to` if it is a circle, and says whether it was. */
gboolean cp_pag_decide(cp_pag *pag, size_t from, size_t to, cp_mark mark);
/* Turns every mark back into a circle. */
void cp_pag_forget_marks(cp_pag *pag);

/* Removes an edge because its ends are independent given `separator`. */
void cp_pag_separate(cp_pag *pag, size_t left, size_t right, const size_t *separator, size_t count);
/* Removes an edge for no reason in the data. No rule draws on such a pair's separator. */
void cp_pag_cut(cp_pag *pag, size_t left, size_t right);

/* Zhang's rule 0: the middle of an unshielded triple that is not in its separator is a collider. */
void cp_pag_orient_colliders(cp_pag *pag);
/* Zhang's rules 1 to 10 (Artificial Intelligence 172, 2008), until none applies. */
void cp_pag_apply_rules(cp_pag *pag);
