/* SPDX-License-Identifier: MIT */
#include "report/html/lanes.h"

#include <inttypes.h>
#include <math.h>

#include "report/each.h"
#include "report/html/forest.h"

/* The last lane holds all the threads that have none of their own. */
#define MAX_LANES 12
/* A path may have a million segments, so it is drawn in slices about a pixel wide. */
#define SLICE_COUNT 720
/* A slice is as tall as its share of the time, in these steps. */
#define HEIGHT_STEPS 4

typedef struct {
	const char *thread;
	int64_t tid;
	double total_ns;
	/* How much of each slice the lane spends in each state, from 0 to 1. */
	double shares[SLICE_COUNT][CP_STATE_COUNT];
} lane;

typedef struct {
	cp_state state;
	int height;
} slice_style;

typedef struct {
	const cp_segment *first_segment;
	double total_ns;
	size_t lane;
} thread_total;

/* Each thread's total, in the order they appear. `by_segment` gets that of each segment. */
static GPtrArray *sum_by_thread(const GArray *segments, thread_total **by_segment)
{
	g_autoptr(GHashTable) by_key = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
	GPtrArray *totals = g_ptr_array_new_with_free_func(g_free);

	for (size_t index = 0; index < segments->len; index++) {
		const cp_segment *segment = &g_array_index(segments, cp_segment, index);
		g_autofree char *key = g_strdup_printf("%" PRId64 " %s", segment->tid,
						       segment->thread ? segment->thread : "");
		thread_total *found = g_hash_table_lookup(by_key, key);

		if (!found) {
			found = g_new0(thread_total, 1);
			found->first_segment = segment;
			g_hash_table_insert(by_key, g_steal_pointer(&key), found);
			g_ptr_array_add(totals, found);
		}
		found->total_ns += (double)segment->ns;
		by_segment[index] = found;
	}
	return totals;
}

/* The window's own thread comes first, then those that hold the most time. */
static void assign_lanes(const cp_critical_path *path, const GPtrArray *totals, lane *lanes)
{
	thread_total **all = (thread_total **)totals->pdata;
	g_autofree size_t *order = CP_ORDER_BY(
		index, totals->len,
		all[index]->first_segment->tid == path->tid ? -INFINITY : -all[index]->total_ns);

	for (size_t rank = 0; rank < totals->len; rank++) {
		thread_total *thread = totals->pdata[order[rank]];
		lane *target = &lanes[MIN(rank, MAX_LANES - 1)];

		thread->lane = target - lanes;
		target->thread = rank < MAX_LANES ? thread->first_segment->thread : "others";
		target->tid = rank < MAX_LANES ? thread->first_segment->tid : 0;
		target->total_ns += thread->total_ns;
	}
}

/* `begin` and `end` are in slices. */
static void fill(lane *target, cp_state state, double begin, double end)
{
	for (size_t slice = (size_t)begin; slice < SLICE_COUNT && (double)slice < end; slice++) {
		target->shares[slice][state] +=
			fmin(end, (double)slice + 1) - fmax(begin, (double)slice);
	}
}

static slice_style style_of(const lane *source, size_t slice)
{
	const double *shares = source->shares[slice];
	slice_style found = {0};
	double total = 0;

	for (cp_state state = 0; state < CP_STATE_COUNT; state++) {
		total += shares[state];
		found.state = shares[state] > shares[found.state] ? state : found.state;
	}
	found.height = MIN((int)ceil(total * HEIGHT_STEPS), HEIGHT_STEPS);
	return found;
}

static void draw_lane(cp_html *html, const cp_axis *axis, const lane *source)
{
	cp_html_add(html, "<div class='row'><div class='label'><code>%s</code>",
		    source->thread ? source->thread : "");
	if (source->tid > 0) {
		cp_html_add(html, "<small>tid %" PRId64 "</small>", source->tid);
	}
	cp_html_add(html, "</div>");
	cp_forest_begin_strip(html, axis);
	for (size_t first = 0, end = 1; first < SLICE_COUNT; first = end++) {
		const slice_style run = style_of(source, first);
		const int percent = 76 * run.height / HEIGHT_STEPS;

		while (end < SLICE_COUNT && style_of(source, end).state == run.state &&
		       style_of(source, end).height == run.height) {
			end++;
		}
		if (percent > 0) {
			cp_html_add(
				html,
				"<rect class='%s' x='%.2f%%' width='%.2f%%' y='%d%%' height='%d%%'/>",
				cp_state_name(run.state), 100.0 * (double)first / SLICE_COUNT,
				100.0 * (double)(end - first) / SLICE_COUNT, 88 - percent, percent);
		}
	}
	cp_html_add(html, "</svg></div><div class='figure'><small>%s</small></div></div>\n",
		    cp_figure_duration(source->total_ns).text);
}

void cp_draw_lanes(cp_html *html, const cp_critical_path *path)
{
	const double duration_ns = fmax((double)path->duration_ns, 1);
	g_autofree thread_total **by_segment = g_new(thread_total *, path->segments->len);
	g_autoptr(GPtrArray) totals = sum_by_thread(path->segments, by_segment);
	g_autofree lane *lanes = g_new0(lane, MAX_LANES);
	cp_axis axis = {.unit = CP_UNIT_DURATION, .high = duration_ns};
	double begin = 0;

	assign_lanes(path, totals, lanes);
	for (size_t index = 0; index < path->segments->len; index++) {
		const cp_segment *segment = &g_array_index(path->segments, cp_segment, index);
		const double end = begin + SLICE_COUNT * (double)segment->ns / duration_ns;

		fill(&lanes[by_segment[index]->lane], segment->state, begin, end);
		begin = end;
	}
	cp_axis_choose_ticks(&axis, 0);
	cp_forest_begin(html, &axis, "lanes");
	for (size_t index = 0; index < MIN(totals->len, MAX_LANES); index++) {
		draw_lane(html, &axis, &lanes[index]);
	}
	cp_html_add(html, "</div>\n");
}
