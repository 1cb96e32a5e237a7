/* SPDX-License-Identifier: MIT */
#include "analysis/causal/frame.h"
#include "base/error.h"
#include "base/text.h"

#define LEAST_ROWS 6
#define MAX_LEVELS 1000
/* A window takes up to a kilobyte, and some tens of nanoseconds for each level. */
#define MAX_WINDOWS 10000000
#define MAX_WINDOWS_TIMES_LEVELS 1000000000

static gboolean check_comparable(const cp_frame *frame, GError **error)
{
	const size_t window_count = cp_study_row_count(cp_frame_study(frame));
	gboolean varies = FALSE;

	if (cp_frame_option_count(frame) == 0) {
		return cp_fail_input(
			error,
			"Found %zu window%s but no options, so there is nothing to rank. Give each "
			"window a configuration such as threads=4, or name a table's columns with "
			"--option.",
			window_count, cp_plural(window_count));
	}
	for (size_t index = 0; index < cp_frame_option_count(frame); index++) {
		varies |= cp_column_level_count(cp_frame_factor(frame, index)->cells) > 1;
	}
	if (!varies) {
		return cp_fail_input(
			error,
			"Found %zu usable window%s with only one configuration, so there is nothing "
			"to compare. Vary an option between windows; `causalperf record --vary "
			"NAME=A,B` does that.",
			window_count, cp_plural(window_count));
	}
	if (cp_frame_row_count(frame) < LEAST_ROWS) {
		return cp_fail_input(
			error,
			"Found only %zu %s, too few to tell an effect from noise. Record at least %d, "
			"and about 10 for each value of each option.",
			cp_frame_row_count(frame),
			cp_frame_row_count(frame) < window_count
				? "independent runs (the slices of a run count once)"
				: "usable windows",
			LEAST_ROWS);
	}
	return TRUE;
}

static void warn_of_quantities(const cp_frame *frame, cp_warnings *warnings)
{
	for (size_t index = 0; index < cp_frame_factor_count(frame); index++) {
		const cp_factor *factor = cp_frame_factor(frame, index);

		if (factor->is_option && factor->is_continuous &&
		    !cp_study_is_range(cp_frame_study(frame), factor->column)) {
			cp_warn(warnings, "many-values",
				"%s has %zu different values, so it is taken for a quantity that can be "
				"set. If it describes the work, say so with --fixed %s.",
				factor->name, cp_column_level_count(factor->cells), factor->name);
		}
	}
}

static gboolean check_length(const cp_frame *frame, size_t level_count, GError **error)
{
	const size_t limit = MIN(MAX_WINDOWS, MAX_WINDOWS_TIMES_LEVELS / MAX(level_count, 1));

	return cp_frame_window_count(frame) <= limit ||
	       cp_fail_input(
		       error,
		       "There are %zu windows, and the limit is %zu for options and fixed "
		       "variables with %zu values in all. Give a part of the windows: far fewer "
		       "will do.",
		       cp_frame_window_count(frame), limit, level_count);
}

gboolean cp_frame_check_size(const cp_frame *frame, GError **error)
{
	const cp_factor *largest = cp_frame_factor(frame, 0);
	size_t level_count = 0;

	for (size_t index = 0; index < cp_frame_factor_count(frame); index++) {
		const cp_factor *factor = cp_frame_factor(frame, index);

		level_count += factor->level_count;
		largest = factor->level_count > largest->level_count ? factor : largest;
	}
	if (level_count <= MAX_LEVELS) {
		return check_length(frame, level_count, error);
	}
	return cp_fail_input(
		error,
		"The options and fixed variables have %zu values in all, and the limit "
		"is %d. %s alone has %zu: leave it out, or group its values.",
		level_count, MAX_LEVELS, largest->name, largest->level_count);
}

cp_frame *cp_frame_new_over(const cp_study *study, const cp_space *space, GError **error)
{
	g_autoptr(cp_frame) frame = cp_frame_over(study, space);

	return cp_frame_check_size(frame, error) ? g_steal_pointer(&frame) : NULL;
}

cp_frame *cp_frame_new(const cp_study *study, cp_warnings *warnings, GError **error)
{
	g_autoptr(cp_frame) frame = cp_frame_of(study, NULL, NULL);

	if (!check_comparable(frame, error) || !cp_frame_check_size(frame, error)) {
		return NULL;
	}
	warn_of_quantities(frame, warnings);
	if (cp_frame_row_count(frame) < cp_frame_window_count(frame)) {
		cp_warn(warnings, "slices-averaged",
			"The %zu windows are parts of %zu runs, so each run counts once, with their mean.",
			cp_frame_window_count(frame), cp_frame_row_count(frame));
	}
	return g_steal_pointer(&frame);
}
