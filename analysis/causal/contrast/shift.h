/* SPDX-License-Identifier: MIT */
#pragma once

#include "analysis/causal/contrast/adjustment.h"
#include "analysis/causal/estimate.h"
#include "analysis/stats/samples.h"

/* With fewer windows on a side, the Mann-Whitney test can never reach 0.05. */
#define CP_SHIFT_MIN_WINDOWS 4

/* How far the typical bad window lies from what a model of the good ones predicts for it. */
typedef struct {
	/*
	 * Its base is the prediction. Its interval allows for the model's own error, for drift and
	 * for recordings that differ. It is unsupported if too few windows could be compared.
	 */
	cp_change change;
	size_t counts[CP_SIDE_COUNT];
	/* Of the bad residuals against the good ones, each of those left out of its own fit. */
	cp_rank_sum ranks;
	/* The typical relative error of the model for one good window. */
	double noise;
} cp_shift;

/* These three take a value per window of the study. A window with NaN is left out. */

/* Tries each form, and covers with its interval all that fit about as well as the best. */
cp_shift cp_shift_measure(const cp_adjustment *adjustment, const double *values);
/* One form without interactions: for screening many series. */
cp_shift cp_shift_screen(const cp_adjustment *adjustment, const double *values);
/* A sum of costs, chosen from the adjustment and from some event columns. */
cp_shift cp_shift_measure_by_counts(const cp_adjustment *adjustment, const GPtrArray *counts,
				    const double *values);

gboolean cp_shift_is_known(const cp_shift *shift);
/* The value of the typical bad window. */
double cp_shift_observed(const cp_shift *shift);

/* Whether two estimates' intervals, in percent, have no value in common. */
gboolean cp_changes_disagree(const cp_change *left, const cp_change *right);
