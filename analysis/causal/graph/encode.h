/* SPDX-License-Identifier: MIT */
#pragma once

#include "table/table.h"

/* The most columns that one node spans. Rarer levels share the last. */
#define CP_MAX_NODE_WIDTH 12

/*
 * Writes a column as the learners see it, over the given rows, and returns how many columns that
 * took: 0 if it is constant there. `values` has room for CP_MAX_NODE_WIDTH of them.
 *
 * An option or fixed variable that is no quantity (cp_column_is_quantity()) becomes indicators. A
 * quantity that is never negative becomes its logarithm. Each column is centred and, unless
 * `is_raw`, has unit variance, so its unit leaves no trace. Missing cells stay NaN.
 */
size_t cp_encode_column(const cp_column *column, const size_t *rows, size_t row_count,
			gboolean is_raw, double *values);

/* Whether it is an option or a fixed variable. */
gboolean cp_column_is_setting(const cp_column *column);

/*
 * Replaces values that are never negative by log(value + offset). The offset is 0, or the least
 * positive value if there are zeros, so a change of unit only shifts the result. NaN stays.
 */
void cp_take_logarithms(double *values, size_t count);
