/* SPDX-License-Identifier: MIT */
#pragma once

#include "analysis/stats/matrix.h"

/*
 * Weighted least squares whose terms come and go, by Goodnight's sweep operator. Variables are
 * offered, and count from 0; those that are taken are its terms. Rows of weight 0 take no part in
 * the fit, but are predicted like the others. Taking a term costs O(rows x variables), and dropping
 * one O(terms x variables). Threads can share a fit that no longer changes.
 */
typedef struct cp_fit cp_fit;

/*
 * Starts with an intercept alone. Copies its arguments, which must be finite. NULL weights are all
 * 1, and a NULL target is all 0, for a fit that serves many (cp_fit_residuals()).
 */
cp_fit *cp_fit_new(const double *target, const double *weights, size_t row_count);
cp_fit *cp_fit_new_without_intercept(const double *target, size_t row_count);
void cp_fit_free(cp_fit *fit);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(cp_fit, cp_fit_free)

/* Adds a variable, and returns its index. */
size_t cp_fit_offer(cp_fit *fit, const double *values);
/* Makes a variable a term. FALSE if the terms already span it, and then it stays out. */
gboolean cp_fit_take(cp_fit *fit, size_t variable);
/*
 * Takes every variable in turn, from the first or from the last. If none is a term yet, many are
 * taken several times as fast as one by one.
 */
void cp_fit_take_all(cp_fit *fit, gboolean is_last_first);
/* Offers each column of a matrix that has the fit's rows, and takes all. */
void cp_fit_take_columns(cp_fit *fit, const cp_matrix *points);
void cp_fit_drop(cp_fit *fit, size_t variable);
gboolean cp_fit_has(const cp_fit *fit, size_t variable);

/* These three describe a term, or a variable as if it were taken. They are 0 if it is spanned. */
double cp_fit_slope(const cp_fit *fit, size_t variable);
/* How much less the sum of squares is with it than without. */
double cp_fit_gain(const cp_fit *fit, size_t variable);
/* The square of its slope over that slope's standard error. */
double cp_fit_f_statistic(const cp_fit *fit, size_t variable);

/*
 * The F statistic that the best of so many useless variables seldom reaches (Foster and George's
 * risk inflation criterion, with a margin).
 */
double cp_fit_f_to_enter(size_t variable_count);

/* The rows of positive weight, less the intercept and the terms. */
size_t cp_fit_freedom(const cp_fit *fit);
double cp_fit_sum_of_squares(const cp_fit *fit);

/* The slope on a term in the fit of a variable that is none. */
double cp_fit_slope_of(const cp_fit *fit, size_t variable, size_t term);
/* The prediction for a value of each variable. */
double cp_fit_predict(const cp_fit *fit, const double *point);

/* The next three give a number per row, which the caller frees. */

/* What the terms leave of `values`, or if that is NULL of the target. */
double *cp_fit_residuals(const cp_fit *fit, const double *values);
/* The residual of each row had it been left out, by its leverage; NaN if a term rests on it. */
double *cp_fit_held_out_residuals(const cp_fit *fit);
/*
 * `contrast` has a number per variable. The result times any target is the contrast times that
 * target's slopes, so its variance follows from the rows', whichever of them share noise.
 */
double *cp_fit_contrast_weights(const cp_fit *fit, const double *contrast);

/* These are in units of the variance of a row of weight 1. */

/* Of the slopes of two terms. */
double cp_fit_covariance(const cp_fit *fit, size_t term, size_t other_term);
/* Of the sum over the rows of share times prediction. */
double cp_fit_prediction_variance(const cp_fit *fit, const double *shares);
