/* SPDX-License-Identifier: MIT */
#include "sink/cutters/cutters.h"

/* A window is called cut if the trace's events leave more than this share of it uncovered. */
#define UNCOVERED_SHARE 0.5

typedef struct {
	int64_t time_ns;
	gboolean is_begin;
	size_t range;
} boundary;

struct cp_range_cutter {
	const cp_cutting *cutting;
	cp_input_extent *extent;
	GArray *boundaries;
	size_t next;
	/* By range: its window while that is open. */
	cp_window **windows;
};

/* At one time, ends come first. */
static int compare_boundaries(const void *left_boundary, const void *right_boundary)
{
	const boundary *left = left_boundary;
	const boundary *right = right_boundary;

	if (left->time_ns != right->time_ns) {
		return left->time_ns < right->time_ns ? -1 : 1;
	}
	return left->is_begin - right->is_begin;
}

cp_range_cutter *cp_range_cutter_new(const cp_cutting *cutting, cp_input_extent *extent)
{
	const GArray *ranges = cutting->reading->ranges;
	cp_range_cutter *cutter = g_new0(cp_range_cutter, 1);

	cutter->cutting = cutting;
	cutter->extent = extent;
	cutter->boundaries = g_array_new(FALSE, FALSE, sizeof(boundary));
	cutter->windows = g_new0(cp_window *, ranges->len);
	for (size_t index = 0; index < ranges->len; index++) {
		const cp_time_range *range = &g_array_index(ranges, cp_time_range, index);
		const boundary both[] = {
			{cp_moment_resolve(range->begin, extent->first_ns), TRUE, index},
			{cp_moment_resolve(range->end, extent->first_ns), FALSE, index},
		};

		if (both[1].time_ns > MAX(extent->first_ns, both[0].time_ns)) {
			g_array_append_vals(cutter->boundaries, both, G_N_ELEMENTS(both));
		}
	}
	g_array_sort(cutter->boundaries, compare_boundaries);
	return cutter;
}

int64_t cp_range_cutter_next_ns(const cp_range_cutter *cutter)
{
	if (cutter->next == cutter->boundaries->len) {
		return INT64_MAX;
	}
	return g_array_index(cutter->boundaries, boundary, cutter->next).time_ns;
}

static void end_range(cp_range_cutter *cutter, const boundary *end, int64_t covered_until_ns)
{
	cp_window *window = g_steal_pointer(&cutter->windows[end->range]);
	const double covered_ns =
		(double)covered_until_ns - (double)MAX(window->begin_ns, cutter->extent->first_ns);

	if (covered_ns <
	    (1 - UNCOVERED_SHARE) * ((double)end->time_ns - (double)window->begin_ns)) {
		cutter->cutting->readout->tallies[CP_TALLY_RANGES_CUT]++;
	}
	cp_window_set_end(cutter->cutting->window_set, window, end->time_ns);
}

void cp_range_cutter_step(cp_range_cutter *cutter)
{
	const cp_cutting *cutting = cutter->cutting;
	const boundary *next = &g_array_index(cutter->boundaries, boundary, cutter->next++);
	const uint64_t id = next->range + 1;
	const cp_opening opening = {
		.extent = cutter->extent,
		.time_ns = next->time_ns,
		.id = &id,
		.description = g_array_index(cutting->reading->ranges, cp_time_range, next->range)
				       .description,
	};

	if (next->is_begin) {
		cutting->readout->tallies[CP_TALLY_RANGES_MET]++;
		cutter->windows[next->range] = cp_window_set_begin(cutting->window_set, &opening);
	} else {
		end_range(cutter, next, next->time_ns);
	}
}

void cp_range_cutter_free(cp_range_cutter *cutter, gboolean is_complete)
{
	for (; cutter->next < cutter->boundaries->len; cutter->next++) {
		const boundary *end = &g_array_index(cutter->boundaries, boundary, cutter->next);
		cp_window *window = cutter->windows[end->range];

		if (window && is_complete) {
			end_range(cutter, end, cutter->extent->last_ns);
		} else if (window) {
			cp_window_set_drop(cutter->cutting->window_set, window,
					   CP_TALLY_UNFINISHED);
		}
	}
	g_array_unref(cutter->boundaries);
	g_free(cutter->windows);
	g_free(cutter);
}
