/* SPDX-License-Identifier: MIT */
#pragma once

#include <glib.h>
#include <stdint.h>

/*
 * Weighted least squares that grows one term at a time, by modified Gram-Schmidt. It starts with
 * an intercept. Rows of weight 0 take no part in the fit, but are predicted like the others.
 * Taking a term costs O(rows x candidates).
 */
typedef struct cp_stepwise cp_stepwise;

/* Copies its arguments, which must be finite. NULL weights are all 1. */
cp_stepwise *cp_stepwise_new(const double *target, const double *weights, size_t row_count);
void cp_stepwise_free(cp_stepwise *fit);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(cp_stepwise, cp_stepwise_free)

/* Adds a candidate term, and returns its index. Candidates count from 0. */
size_t cp_stepwise_offer(cp_stepwise *fit, const double *values);

/* How much the sum of squares would fall with this candidate; 0 if the terms already span it. */
double cp_stepwise_gain(const cp_stepwise *fit, size_t candidate);
/* The same as an F statistic. */
double cp_stepwise_f_statistic(const cp_stepwise *fit, size_t candidate);
/*
 * The F statistic that the best of so many useless candidates seldom reaches (Foster and George's
 * risk inflation criterion, with a margin).
 */
double cp_stepwise_f_to_enter(size_t candidate_count);

/* Makes a candidate a term. FALSE if the terms already span it. */
gboolean cp_stepwise_take(cp_stepwise *fit, size_t candidate);

/* Whether the terms fail to reproduce a candidate in this row. */
gboolean cp_stepwise_departs(const cp_stepwise *fit, size_t candidate, size_t row);

/* The rows of positive weight, less the terms. */
size_t cp_stepwise_freedom(const cp_stepwise *fit);
double cp_stepwise_sum_of_squares(const cp_stepwise *fit);

/* The residual of a row, had it been left out of the fit; NaN if a term rests on it alone. */
double cp_stepwise_held_out_residual(const cp_stepwise *fit, size_t row);

/* The variance of the sum of share times prediction, over that of a row of weight 1. */
double cp_stepwise_prediction_variance(const cp_stepwise *fit, const double *shares);
