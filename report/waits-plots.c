/* SPDX-License-Identifier: MIT */
#include "report/waits.h"

#include <inttypes.h>

#include "base/text.h"
#include "report/each.h"
#include "report/html/lanes.h"
#include "report/html/plot.h"

/* Each column of the plot over time is the mean of as many windows as it takes. */
#define MAX_COLUMNS 150
#define FOLDED_TIMELINES 5

static void write_legend(cp_html *html)
{
	cp_html_legend(html, (const char *const[]){"running", "running", "preempted",
						   "waiting for a CPU", "timer", "for a timer",
						   "disk", "for the disk", "network",
						   "for the network", "unknown", "unknown", NULL});
}

static void draw_timeline(cp_document *document, const cp_critical_path *path, const char *title)
{
	g_autofree char *config = cp_config_to_text(path->config);

	cp_document_heading(document, CP_HEADING_MINOR, "%s: window %" PRIu64 ", %s", title,
			    path->window, cp_figure_duration((double)path->duration_ns).text);
	cp_document_note(document, "{%s}", config);
	if (path->lost_events > 0) {
		cp_document_append(document, " The tracer lost %" PRIu64 " event%s here.",
				   path->lost_events, cp_plural(path->lost_events));
	}
	cp_draw_lanes(cp_document_plot(document), path);
}

void cp_draw_critical_paths(cp_document *document, const cp_paths *paths)
{
	const size_t count = cp_paths_count(paths);
	g_autofree size_t *order =
		CP_ORDER_BY(index, count, -(double)cp_paths_get(paths, index)->duration_ns);

	cp_document_section(document, "The critical path",
			    "At each moment, the one thread that the window was waiting for, and "
			    "what that thread was doing.");
	write_legend(cp_document_plot(document));
	draw_timeline(document, cp_paths_get(paths, order[0]),
		      count > 1 ? "The slowest" : "The only one");
	if (count > 1) {
		draw_timeline(document, cp_paths_get(paths, order[count / 2]),
			      count > 2 ? "The median" : "The other");
	}
	if (count > 2) {
		cp_document_begin_fold(document, "More windows");
		for (size_t rank = 1; rank < MIN(count / 2, FOLDED_TIMELINES); rank++) {
			draw_timeline(document, cp_paths_get(paths, order[rank]),
				      "The next slowest");
		}
		draw_timeline(document, cp_paths_get(paths, order[count - 1]), "The fastest");
		cp_document_end_fold(document);
	}
}

/* The mean time of some windows in each state, each added to those before it. */
static void stack_states(const cp_paths *paths, size_t first, size_t end,
			 double tops[CP_STATE_COUNT])
{
	double sum = 0;

	for (cp_state state = 0; state < CP_STATE_COUNT; state++) {
		for (size_t index = first; index < end; index++) {
			sum += (double)cp_paths_get(paths, index)->state_ns[state];
		}
		tops[state] = sum / (double)(end - first);
	}
}

void cp_draw_window_states(cp_document *document, const cp_paths *paths)
{
	const size_t count = cp_paths_count(paths);
	const size_t stride = (count + MAX_COLUMNS - 1) / MAX_COLUMNS;
	double tops[MAX_COLUMNS][CP_STATE_COUNT];
	cp_plot plot = {.x = cp_axis_empty(CP_UNIT_NUMBER),
			.y = cp_axis_empty(CP_UNIT_DURATION),
			.x_title = "windows, in the order they ended",
			.y_title = "duration"};

	cp_axis_cover_interval(&plot.x, (cp_interval){NAN, 0.5, (double)count + 0.5});
	cp_axis_cover(&plot.y, 0);
	for (size_t first = 0; first < count; first += stride) {
		stack_states(paths, first, MIN(first + stride, count), tops[first / stride]);
		cp_axis_cover(&plot.y, tops[first / stride][CP_STATE_COUNT - 1]);
	}
	plot.x.counts = TRUE;
	cp_axis_choose_ticks(&plot.x, 0);
	cp_axis_choose_ticks(&plot.y, 0.03);
	cp_document_section(document, "Every window", "Each column is %s.",
			    stride > 1 ? "the mean of a few windows in a row" : "a window");
	plot.html = cp_document_plot(document);
	write_legend(plot.html);
	cp_plot_begin(&plot);
	for (size_t first = 0; first < count; first += stride) {
		const double width = (double)(MIN(first + stride, count) - first);
		const double left = (double)first + 0.5;
		double bottom = 0;

		for (cp_state state = 0; state < CP_STATE_COUNT; state++) {
			const double top = tops[first / stride][state];

			if (top > bottom) {
				cp_plot_box(&plot, cp_state_name(state),
					    (cp_plot_point){left, bottom},
					    (cp_plot_point){left + width, top});
			}
			bottom = top;
		}
	}
	cp_plot_end(&plot);
}
