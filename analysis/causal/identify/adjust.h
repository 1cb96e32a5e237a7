/* SPDX-License-Identifier: MIT */
#pragma once

#include "analysis/causal/identify/diagram.h"

typedef enum {
	/* What the treatments depend on directly: their parents, where nothing is hidden. */
	CP_ADJUST_NEAR_TREATMENTS,
	/*
	 * What the outcomes and the mediators depend on directly. Where nothing is hidden, no set
	 * gives a smaller variance (Henckel, Perković and Maathuis, 2022); elsewhere no minimal set
	 * does (Smucler, Sapienza and Rotnitzky, 2022).
	 */
	CP_ADJUST_OPTIMALLY,
} cp_adjustment_kind;

/* A set that removes all confounding, which may be empty; NULL if there is no such set. */
cp_members *cp_find_adjustment(const cp_diagram *diagram, const cp_members *treatments,
			       const cp_members *outcomes, cp_adjustment_kind kind);

/* The complete adjustment criterion (Shpitser, VanderWeele and Robins, 2010). */
gboolean cp_is_adjustment(const cp_diagram *diagram, const cp_members *treatments,
			  const cp_members *outcomes, const cp_members *covariates);

/*
 * Covariates, none of them an effect of the treatments, that leave the mediators unconfounded
 * both with the treatments and with the outcomes. NULL if none are found.
 */
cp_members *cp_find_mediation_covariates(const cp_diagram *diagram, const cp_members *treatments,
					 const cp_members *mediators, const cp_members *outcomes);

/* Mediators that carry the whole effect and have such covariates (Pearl, 1995), or NULL. */
cp_members *cp_find_front_door(const cp_diagram *diagram, const cp_members *treatments,
			       const cp_members *outcomes);
