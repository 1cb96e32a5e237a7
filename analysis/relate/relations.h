/* SPDX-License-Identifier: MIT */
#pragma once

#include "analysis/relate/profile.h"

typedef enum {
	/* How often `from` calls or emits `to`, per call. */
	CP_RELATION_CALLS,
	/* How often `to` comes with the key of the event `from`, which happened in `within`. */
	CP_RELATION_FOLLOWS,
	/* How much of the symptom `to` has in itself, per call. */
	CP_RELATION_OWN,
} cp_relation_kind;

/* One relation between routines, over all the call paths that have it. */
typedef struct {
	cp_relation_kind kind;
	guint32 from;
	guint32 to;
	guint32 within;
	/* Its nodes (guint32), and the one with the largest change. */
	GArray *nodes;
	guint32 main_node;
	/*
	 * The extra symptom per bad window that this relation's own change accounts for. What it
	 * inherits from its callers or callees is theirs.
	 */
	double impact;
	/* The symptom that passes through it per window, on the side with more. */
	double reach;
	/* Per bad window: its count or amount, and what the good rates would have made that. */
	double observed;
	double expected;
	/* For a function's own time, the tracer's part of `expected` and of `observed`. */
	double tracer[CP_SIDE_COUNT];
} cp_relation;

/* The part of a CP_RELATION_OWN that one node has, with its whole impact. */
cp_relation cp_own_relation(const cp_call_profile *profile, guint32 node);

/* Every relation of a profile. */
typedef struct {
	GArray *all;
	/* Per node, the index of the relation that leads to it. */
	guint32 *of_node;
} cp_relations;

cp_relations *cp_relations_new(const cp_call_profile *profile);
void cp_relations_free(cp_relations *relations);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(cp_relations, cp_relations_free)

/* The calls of a node per call of its parent; NaN if that side never calls the parent. */
double cp_node_rate(const cp_call_profile *profile, cp_side side, guint32 node);

/* The calls per bad window that a node has beyond its good rate. */
double cp_node_excess_calls(const cp_call_profile *profile, guint32 node);

/* What a plain difference of two profiles shows of a routine. */
typedef struct {
	guint32 routine;
	/* The change per window of the symptom in the routine itself, or that it emits itself. */
	double change;
} cp_difference;

/* Of cp_difference: the routines that grew, given the change of each, the largest first. */
GArray *cp_differences_new(const double *changes, size_t routine_count);

/* The calls of a relation per call of its subject, as a profiler would give them. */
double cp_relation_plain_rate(const cp_call_profile *profile, const cp_relation *relation,
			      cp_side side);

/* Fills in a relation's count or amount per call, on each side. */
void cp_relation_rates(const cp_call_profile *profile, const cp_relation *relation,
		       double rates[CP_SIDE_COUNT]);

/* The call site whose rate changed most. Where none is known, the start of the function. */
cp_location cp_relation_locate(const cp_call_profile *profile, const cp_relation *relation);

/* A plain difference of the profiles: cp_difference, the largest growth first. */
GArray *cp_profile_differences(const cp_call_profile *profile);
