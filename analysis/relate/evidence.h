/* SPDX-License-Identifier: MIT */
#pragma once

#include "analysis/causal/contrast/adjustment.h"
#include "analysis/relate/relations.h"

/* How sure it is that a relation changed. */
typedef struct {
	double p_value;
	/* The part of the change that other settings and inputs do not explain, from 0 to 1. */
	double unexplained;
} cp_relation_test;

/* Whether both sides have enough windows to show how much relations vary by themselves. */
gboolean cp_call_profile_is_calibrated(const cp_call_profile *profile);

/*
 * Tests some relations (pointers to cp_relation). The calls in one window depend on each other, so
 * the unit is the window. Without enough of those, only a gross change passes.
 */
cp_relation_test *cp_relations_test(const cp_call_profile *profile, const cp_adjustment *adjustment,
				    const GPtrArray *relations);
