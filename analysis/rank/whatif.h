/* SPDX-License-Identifier: MIT */
#pragma once

#include "analysis/model/response.h"
#include "analysis/rank/ranking.h"
#include "analysis/rank/sample.h"

/*
 * Answers "what if every window had run with this choice?" for one objective, by the g-formula
 * (Robins). It is constant once made, so threads can share it.
 */
typedef struct cp_whatif cp_whatif;

/* Borrows the sample. Changes are measured from the choice `baseline`, which may force nothing. */
cp_whatif *cp_whatif_new(const cp_sample *sample, const cp_column *objective,
			 const double *baseline, uint64_t seed, unsigned threads);
void cp_whatif_free(cp_whatif *whatif);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(cp_whatif, cp_whatif_free)

const cp_sample *cp_whatif_sample(const cp_whatif *whatif);
const cp_response *cp_whatif_response(const cp_whatif *whatif);
const double *cp_whatif_baseline(const cp_whatif *whatif);
/* The objective in each row of the sample. */
const double *cp_whatif_target(const cp_whatif *whatif);
/* What percentages are of: the observed mean, or the baseline's predicted one. */
double cp_whatif_base(const cp_whatif *whatif);

/* The change from `versus` (NULL for the baseline) to `choice`, with its verdict left open. */
cp_change cp_whatif_change(const cp_whatif *whatif, const double *choice, const double *versus);

/* The mean under a choice, from a few of the windows: quick enough for a search. */
double cp_whatif_rough_mean(const cp_whatif *whatif, const double *choice);

/* Fills the interval and the p-value of a change from its amount and standard error. */
void cp_whatif_fill_interval(const cp_whatif *whatif, cp_change *change);
