/* SPDX-License-Identifier: MIT */
#pragma once

#include <glib.h>

/* Cleveland's robust LOESS of values against their positions: linear, with a span of one half. */
double *cp_loess(const double *values, size_t count);

/*
 * The least score to keep, of scores sorted downwards: where the slope of their smoothed curve
 * first leaves the cluster that it starts in.
 */
double cp_knee_threshold(const double *scores, size_t count);
