/* SPDX-License-Identifier: MIT */
#include "analysis/causal/contrast/drift.h"

#include <math.h>

#include "analysis/causal/contrast/residuals.h"
#include "analysis/stats/samples.h"
#include "analysis/stats/summary.h"

#define NEIGHBOURS_EACH_WAY 4
#define MIN_WINDOWS 20
/* Random turns change sides at every other window. */
#define WINDOWS_PER_TURN 2.5
#define USEFUL_VARIANCE_SHARE 0.9

/* The rows that have a residual, in order of time; NULL unless the sides take turns. */
static GArray *list_turns(const cp_sides *sides, const double *log_ratios)
{
	const size_t *order = cp_sides_time_order(sides);
	g_autoptr(GArray) rows = g_array_new(FALSE, FALSE, sizeof(size_t));
	size_t turn_count = 0;

	for (size_t rank = 0; order && rank < cp_study_row_count(cp_sides_study(sides)); rank++) {
		if (isnan(log_ratios[order[rank]])) {
			continue;
		}
		turn_count +=
			rows->len > 0 &&
			cp_sides_side(sides, order[rank]) !=
				cp_sides_side(sides, g_array_index(rows, size_t, rows->len - 1));
		g_array_append_val(rows, order[rank]);
	}
	return rows->len >= MIN_WINDOWS && turn_count * WINDOWS_PER_TURN >= rows->len
		       ? g_steal_pointer(&rows)
		       : NULL;
}

gboolean cp_sides_take_turns(const cp_sides *sides, const double *values)
{
	g_autoptr(GArray) rows = list_turns(sides, values);

	return rows != NULL;
}

/* The residuals in order of time, each less the median of its side: the change is not drift. */
static double *centre(const cp_sides *sides, const GArray *rows, const double *log_ratios)
{
	g_autofree double *of_side = g_new(double, rows->len);
	double *centred = g_new(double, rows->len);
	double medians[CP_SIDE_COUNT];

	for (cp_side side = 0; side < CP_SIDE_COUNT; side++) {
		size_t count = 0;

		for (size_t index = 0; index < rows->len; index++) {
			const size_t row = g_array_index(rows, size_t, index);

			if (cp_sides_side(sides, row) == side) {
				of_side[count++] = log_ratios[row];
			}
		}
		medians[side] = cp_quantile(of_side, count, 0.5);
	}
	for (size_t index = 0; index < rows->len; index++) {
		const size_t row = g_array_index(rows, size_t, index);

		centred[index] = log_ratios[row] - medians[cp_sides_side(sides, row)];
	}
	return centred;
}

static double level_around(const double *centred, size_t count, size_t at)
{
	double neighbours[2 * NEIGHBOURS_EACH_WAY];
	size_t found = 0;

	for (size_t index = at - MIN(at, NEIGHBOURS_EACH_WAY);
	     index <= MIN(at + NEIGHBOURS_EACH_WAY, count - 1); index++) {
		if (index != at) {
			neighbours[found++] = centred[index];
		}
	}
	return cp_trim(neighbours, found).mean;
}

static void divide_by_levels(const cp_sides *sides, const GArray *rows, const double *log_ratios,
			     double *values)
{
	g_autofree double *centred = centre(sides, rows, log_ratios);
	g_autofree double *steadied = g_new(double, rows->len);

	for (size_t index = 0; index < rows->len; index++) {
		steadied[index] = centred[index] - level_around(centred, rows->len, index);
	}
	if (cp_trim(steadied, rows->len).variance >
	    USEFUL_VARIANCE_SHARE * cp_trim(centred, rows->len).variance) {
		return;
	}
	for (size_t index = 0; index < rows->len; index++) {
		values[g_array_index(rows, size_t, index)] *= exp(steadied[index] - centred[index]);
	}
}

void cp_remove_shared_drift(const cp_adjustment *adjustment, double *values)
{
	const cp_sides *sides = adjustment->sides;
	g_auto(cp_residuals) residuals = {0};
	g_autoptr(GArray) rows = NULL;

	for (size_t row = 0; row < cp_study_row_count(cp_sides_study(sides)); row++) {
		if (values[row] <= 0) {
			return;
		}
	}
	residuals =
		cp_residuals_fit(&(cp_side_model){adjustment, CP_FORM_POWER, TRUE, NULL}, values);
	rows = list_turns(sides, residuals.log_ratios);
	if (rows) {
		divide_by_levels(sides, rows, residuals.log_ratios, values);
	}
}
