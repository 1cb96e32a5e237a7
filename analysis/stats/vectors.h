/* SPDX-License-Identifier: MIT */
#pragma once

#include <glib.h>

/* Loops over arrays that BLAS lacks, several numbers at a time. A result may be an argument. */

/* scale * exp(-rate * |x - origin|) */
typedef struct {
	double scale;
	double rate;
	double origin;
} cp_decay_curve;

/*
 * The curve at each value, to about 15 digits. It takes an exponent below -50 for -50, since
 * subnormal numbers would slow every product that they enter.
 */
void cp_decay(const cp_decay_curve *curve, const double *values, size_t count, double *result);

void cp_multiply(const double *left, const double *right, size_t count, double *result);
