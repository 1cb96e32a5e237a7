/* SPDX-License-Identifier: MIT */
#pragma once

#include "analysis/regress/terms.h"

/* What a model of the good windows leaves unexplained. */
typedef struct {
	/*
	 * Per window, the logarithm of its value over a prediction that was made without it. NaN
	 * where there is no value, or where the good windows say nothing of such a window.
	 */
	double *log_ratios;
	/* The variance of the mean prediction for the bad windows, over that of one window. */
	double model_variance;
	size_t term_count;
} cp_residuals;

/*
 * Fits positive values (or NaN) by least squares with Huber's weights. The optional terms enter
 * by forward selection.
 */
cp_residuals cp_residuals_fit(const cp_sides *sides, const cp_terms *terms, gboolean is_additive,
			      const double *values);

void cp_residuals_clear(cp_residuals *residuals);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(cp_residuals, cp_residuals_clear)
