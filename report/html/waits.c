/* SPDX-License-Identifier: MIT */
#define CP_TYPED_UNITS
#include <math.h>

#include "base/text.h"
#include "report/html/forest.h"
#include "report/html/lanes.h"
#include "report/html/pages.h"
#include "report/html/plot.h"

#define SHOWN_BLOCKERS 8
/* Each column of the plot over time is the mean of as many windows as it takes. */
#define MAX_COLUMNS 150
#define FOLDED_TIMELINES 5

static cp_figure duration_at(const json_t *object, const char *key)
{
	return cp_figure_duration(cp_number_at(object, key));
}

static void write_answer(cp_html *html, const json_t *document)
{
	const json_t *first = cp_item_at(document, "blockers", 0);
	const size_t count = cp_count_at(document, "windows");

	if (first) {
		cp_html_answer(html, cp_text_at(first, "state"),
			       "For <b>%.0f%%</b> of the time, %s.",
			       100 * cp_number_at(first, "share"), cp_text_at(first, "text"));
	} else {
		cp_html_answer(html, "", "Nothing made the thread wait.");
	}
	cp_html_note(html, "The critical path is %s in %zu window%s.",
		     duration_at(document, "total_ns").text, count, cp_plural(count));
}

static void write_legend(cp_html *html)
{
	cp_html_legend(html, (const char *const[]){"running", "running", "preempted",
						   "waiting for a CPU", "timer", "for a timer",
						   "disk", "for the disk", "network",
						   "for the network", "unknown", "unknown", NULL});
}

static void draw_blockers(cp_html *html, const json_t *document)
{
	g_autoptr(cp_forest) forest = cp_forest_new(CP_FOREST_BARS, CP_UNIT_SHARE);

	CP_EACH_ITEM (blocker, document, "blockers") {
		const size_t windows = cp_integer_at(blocker, "windows");
		g_autofree char *note =
			g_strdup_printf("%s in %zu window%s", duration_at(blocker, "ns").text,
					windows, cp_plural(windows));

		cp_forest_add(forest, &(cp_forest_row){
					      .label = cp_text_at(blocker, "text"),
					      .note = note,
					      .tone = cp_text_at(blocker, "state"),
					      .span = cp_interval_exact(
						      100 * cp_number_at(blocker, "share")),
				      });
	}
	cp_html_section(html, "Where the time goes",
			"The share of all the windows' critical paths.");
	cp_forest_draw(forest, html, SHOWN_BLOCKERS);
}

static void write_locks(cp_html *html, const json_t *document)
{
	if (cp_count_at(document, "locks") == 0) {
		return;
	}
	cp_html_section(html, "Futexes", "The locks and conditions that the path waited on.");
	cp_html_begin_table(
		html, (const char *const[]){">share", ">time", ">futex", ">pid", "mostly", NULL});
	CP_EACH_ITEM (lock, document, "locks") {
		cp_html_cell(html, "%.1f%%", 100 * cp_number_at(lock, "share"));
		cp_html_cell(html, "%s", duration_at(lock, "ns").text);
		cp_html_cell(html, "<code>%s</code>", cp_text_at(lock, "futex"));
		cp_html_cell(html, "%" JSON_INTEGER_FORMAT, cp_integer_at(lock, "pid"));
		cp_html_cell(html, "%s waiting for %s", cp_text_at(lock, "waiter"),
			     cp_text_at(lock, "holder"));
	}
	cp_html_end_table(html);
}

static void draw_timeline(cp_html *html, const json_t *window, const char *title)
{
	const size_t lost = cp_integer_at(window, "lost_events");
	g_autofree char *config = cp_config_at(window, "config");

	cp_html_add(html, "<h3>%s: window %" JSON_INTEGER_FORMAT ", %s</h3>\n", title,
		    cp_integer_at(window, "window"), duration_at(window, "duration_ns").text);
	cp_html_add(html, "<p class='note'><code>%s</code>", config);
	if (lost > 0) {
		cp_html_add(html, " The tracer lost %zu event%s here.", lost, cp_plural(lost));
	}
	cp_html_add(html, "</p>\n");
	cp_draw_lanes(html, window);
}

static void draw_timelines(cp_html *html, const json_t *document)
{
	const size_t count = cp_count_at(document, "windows");
	g_autofree size_t *order = cp_order_by_size(document, "windows", "duration_ns");

	cp_html_section(
		html, "The critical path",
		"At each moment, the one thread that the window was waiting for, and what that "
		"thread was doing.");
	write_legend(html);
	draw_timeline(html, cp_item_at(document, "windows", order[0]),
		      count > 1 ? "The slowest" : "The only one");
	if (count > 1) {
		draw_timeline(html, cp_item_at(document, "windows", order[count / 2]),
			      count > 2 ? "The median" : "The other");
	}
	if (count > 2) {
		cp_html_begin_fold(html, "More windows");
		for (size_t rank = 1; rank < MIN(count / 2, FOLDED_TIMELINES); rank++) {
			draw_timeline(html, cp_item_at(document, "windows", order[rank]),
				      "The next slowest");
		}
		draw_timeline(html, cp_item_at(document, "windows", order[count - 1]),
			      "The fastest");
		cp_html_end_fold(html);
	}
}

/* The mean time of some windows in each state, each added to those before it. */
static void stack_states(const json_t *document, size_t first, size_t end,
			 double tops[CP_STATE_COUNT])
{
	double sum = 0;

	for (cp_state state = 0; state < CP_STATE_COUNT; state++) {
		for (size_t index = first; index < end; index++) {
			const json_t *window = cp_item_at(document, "windows", index);

			sum += cp_number_at(cp_object_at(window, "states"), cp_state_name(state));
		}
		tops[state] = sum / (double)(end - first);
	}
}

static void draw_all_windows(cp_html *html, const json_t *document)
{
	const size_t count = cp_count_at(document, "windows");
	const size_t stride = (count + MAX_COLUMNS - 1) / MAX_COLUMNS;
	double tops[MAX_COLUMNS][CP_STATE_COUNT];
	cp_plot plot = {html,
			cp_axis_empty(CP_UNIT_NUMBER),
			cp_axis_empty(CP_UNIT_DURATION),
			"windows, in the order they ended",
			"duration",
			NULL};

	cp_axis_cover_interval(&plot.x, (cp_interval){NAN, 0.5, (double)count + 0.5});
	cp_axis_cover(&plot.y, 0);
	for (size_t first = 0; first < count; first += stride) {
		stack_states(document, first, MIN(first + stride, count), tops[first / stride]);
		cp_axis_cover(&plot.y, tops[first / stride][CP_STATE_COUNT - 1]);
	}
	plot.x.counts = TRUE;
	cp_axis_choose_ticks(&plot.x, 0);
	cp_axis_choose_ticks(&plot.y, 0.03);
	cp_html_section(html, "Every window", "Each column is %s.",
			stride > 1 ? "the mean of a few windows in a row" : "a window");
	write_legend(html);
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

static void draw_pictures(cp_html *html, const json_t *document)
{
	if (cp_count_at(document, "windows") == 0) {
		return;
	}
	draw_timelines(html, document);
	draw_blockers(html, document);
	if (cp_count_at(document, "windows") > 1) {
		draw_all_windows(html, document);
	}
	write_locks(html, document);
}

const cp_html_page cp_waits_page = {"causalperf.waits", "who made it wait", write_answer,
				    draw_pictures};
