/* SPDX-License-Identifier: MIT */
#pragma once

#include "analysis/relate/relations.h"

/* What a plain difference of two profiles shows of a routine. */
typedef struct {
	guint32 routine;
	/* The change per window of the symptom in the routine itself, or that it emits itself. */
	double change;
} cp_difference;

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
