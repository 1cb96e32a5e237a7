/* SPDX-License-Identifier: MIT */
#pragma once

#include "analysis/effect/cohort.h"
#include "analysis/stats/matrix.h"

/* Whether the data can answer a comparison of levels. Each gives `effect` its reason if not. */

/* Each side ran often enough, with all that the covariates were, and did not fail more often. */
gboolean cp_check_support(const cp_cohort *cohort, const cp_plan *plan, cp_effect *effect);

/* Few windows had next to no chance of either side. */
gboolean cp_check_overlap(const cp_matrix *propensities, const cp_plan *plan, cp_effect *effect,
			  cp_warnings *warnings);

/* A mediator whose values with one side say too little of those with the other, or NULL. */
const cp_column *cp_find_separated_mediator(const cp_cohort *cohort, const cp_plan *plan);
