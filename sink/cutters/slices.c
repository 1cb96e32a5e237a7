/* SPDX-License-Identifier: MIT */
#include "base/error.h"
#include "base/units.h"
#include "sink/cutters/cutters.h"

#define MAX_SLICES 1000000

static void begin_slice(const cp_cutting *cutting, cp_span *span, int64_t time_ns)
{
	const cp_opening opening = {.span = span, .time_ns = time_ns, .is_slice = TRUE};

	span->slice = cp_roster_begin(cutting->roster, &opening);
}

static gboolean check_slice_count(const cp_cutting *cutting, const cp_span *span, int64_t time_ns)
{
	const double length_ns = (double)time_ns - (double)MAX(span->first_ns, span->from_ns);

	return length_ns / (double)cutting->reading->slice_ns <= MAX_SLICES ||
	       cp_fail_usage(cp_harvest_failure(cutting->harvest),
			     "%s lasts at least %s, which makes more than %d slices. Use a longer "
			     "--slice, or --from and --to.",
			     span->path, cp_figure_duration(length_ns).text, MAX_SLICES);
}

static void advance_slices(const cp_cutting *cutting, cp_span *span, int64_t time_ns)
{
	const int64_t until_ns = MIN(time_ns, span->to_ns);

	for (;;) {
		const int64_t end_ns =
			cp_time_after(span->slice->begin_ns, cutting->reading->slice_ns);

		if (end_ns > until_ns || end_ns == INT64_MAX ||
		    !check_slice_count(cutting, span, until_ns)) {
			return;
		}
		cp_roster_end(cutting->roster, span->slice, end_ns);
		begin_slice(cutting, span, end_ns);
	}
}

static void close_span(const cp_cutting *cutting, cp_span *span, int64_t time_ns)
{
	cp_window *last = g_steal_pointer(&span->slice);

	if (cutting->reading->slice_ns > 0) {
		cp_roster_drop(cutting->roster, last, CP_TALLY_SHORT_SLICES);
	} else {
		cp_roster_end(cutting->roster, last, time_ns);
	}
}

void cp_slices_advance(const cp_cutting *cutting, cp_span *span, int64_t time_ns)
{
	const int64_t begin_ns = MAX(span->first_ns, span->from_ns);

	if (span->window_count == 0 && time_ns >= begin_ns && begin_ns <= span->to_ns) {
		begin_slice(cutting, span, begin_ns);
	}
	if (span->slice && cutting->reading->slice_ns > 0) {
		advance_slices(cutting, span, time_ns);
	}
	if (span->slice && time_ns > span->to_ns) {
		close_span(cutting, span, span->to_ns);
	}
}

void cp_slices_finish(const cp_cutting *cutting, cp_span *span, gboolean is_complete)
{
	if (span->slice && is_complete) {
		close_span(cutting, span, span->last_ns);
	} else if (span->slice) {
		cp_roster_drop(cutting->roster, g_steal_pointer(&span->slice), CP_TALLY_UNFINISHED);
	}
}
