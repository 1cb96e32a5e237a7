/* SPDX-License-Identifier: MIT */
#pragma once

#include <stdint.h>

#include "table/study.h"

/* Whether a column has a value in fewer than half of these rows. */
gboolean cp_is_mostly_missing(const cp_column *column, const size_t *rows, size_t row_count);

/*
 * The rows to learn from: the complete ones if they are most of those that have events at all,
 * and otherwise all of the latter.
 */
size_t *cp_choose_rows(const cp_study *study, size_t *row_count);

/*
 * Fills the NaN cells of centred columns with draws from their distribution given the rest of the
 * row (stochastic EM). Filling in means would leave dependence that passes for edges. Returns
 * the number of cells filled.
 */
size_t cp_impute(double *values, size_t row_count, size_t column_count, uint64_t seed);
