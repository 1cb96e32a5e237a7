/* SPDX-License-Identifier: MIT */
#include "table/spread.h"

#include <math.h>

#include "table/failures.h"

/* Halvings that find a step to the precision of a double. */
#define BISECTIONS 60
/* With this step between logarithms, the largest stand-in is all but the whole sum. */
#define MAX_STEP 16

/* Fills `values` with a geometric series whose mean is 1, and returns their deviation. */
static double fill_series(double *values, size_t count, double step)
{
	double sum = 0;
	double squares = 0;

	for (size_t index = 0; index < count; index++) {
		values[index] = exp(step * (double)index);
		sum += values[index];
	}
	for (size_t index = 0; index < count; index++) {
		values[index] *= (double)count / sum;
		squares += pow(values[index] - 1, 2);
	}
	return sqrt(squares / (double)(count - 1));
}

/* Times are positive however noisy they are, which evenly spaced values would not be. */
static void append_stand_ins(GArray *values, double mean, double deviation, size_t count)
{
	double series[CP_MAX_STAND_INS];
	double low = 0;
	double high = MAX_STEP;

	for (int round = 0; round < BISECTIONS; round++) {
		const double step = (low + high) / 2;

		*(fill_series(series, count, step) < deviation / mean ? &low : &high) = step;
	}
	for (size_t index = 0; index < count; index++) {
		/* Low and high take turns, so that their order shows no trend. */
		const double value = mean * series[index % 2 ? count - 1 - index / 2 : index / 2];

		g_array_append_val(values, value);
	}
}

static gboolean is_own_objective(const cp_column *goals, size_t row, const cp_column *objective)
{
	return goals && cp_column_get_type(goals) == CP_COLUMN_TEXT &&
	       g_strcmp0(cp_column_text(goals, row), cp_column_name(objective)) == 0;
}

cp_table *cp_table_spread_out(const cp_table *table, const cp_column *objective)
{
	const cp_column *deviations = cp_table_bookkeeping(table, CP_DEVIATION_HEADER);
	const cp_column *counts = cp_table_bookkeeping(table, CP_SUMMED_RUNS_HEADER);
	const cp_column *lower = cp_table_bookkeeping(table, "minimize");
	const cp_column *higher = cp_table_bookkeeping(table, "maximize");
	g_autoptr(GArray) rows = g_array_new(FALSE, FALSE, sizeof(size_t));
	g_autoptr(GArray) values = g_array_new(FALSE, FALSE, sizeof(double));
	g_autofree gboolean *has_failed = NULL;
	cp_table *copy;
	cp_column *means;

	has_failed = deviations && counts ? cp_table_find_failed(table, NULL, NULL) : NULL;
	for (size_t row = 0; has_failed && row < cp_table_row_count(table); row++) {
		const double mean = cp_column_numbers(objective)[row];
		const double deviation = cp_column_numbers(deviations)[row];
		const double count = cp_column_numbers(counts)[row];

		if (!has_failed[row] && mean > 0 && deviation > 0 && count >= 2 &&
		    (is_own_objective(lower, row, objective) ||
		     is_own_objective(higher, row, objective))) {
			append_stand_ins(values, mean, deviation,
					 (size_t)fmin(count, CP_MAX_STAND_INS));
		} else {
			g_array_append_vals(values, &(double){NAN}, 1);
		}
		while (rows->len < values->len) {
			g_array_append_val(rows, row);
		}
	}
	if (rows->len <= cp_table_row_count(table)) {
		return NULL;
	}
	copy = cp_table_select_rows(table, (const size_t *)rows->data, rows->len);
	means = cp_table_lookup(copy, cp_column_header(objective));
	for (size_t row = 0; row < values->len; row++) {
		if (!isnan(g_array_index(values, double, row))) {
			cp_column_set_number(means, row, g_array_index(values, double, row));
		}
	}
	/* A table that is made of a study's rows must not be spread out again. */
	cp_table_remove_column(copy, cp_table_lookup(copy, CP_SUMMED_RUNS_HEADER));
	return copy;
}

void cp_table_count_parts(cp_table *table)
{
	const cp_column *parts = cp_table_bookkeeping(table, CP_SUMMED_PARTS_HEADER);
	cp_column *runs =
		parts ? cp_table_ensure_column(table, CP_SUMMED_RUNS_HEADER, CP_COLUMN_TEXT) : NULL;

	for (size_t row = 0; parts && row < cp_table_row_count(table); row++) {
		if (!cp_column_is_missing(parts, row)) {
			cp_column_copy_cell(runs, row, parts, row);
		}
	}
}
