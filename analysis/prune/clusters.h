/* SPDX-License-Identifier: MIT */
#pragma once

#include "analysis/prune/probes.h"
#include "analysis/stats/matrix.h"

/*
 * A row per listed probe (guint): its counts, or their ranks, centred and of length 1. The product
 * of two rows is then a correlation. A constant count gives zeros.
 */
cp_matrix *cp_probes_standardize(const cp_probes *probes, const GArray *listed, gboolean by_rank);

/*
 * Removes from the list all but the first probe of each cluster. Clusters are made by average
 * linkage on 1 - |Spearman's rho| of the counts, up to a distance of 0.3.
 */
void cp_probes_remove_correlated(const cp_probes *probes, GArray *listed);
