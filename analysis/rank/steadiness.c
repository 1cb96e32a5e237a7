/* SPDX-License-Identifier: MIT */
#include <math.h>

#include "analysis/rank/inquiry.h"
#include "analysis/stats/summary.h"
#include "base/text.h"

/* Residuals this many standard errors from independence are no accident. */
#define AUTOCORRELATION_SCORE 3.5
#define LEAST_REPEATS 2

/* For each window in the table's order. What the repeats of a configuration share is no drift. */
static double *residuals_in_table_order(const cp_inquiry *inquiry, size_t count)
{
	const double *means = cp_response_held_out_means(cp_outcome_response(inquiry->outcome));
	const double *target = cp_outcome_target(inquiry->outcome);
	const size_t *configurations = cp_frame_configurations(inquiry->frame);
	g_autofree double *sums = g_new0(double, count);
	g_autofree size_t *repeats = g_new0(size_t, count);
	double *residuals = g_new(double, count);

	for (size_t row = 0; row < count; row++) {
		sums[configurations[row]] += target[row];
		repeats[configurations[row]]++;
	}
	for (size_t window = 0; window < count; window++) {
		const size_t row = cp_frame_row_of_window(inquiry->frame, window);
		const size_t same = configurations[row];

		residuals[window] = target[row] - (repeats[same] >= LEAST_REPEATS
							   ? sums[same] / (double)repeats[same]
							   : means[row]);
	}
	return residuals;
}

/* Whether the objective only rises or only falls, over the table or among repeats in a row. */
static gboolean is_sorted_by_objective(const cp_inquiry *inquiry, size_t count)
{
	const double *values = cp_column_numbers(inquiry->objective->column);
	const size_t *configurations = cp_frame_configurations(inquiry->frame);
	/* The steps down and up: of all rows, then of repeats. */
	size_t steps[2][2] = {{0}};

	for (size_t window = 1; window < count; window++) {
		const gboolean is_repeat =
			configurations[cp_frame_row_of_window(inquiry->frame, window - 1)] ==
			configurations[cp_frame_row_of_window(inquiry->frame, window)];

		if (values[window] != values[window - 1]) {
			steps[0][values[window] > values[window - 1]]++;
			steps[1][values[window] > values[window - 1]] += is_repeat;
		}
	}
	return MIN(steps[0][0], steps[0][1]) == 0 ||
	       (MIN(steps[1][0], steps[1][1]) == 0 && MAX(steps[1][0], steps[1][1]) > count / 3);
}

/* The order of a table's rows never changes an estimate, but it can show that time was left out. */
static gboolean rows_seem_to_drift(const cp_inquiry *inquiry)
{
	const size_t count = cp_frame_row_count(inquiry->frame);
	g_autofree double *residuals = NULL;

	if (count < cp_study_row_count(cp_frame_study(inquiry->frame)) ||
	    is_sorted_by_objective(inquiry, count)) {
		return FALSE;
	}
	residuals = residuals_in_table_order(inquiry, count);
	return cp_spearman(residuals, residuals + 1, count - 1) * sqrt(count) >
	       AUTOCORRELATION_SCORE;
}

static void warn_of_blocks(const cp_inquiry *inquiry)
{
	g_autoptr(GPtrArray) blocked = g_ptr_array_new();
	g_autofree char *names = NULL;

	for (size_t option = 0; option < cp_frame_option_count(inquiry->frame); option++) {
		if (cp_support_is_blocked(inquiry->support, option, 0)) {
			g_ptr_array_add(blocked,
					(char *)cp_frame_factor(inquiry->frame, option)->name);
		}
	}
	g_ptr_array_add(blocked, NULL);
	names = cp_join_some((const char *const *)blocked->pdata, 5);
	if (*names) {
		cp_warn(inquiry->warnings, "blocked",
			"The values of %s ran in blocks. No drift shows, but anything else that changed "
			"between two blocks would pass for an effect. Run them in random order.",
			names);
	}
}

void cp_check_steadiness(cp_inquiry *inquiry)
{
	const cp_objective_ranking *objective = inquiry->objective;

	inquiry->is_unsteady = objective->has_drift;
	if (objective->has_drift) {
		cp_warn(inquiry->warnings, "drift",
			"%s drifted during the recording, whatever the options were. The drift was "
			"taken out, and the intervals allow for it.",
			objective->name);
	} else if (cp_frame_clock(inquiry->frame)) {
		warn_of_blocks(inquiry);
	} else if (rows_seem_to_drift(inquiry)) {
		inquiry->is_unsteady = TRUE;
		cp_warn(inquiry->warnings, "order-unknown",
			"%s seems to drift down the rows of the table. Number the rows in the order "
			"that they ran, in a column named window, and the drift will be taken out.",
			objective->name);
	}
}
