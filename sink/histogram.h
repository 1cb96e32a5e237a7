/* SPDX-License-Identifier: MIT */
#pragma once

#include <glib.h>

/* Percentiles of a stream of numbers, to 0.1%, in memory that follows their spread. */
typedef struct cp_histogram cp_histogram;

cp_histogram *cp_histogram_new(void);
void cp_histogram_free(cp_histogram *histogram);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(cp_histogram, cp_histogram_free)

void cp_histogram_add(cp_histogram *histogram, double value);

/* A value that occurred: the least with `percent` of all at or below it. NaN if there is none. */
double cp_histogram_percentile(const cp_histogram *histogram, double percent);
