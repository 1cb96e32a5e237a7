/* SPDX-License-Identifier: MIT */
#pragma once

#include <glib.h>
#include <gsl/gsl_rng.h>

/*
 * `count` of the numbers below `total`, upwards: one from each of `count` equal stretches, at an
 * offset that varies so that it cannot fall in step with a plan that repeats.
 */
size_t *cp_spread_rows(size_t total, size_t count);

/* A bootstrap sample of the rows: groups (NULL: none) are drawn whole, with replacement. */
size_t *cp_resample_rows(gsl_rng *random, const size_t *groups, size_t row_count, size_t *count);

/* The values at these rows. */
double *cp_select_values(const double *values, const size_t *rows, size_t count);

/* 0 if there are none. */
size_t cp_largest_index(const size_t *indexes, size_t count);
