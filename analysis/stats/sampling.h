/* SPDX-License-Identifier: MIT */
#pragma once

#include <glib.h>

/*
 * `count` of the numbers below `total`, upwards: one from each of `count` equal stretches, at an
 * offset that varies so that it cannot fall in step with a plan that repeats.
 */
size_t *cp_spread_rows(size_t total, size_t count);

/* The values at these rows. */
double *cp_select_values(const double *values, const size_t *rows, size_t count);

/* 0 if there are none. */
size_t cp_largest_index(const size_t *indexes, size_t count);
