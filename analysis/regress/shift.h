/* SPDX-License-Identifier: MIT */
#pragma once

#include "analysis/regress/terms.h"
#include "analysis/stats/samples.h"

/* With fewer windows on a side, the Mann-Whitney test can never reach 0.05. */
#define CP_SHIFT_MIN_WINDOWS 4

/* How far the bad windows lie from what a model of the good ones predicts for them. */
typedef struct {
	/* FALSE if too few windows could be compared; then only the counts are set. */
	gboolean is_known;
	size_t counts[CP_SIDE_COUNT];

	/* The typical value of a bad window: as predicted, as it is, and a 95% interval of that. */
	double expected;
	double observed;
	double low;
	double high;
	/* Two-sided, for no shift. It allows for the model's own error, and for drift. */
	double p_value;
	/* Of the bad residuals against the good ones, each of those left out of its own fit. */
	cp_rank_sum ranks;
	/* The typical relative error of the model for one good window. */
	double noise;
	cp_form form;
} cp_shift;

/* Each takes a value per window of the study. A window with NaN is left out. */

/*
 * Tries each form, and covers with its interval all those that fit the good windows about as well
 * as the best.
 */
cp_shift cp_shift_measure(const cp_sides *sides, const cp_adjustment *adjustment,
			  const double *values);

/* One form without interactions: for screening many series. */
cp_shift cp_shift_screen(const cp_sides *sides, const cp_adjustment *adjustment,
			 const double *values);

/* A sum of costs per call, chosen from `counts` (arrays of finite values) and the adjustment. */
cp_shift cp_shift_measure_by_counts(const cp_sides *sides, const cp_adjustment *adjustment,
				    const GPtrArray *counts, const double *values);

/* A value as a change from the expected one, in percent. Infinite if that is 0. */
double cp_shift_percent(const cp_shift *shift, double value);
