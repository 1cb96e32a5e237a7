/* SPDX-License-Identifier: MIT */
#include "analysis/causal/failures.h"

#include <gsl/gsl_cdf.h>

#define LEVEL 0.05
#define PLAIN_EXCESS 0.25

gboolean cp_fails_more_often(size_t failed, size_t tried, size_t all_failed, size_t all_tried)
{
	if (failed == 0 || tried == all_tried) {
		return FALSE;
	}
	return gsl_cdf_hypergeometric_Q(failed - 1, all_failed, all_tried - all_failed, tried) <
		       LEVEL ||
	       (double)failed / tried >=
		       (double)(all_failed - failed) / (all_tried - tried) + PLAIN_EXCESS;
}
