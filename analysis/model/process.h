/* SPDX-License-Identifier: MIT */
#pragma once

#include "analysis/model/design.h"

/*
 * A Gaussian process over a design, with a relevance per feature chosen by the marginal likelihood.
 * It gives what cp_regressor does not: how sure each prediction is.
 */
typedef struct cp_process cp_process;

/* Needs at least one row. A level that no row has is predicted, with a wide spread. */
cp_process *cp_process_fit(const cp_design *design, const double *target);
void cp_process_free(cp_process *process);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(cp_process, cp_process_free)

/* Fills a mean and, unless NULL, the variance of that mean, for each row of `points`. */
void cp_process_predict(const cp_process *process, const cp_design *points, double *means,
			double *variances);

/* The covariance of the means at `points`, as a square matrix. The caller frees it. */
double *cp_process_covariance(const cp_process *process, const cp_design *points);

/* The variance of one measurement around its mean. */
double cp_process_noise_variance(const cp_process *process);
