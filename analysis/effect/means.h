/* SPDX-License-Identifier: MIT */
#pragma once

#include "analysis/effect/plan.h"
#include "analysis/stats/matrix.h"

enum {
	/* After CP_SET and CP_VERSUS: the mean with the new setting and the old mediators. */
	CP_CROSSED = CP_SIDE_COUNT,
	CP_MEAN_COUNT,
};

/* The objective's mean in each world, and how far chance could have moved them. */
typedef struct {
	double values[CP_MEAN_COUNT];
	double covariance[CP_MEAN_COUNT][CP_MEAN_COUNT];
	/* Below 1 there is no interval. */
	double degrees_of_freedom;
} cp_means;

/*
 * `terms` has a row for each mean, with each window's contribution: the influence function plus
 * the estimate. Windows of one unit are summed before they are squared.
 */
cp_means cp_means_from_terms(const cp_matrix *terms, const size_t *units, size_t unit_count);

/* Counts the distance to other estimates as one more source of error. */
void cp_means_widen_to(cp_means *means, const double *other_values);

/* One mean less another, and the two-sided p-value if that is not NULL. */
cp_interval cp_means_difference(const cp_means *means, int minuend, int subtrahend,
				double *p_value);

/* The change from CP_VERSUS to CP_SET in percent, by Fieller's method. */
cp_interval cp_means_percent(const cp_means *means);
