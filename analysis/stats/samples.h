/* SPDX-License-Identifier: MIT */
#pragma once

#include <glib.h>

/* Comparisons of samples that a few wild values cannot sway. */

typedef struct {
	/* Two-sided, by the normal approximation with tie and continuity corrections. */
	double p_value;
	/* Cliff's delta: P(second > first) - P(second < first). */
	double delta;
} cp_rank_sum;

/* The Mann-Whitney test. Neither sample may be empty. */
cp_rank_sum cp_rank_sum_test(const double *first, size_t first_count, const double *second,
			     size_t second_count);

/* Romano's words for a delta: "negligible", "small", "medium" or "large". */
const char *cp_delta_magnitude(double delta);
#define CP_NEGLIGIBLE_DELTA 0.147

/* The middle 60% of a sample, after Yuen (1974). */
typedef struct {
	double mean;
	/* Over the count, this is the variance of that mean for independent values. */
	double variance;
	double freedom;
	/* What that variance is to be multiplied by, if neighbours are alike: 1 or more. */
	double inflation;
	/* The least and the greatest value that were kept, and the share that was. */
	double low;
	double high;
	double kept_share;
} cp_trimmed;

/* Needs at least two values, in the order in which they were measured. */
cp_trimmed cp_trim(const double *values, size_t count);
