/* SPDX-License-Identifier: MIT */
#include "base/error.h"
#include "base/units.h"
#include "sink/cutters/cutters.h"

#define MAX_SLICES 1000000

static void begin_slice(const cp_cutting *cutting, cp_input_extent *extent, int64_t time_ns)
{
	const cp_opening opening = {.extent = extent, .time_ns = time_ns, .is_slice = TRUE};

	extent->slice = cp_window_set_begin(cutting->window_set, &opening);
}

static gboolean check_slice_count(const cp_cutting *cutting, const cp_input_extent *extent,
				  int64_t time_ns)
{
	const double length_ns = (double)time_ns - (double)MAX(extent->first_ns, extent->from_ns);

	return length_ns / (double)cutting->reading->slice_ns <= MAX_SLICES ||
	       cp_fail_usage(cp_readout_failure(cutting->readout),
			     "%s lasts at least %s, which makes more than %d slices. Use a longer "
			     "--slice, or --from and --to.",
			     extent->path, cp_figure_duration(length_ns).text, MAX_SLICES);
}

static void advance_slices(const cp_cutting *cutting, cp_input_extent *extent, int64_t time_ns)
{
	const int64_t until_ns = MIN(time_ns, extent->to_ns);

	for (;;) {
		const int64_t end_ns =
			cp_time_after(extent->slice->begin_ns, cutting->reading->slice_ns);

		if (end_ns > until_ns || end_ns == INT64_MAX ||
		    !check_slice_count(cutting, extent, until_ns)) {
			return;
		}
		cp_window_set_end(cutting->window_set, extent->slice, end_ns);
		begin_slice(cutting, extent, end_ns);
	}
}

static void close_extent(const cp_cutting *cutting, cp_input_extent *extent, int64_t time_ns)
{
	cp_window *last = g_steal_pointer(&extent->slice);

	if (cutting->reading->slice_ns > 0) {
		cp_window_set_drop(cutting->window_set, last, CP_TALLY_SHORT_SLICES);
	} else {
		cp_window_set_end(cutting->window_set, last, time_ns);
	}
}

void cp_slices_advance(const cp_cutting *cutting, cp_input_extent *extent, int64_t time_ns)
{
	const int64_t begin_ns = MAX(extent->first_ns, extent->from_ns);

	if (extent->window_count == 0 && time_ns >= begin_ns && begin_ns <= extent->to_ns) {
		begin_slice(cutting, extent, begin_ns);
	}
	if (extent->slice && cutting->reading->slice_ns > 0) {
		advance_slices(cutting, extent, time_ns);
	}
	if (extent->slice && time_ns > extent->to_ns) {
		close_extent(cutting, extent, extent->to_ns);
	}
}

int64_t cp_slices_next_ns(const cp_cutting *cutting, const cp_input_extent *extent)
{
	const int64_t begin_ns = MAX(extent->first_ns, extent->from_ns);

	if (!extent->slice) {
		return extent->window_count == 0 && begin_ns <= extent->to_ns ? begin_ns
									      : INT64_MAX;
	}
	return MIN(cp_time_after(extent->to_ns, 1),
		   cutting->reading->slice_ns > 0
			   ? cp_time_after(extent->slice->begin_ns, cutting->reading->slice_ns)
			   : INT64_MAX);
}

void cp_slices_finish(const cp_cutting *cutting, cp_input_extent *extent, gboolean is_complete)
{
	if (extent->slice && is_complete) {
		close_extent(cutting, extent, extent->last_ns);
	} else if (extent->slice) {
		cp_window_set_drop(cutting->window_set, g_steal_pointer(&extent->slice),
				   CP_TALLY_UNFINISHED);
	}
}
