/* SPDX-License-Identifier: MIT */
#pragma once

#include <gsl/gsl_rng.h>

#include "analysis/stats/models/design.h"

/* A Gaussian process for searching. Lower scores are better. They have mean 0 and a variance of
 * about 1. */
typedef struct cp_surrogate cp_surrogate;

/*
 * For recorded windows. Those at hand are mostly slow ones, and an option that made no difference
 * among them may decide between the fast ones. cp_process, which is tuned to predict the windows,
 * would never try it. This one rules no option out, and expects what it has not seen to be as good
 * as the best that it has.
 */
cp_surrogate *cp_surrogate_fit(const cp_design *design, const double *scores);

/*
 * For a few trials of many options, which several sets of options could explain. It averages over
 * those sets, as Eriksson and Jankowiak (2021) do, so an idle option gets next to no effect.
 */
cp_surrogate *cp_surrogate_sample(const cp_design *design, const double *scores, gsl_rng *random);

void cp_surrogate_free(cp_surrogate *surrogate);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(cp_surrogate, cp_surrogate_free)

/* Fills a mean and, unless NULL, its variance, for each row of `points`. */
void cp_surrogate_predict(const cp_surrogate *surrogate, const cp_design *points, double *means,
			  double *variances);
