/* SPDX-License-Identifier: MIT */
#pragma once

#include "analysis/causal/contrast/shift.h"
#include "analysis/causal/mechanism/mechanism.h"

/* An event column that is not what the good windows predict. */
typedef struct {
	const cp_column *column;
	/* Whether the shift is that of a function's self time per call. */
	gboolean is_per_call;
	/* Whether it is a count that only follows the first objective, and so explains nothing. */
	gboolean is_symptom;
	/* For any other count: whether it is shown to be a reason for that objective's change. */
	cp_evidence evidence;
	cp_shift shift;
	/* The time per window that this accounts for, or NaN for a plain count. */
	double extra_ns;
} cp_movement;

/* The event columns that moved (cp_movement), at a false-discovery rate of `alpha`. */
GArray *cp_movements_find(const cp_adjustment *adjustment, double alpha);

/*
 * Says what each has to do with the first objective, whose verdict this is, and sorts them: times
 * first, the largest at the top, then reasons, then other counts, then symptoms.
 */
void cp_movements_explain(GArray *movements, const cp_adjustment *adjustment, cp_verdict verdict);

/* The sampled functions (cp_part) that carry an objective's change; none unless that is clear. */
GPtrArray *cp_movements_find_functions(const cp_adjustment *adjustment, const cp_column *objective,
				       const cp_change *change);
