/* SPDX-License-Identifier: MIT */
#pragma once

#include "analysis/prune/probes.h"

/*
 * Removes from the list all but the first probe of each cluster. Clusters are made by average
 * linkage on 1 - |Spearman's rho| of the counts, up to a distance of 0.3.
 */
void cp_probes_remove_correlated(const cp_probes *probes, GArray *listed);
