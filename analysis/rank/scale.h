/* SPDX-License-Identifier: MIT */
#pragma once

#include <glib.h>

/* The values at which a numeric option ran, and so those that it can be given. */
typedef struct {
	double least;
	double most;
	gboolean is_logarithmic;
	/* All are multiples of this whole number; else 0. */
	double unit;
	/* Whether the user counts in powers of two, as the largest value suggests. */
	gboolean is_binary;
} cp_value_scale;

cp_value_scale cp_value_scale_of(const double *values, size_t count);

/* The value at a share of the way from the least to the most. */
double cp_value_scale_at(const cp_value_scale *scale, double share);

/* The roundest value from `low` to `high`; of several, the nearest to `target`. */
double cp_value_scale_round(const cp_value_scale *scale, double target, double low, double high);
