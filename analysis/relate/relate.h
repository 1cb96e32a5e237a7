/* SPDX-License-Identifier: MIT */
#pragma once

#include "analysis/relate/relations.h"

/* The most changes that a list holds. */
#define CP_MAX_CHANGES 50

/* A relation that changed. */
typedef struct {
	const cp_relation *relation;
	/* Per call of its subject, or for CP_RELATION_OWN of its routine. */
	double rates[CP_SIDE_COUNT];
	/* The call site that changed most, or else the function. */
	cp_location location;
	double p_value;
	/* The symptom per bad window that it accounts for, and that as a share of the whole. */
	double impact;
	double share;
	/*
	 * For a backward finding: the keyed relation that fell, so that the symptom is no longer
	 * followed by what it was. `relation` is then the call that stopped, if one did, and the
	 * share is of all the symptom. Otherwise the share is of the extra symptom.
	 */
	const cp_relation *broken;
	double broken_rates[CP_SIDE_COUNT];
} cp_relation_change;

typedef struct {
	cp_call_profile *profile;
	cp_relations *relations;
	/* Of cp_relation_change: those that account for the symptom, the largest first. */
	GArray *causes;
	/* Of cp_relation_change: those that all but stopped, with no known tie to the symptom. */
	GArray *stopped;
	/* Of cp_relation_change: without any cause, those that came nearest to being one. */
	GArray *candidates;
	/* Of cp_difference: the routines that grew, the largest first. */
	GArray *differences;
} cp_relating;

/*
 * Relational debugging (Ren et al., OSDI 2023), on call trees. `symptom` is a pattern of events or
 * functions, or NULL for time. `alpha` is the false-discovery rate. The result borrows the rest.
 */
cp_relating *cp_relate(const cp_sides *sides, const cp_call_tree *const trees[CP_SIDE_COUNT],
		       const char *symptom, double alpha, cp_warnings *warnings, GError **error);
void cp_relating_free(cp_relating *relating);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(cp_relating, cp_relating_free)
