/* SPDX-License-Identifier: MIT */
#include "analysis/causal/graph/encode.h"

#include <math.h>

#include "analysis/causal/frame.h"
#include "analysis/stats/summary.h"

gboolean cp_column_is_setting(const cp_column *column)
{
	return cp_column_role(column) == CP_ROLE_OPTION || cp_column_role(column) == CP_ROLE_FIXED;
}

void cp_take_logarithms(double *values, size_t count)
{
	double least_positive = INFINITY;
	gboolean has_zero = FALSE;

	for (size_t row = 0; row < count; row++) {
		if (values[row] < 0) {
			return;
		}
		if (values[row] > 0) {
			least_positive = MIN(least_positive, values[row]);
		}
		has_zero |= values[row] == 0;
	}
	for (size_t row = 0; row < count && isfinite(least_positive); row++) {
		values[row] = log(values[row] + (has_zero ? least_positive : 0));
	}
}

/* FALSE if the values are all alike. */
static gboolean standardize(double *values, size_t count, gboolean keeps_scale)
{
	double least = INFINITY;
	double greatest = -INFINITY;
	double mean = 0;
	double squares = 0;
	size_t present = 0;
	double scale;

	for (size_t row = 0; row < count; row++) {
		if (!isnan(values[row])) {
			least = MIN(least, values[row]);
			greatest = MAX(greatest, values[row]);
			present++;
		}
	}
	if (!(greatest > least) || isinf(greatest - least)) {
		return FALSE;
	}
	/* Working between 0 and 1 keeps the squares of huge and tiny values finite. */
	for (size_t row = 0; row < count; row++) {
		values[row] = (values[row] - least) / (greatest - least);
		mean += isnan(values[row]) ? 0 : values[row] / present;
	}
	for (size_t row = 0; row < count; row++) {
		values[row] -= mean;
		squares += isnan(values[row]) ? 0 : values[row] * values[row];
	}
	scale = keeps_scale ? CLAMP(greatest - least, 1e-60, 1e60) : sqrt(present / squares);
	for (size_t row = 0; row < count; row++) {
		values[row] *= scale;
	}
	return TRUE;
}

/*
 * The commonest level is the reference. Ties go by first appearance and not by spelling, so
 * options that split the windows alike are encoded alike.
 */
static size_t encode_levels(const cp_column *column, const size_t *rows, size_t row_count,
			    gboolean is_raw, double *values)
{
	const size_t level_count = cp_column_level_count(column);
	const int *levels = cp_column_levels(column);
	g_autofree double *rarity = g_new0(double, level_count);
	g_autofree size_t *order = NULL;
	size_t width = 0;

	for (size_t row = 0; row < row_count; row++) {
		double *level_rarity = &rarity[levels[rows[row]]];

		*level_rarity -= *level_rarity == 0 ? 2 - (double)row / row_count : 2;
	}
	order = cp_sort_order(rarity, level_count);
	while (width + 1 < level_count && width < CP_MAX_NODE_WIDTH &&
	       rarity[order[width + 1]] < 0) {
		const double own = rarity[order[width + 1]];
		const gboolean takes_the_rest = width + 1 == CP_MAX_NODE_WIDTH;
		double *indicator = values + width++ * row_count;
		size_t count = 0;
		double share;
		double scale;

		for (size_t row = 0; row < row_count; row++) {
			const double other = rarity[levels[rows[row]]];
			const gboolean is_marked =
				(other == own) | (takes_the_rest & (other > own));

			indicator[row] = is_marked;
			count += is_marked;
		}
		share = (double)count / row_count;
		scale = is_raw ? 1 : 1 / sqrt(share * (1 - share));
		for (size_t row = 0; row < row_count; row++) {
			indicator[row] = (indicator[row] - share) * scale;
		}
	}
	return width;
}

size_t cp_encode_column(const cp_column *column, const size_t *rows, size_t row_count,
			gboolean is_raw, double *values)
{
	const double *numbers = cp_column_numbers(column);
	const gboolean is_setting = cp_column_is_setting(column);

	/* Two numeric levels are one column either way, and as a quantity their edges have a sign.
	 */
	if (is_setting && !cp_column_is_quantity(column, row_count) &&
	    (!cp_column_is_numeric(column) || cp_column_level_count(column) > 2)) {
		return encode_levels(column, rows, row_count, is_raw, values);
	}
	for (size_t row = 0; row < row_count; row++) {
		values[row] = numbers[rows[row]];
	}
	if (!is_raw) {
		cp_take_logarithms(values, row_count);
	}
	return standardize(values, row_count, is_raw) ? 1 : 0;
}
