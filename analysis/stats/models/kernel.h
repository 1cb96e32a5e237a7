/* SPDX-License-Identifier: MIT */
#pragma once

#include "analysis/stats/models/encoded.h"

/*
 * The covariance of a standardised target between encoded rows x and x':
 *
 *   signal = 1 + sum_c additive_c x_c x'_c + amplitude exp(-sum_c relevance_c (x_c - x'_c)^2)
 *   drift  = drift_variance exp(-|t - t'| / drift_length)
 *   noise  = group_variance within a group, and for a row
 *            noise_floor + noise_variance exp(noise_slope . x)
 *
 * The sum holds each feature's own effect, and the product their interactions.
 */
typedef struct {
	size_t column_count;
	double amplitude;
	double *relevance;
	double *additive;
	double noise_floor;
	double noise_variance;
	double *noise_slope;
	double drift_variance;
	double drift_length;
	double group_variance;
} cp_kernel;

/* All zeros, but for a slight noise floor. */
cp_kernel *cp_kernel_new(size_t column_count);
cp_kernel *cp_kernel_copy(const cp_kernel *kernel);
void cp_kernel_free(cp_kernel *kernel);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(cp_kernel, cp_kernel_free)

/*
 * The signal between each row of `left` and each of `right`; or its product term alone. Where those
 * are one pointer, only the lower triangle is filled.
 */
cp_matrix *cp_kernel_signal(const cp_kernel *kernel, const cp_encoded *left,
			    const cp_encoded *right);
cp_matrix *cp_kernel_interactions(const cp_kernel *kernel, const cp_encoded *left,
				  const cp_encoded *right);
/* Adds the constant and the sum, which turns the second into the first. */
void cp_kernel_add_main_effects(const cp_kernel *kernel, const cp_encoded *left,
				const cp_encoded *right, cp_matrix *covariance);

/* result_i = sum_j signal(left_i, right_j) weights_j, without holding the whole matrix. */
void cp_kernel_apply(const cp_kernel *kernel, const cp_encoded *left, const cp_encoded *right,
		     const double *weights, double *result);

/* The prior variance of the sum of weights times the signal at the points. */
double cp_kernel_sum_variance(const cp_kernel *kernel, const cp_encoded *points,
			      const double *weights);

/* The variances of each row. The caller frees them. */
double *cp_kernel_own_signals(const cp_kernel *kernel, const cp_encoded *points);
double *cp_kernel_noises(const cp_kernel *kernel, const cp_encoded *points);

/* Fills the drift between one time and each of `times`. */
void cp_kernel_drift(const cp_kernel *kernel, double time, const double *times, size_t count,
		     double *covariances);

/* What ties the rows of a design together, in the form that the next two need. */
typedef struct {
	/* NULL if it has none. */
	double *times;
	/* For each row, the latest earlier one of its group, or itself. NULL without groups. */
	size_t *earlier_in_group;
} cp_row_ties;

cp_row_ties cp_row_ties_of(const cp_design *design);
void cp_row_ties_clear(cp_row_ties *ties);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(cp_row_ties, cp_row_ties_clear)

/* Adds the drift, the groups' noise and these noises of the rows to a lower triangle. */
void cp_kernel_add_noise(const cp_kernel *kernel, const cp_row_ties *ties, const double *noises,
			 cp_matrix *covariance);
/* The sum of those cells of a lower triangle whose two rows are in one group. */
double cp_row_ties_sum_in_groups(const cp_row_ties *ties, const cp_matrix *lower);
