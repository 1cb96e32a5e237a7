/* SPDX-License-Identifier: MIT */
#pragma once

#include "analysis/stats/matrix.h"

/*
 * What the ways of fitting a surrogate share. With each feature's gap d from 0 to 1, and weights w
 * that sum to about 1, the covariance of two points is
 *
 *   1 + sum w (1 - d) + interaction (exp(-CP_SURROGATE_ROUGHNESS sum w d) - 1)
 *
 * for the level, the features' own effects and their interactions.
 */
#define CP_SURROGATE_ROUGHNESS 3

typedef struct {
	/* Each feature's values are between 0 and 1, or for levels in no order, at least 1 apart.
	 */
	cp_matrix *rows;
	/* The scores, less what is expected of a point that is like none of the rows. */
	double *residuals;
	/* For each feature: whether it has an order, and so a middle. */
	gboolean *has_middle;
	/* From 0, where the response to a number is a random walk, to 1, where it is a curve. */
	double smoothness;
	/* How much worse the ends of a feature are expected to be than its middle. */
	double convexity;
} cp_surrogate_data;

/* One set of hyperparameters. */
typedef struct {
	double *weights;
	double total_weight;
	double interaction;
	double noise;
	/* Of the rows' covariance, and its inverse times the residuals. */
	cp_matrix *factor;
	double *coefficients;
} cp_surrogate_kernel;

static inline double cp_surrogate_gap(const cp_surrogate_data *data, double left, double right)
{
	/* Half of a smooth response is forgotten at the root of this (Cauchy's kernel). */
	const double squared_reach = 0.25;
	const double size = left > right ? left - right : right - left;

	if (size >= 1 || size == 0 || data->smoothness == 0) {
		return size < 1 ? size : 1;
	}
	return size +
	       data->smoothness *
		       ((1 + squared_reach) * size * size / (squared_reach + size * size) - size);
}

cp_surrogate_kernel *cp_surrogate_kernel_new(const cp_surrogate_data *data);
void cp_surrogate_kernel_free(void *kernel);

/* The weighted sum of gaps between each two rows, in the lower triangle. */
cp_matrix *cp_surrogate_distances(const cp_surrogate_data *data, const double *weights);

/* Fills in the rest from the hyperparameters. Returns minus the log of the scores' likelihood. */
double cp_surrogate_condition(const cp_surrogate_data *data, const cp_matrix *distances,
			      cp_surrogate_kernel *kernel);

/* Adds each point's mean to `sums`, and unless that is NULL, its expected square to `squares`. */
void cp_surrogate_accumulate(const cp_surrogate_data *data, const GPtrArray *kernels,
			     const cp_matrix *points, double *sums, double *squares);
