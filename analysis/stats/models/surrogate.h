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

/* What it believes before it sees the rows. */
typedef struct {
	/* The standard deviation of the logarithm of each feature's weight. */
	double weight_spread;
	/* The noise's variance, and the standard deviation of its logarithm. */
	double usual_noise;
	double noise_spread;
	/* From 0, where the response to a number is a random walk, to 1, where it is a curve. */
	double smoothness;
	/* The quantile of the scores that it expects of what it has not seen. */
	double hope;
} cp_surrogate_prior;

/* Lower scores are better. They have mean 0 and a variance of about 1. */
cp_surrogate *cp_surrogate_fit(const cp_design *design, const double *scores,
			       const cp_surrogate_prior *prior);
void cp_surrogate_free(cp_surrogate *surrogate);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(cp_surrogate, cp_surrogate_free)

/* Fills a mean and, unless NULL, its variance, for each row of `points`. */
void cp_surrogate_predict(const cp_surrogate *surrogate, const cp_design *points, double *means,
			  double *variances);
