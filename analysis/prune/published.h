/* SPDX-License-Identifier: MIT */
#pragma once

#include "analysis/prune/prune.h"

/* Cleveland's robust LOESS of values against their positions: linear, with a span of one half. */
double *cp_loess(const double *values, size_t count);

/*
 * The least score to keep, of scores sorted downwards: where the slope of their smoothed curve
 * first leaves the cluster that it starts in.
 */
double cp_knee_threshold(const double *scores, size_t count);

/*
 * Removes from the list all but the first probe of each cluster. Clusters are made by average
 * linkage on 1 - |Spearman's rho| of the counts, up to a distance of 0.3.
 */
void cp_probes_remove_correlated(const cp_probes *probes, GArray *listed);

/*
 * The criteria of Shahedi, Li, Lamothe and Khomh (doi:10.1145/3749839). Each gives a list of
 * probes (guint), the best first.
 */

/* All whose count varies, by its rank correlation with the objective. */
GArray *cp_choose_by_correlation(const cp_probes *probes);
/* Those that a method other than the causal one keeps. */
GArray *cp_choose_as_published(const cp_probes *probes, cp_prune_method method);
