/* SPDX-License-Identifier: MIT */
#pragma once

#include <glib.h>

/*
 * Replaces each x, which must be above -1, by scale * exp(-x), to about 15 digits. It takes an x
 * past 50 for 50, since subnormal numbers would slow every product that they enter.
 *
 * Calling exp() for each was a fifth of the time of a ranking; this does several at once.
 */
void cp_decay(double *values, size_t count, double scale);
