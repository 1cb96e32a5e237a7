/* SPDX-License-Identifier: MIT */
#pragma once

#include "analysis/stats/models/design.h"

/*
 * A Gaussian process for searching. The windows at hand are mostly slow ones, and an option that
 * made no difference among them may decide between the fast ones. cp_process, which is tuned to
 * predict the windows, would never try it. This one rules no option out, and expects what it has
 * not seen to be as good as the best that it has.
 */
typedef struct cp_surrogate cp_surrogate;

/* Lower scores are better. They have mean 0 and a variance of about 1. */
cp_surrogate *cp_surrogate_fit(const cp_design *design, const double *scores);
void cp_surrogate_free(cp_surrogate *surrogate);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(cp_surrogate, cp_surrogate_free)

/* Fills a mean and, unless NULL, its variance, for each row of `points`. */
void cp_surrogate_predict(const cp_surrogate *surrogate, const cp_design *points, double *means,
			  double *variances);
