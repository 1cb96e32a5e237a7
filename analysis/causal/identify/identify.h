/* SPDX-License-Identifier: MIT */
#pragma once

#include "analysis/causal/identify/formula.h"

/* What a diagram says of P(outcomes | do(treatments)). A member is NULL if there is no such thing.
 */
typedef struct {
	cp_algebra *algebra;
	const cp_formula *formula;
	/* The nodes beside treatments and outcomes that the formula mentions. Any value will do. */
	cp_members *arbitrary;

	/* If there is no formula: the nodes that hidden causes tie together, and a sentence. */
	cp_members *hedge;
	char *reason;

	/* Whether any directed path leads from a treatment to an outcome. */
	gboolean has_causal_path;
	cp_members *adjustment;
	cp_members *optimal_adjustment;
	/* Looked for only if no adjustment works. */
	cp_members *front_door;
} cp_identification;

/*
 * The ID algorithm (Tian and Pearl, 2002), which is complete: if it finds no formula, there is
 * none (Shpitser and Pearl, 2006; Huang and Valtorta, 2006). The two sets must not meet.
 */
cp_identification *cp_identify(const cp_diagram *diagram, const cp_members *treatments,
			       const cp_members *outcomes);
void cp_identification_free(cp_identification *identification);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(cp_identification, cp_identification_free)
