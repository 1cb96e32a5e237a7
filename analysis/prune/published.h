/* SPDX-License-Identifier: MIT */
#pragma once

#include "analysis/prune/probes.h"

/*
 * The criteria of Shahedi, Li, Lamothe and Khomh (doi:10.1145/3749839). Each gives a list of
 * probes (guint), the best first.
 */

/* Those whose self time is spread over many values. */
GArray *cp_choose_by_entropy(const cp_probes *probes);
/* Those whose self time has a high coefficient of variation. */
GArray *cp_choose_by_variation(const cp_probes *probes);
/* All whose count varies, by its rank correlation with the objective. */
GArray *cp_choose_by_correlation(const cp_probes *probes);
/* Those whose count is significant in a least-squares model of the objective. */
GArray *cp_choose_by_significance(const cp_probes *probes);
