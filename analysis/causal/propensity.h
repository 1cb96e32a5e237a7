/* SPDX-License-Identifier: MIT */
#pragma once

#include <stdint.h>

#include "analysis/stats/matrix.h"
#include "analysis/stats/models/design.h"

#define CP_FOLD_COUNT 5

/*
 * For each row, the probability of each level given the features: rows by levels. Each row's comes
 * from the other folds, and the design's groups stay whole. The model is a multinomial logistic
 * regression with a ridge, or a forest, whichever predicts the folds better. Nothing is clipped.
 */
cp_matrix *cp_propensities(const cp_design *design, const int *levels, size_t level_count,
			   uint64_t seed);

/* The same from one logistic regression on all rows, without a penalty. */
cp_matrix *cp_plain_propensities(const cp_design *design, const int *levels, size_t level_count);

/*
 * A weight for each row: 0 unless it has this level, and else inverse to its probability. They
 * average 1, and a probability far below the level's share is raised first.
 */
double *cp_inverse_weights(const cp_matrix *propensities, const int *levels, int level);

/* Fills the terms of the weighted mean of `values` (Hájek's estimator), for cp_change_from_terms().
 */
void cp_weighted_terms(const double *weights, const double *values, size_t count, double *terms);

/* The share of rows that had hardly any chance of this level, for how common it is. */
double cp_share_out_of_reach(const cp_matrix *propensities, int level);
