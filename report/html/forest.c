/* SPDX-License-Identifier: MIT */
#include "report/html/forest.h"

#include <math.h>

/* Minor rows may stretch the scale by this many times the others' range, at each end. */
#define MAX_STRETCH 2
#define MAX_FOLDED_ROWS 400
#define MARGIN 0.04
/* In percent of the scale: a bar that is not zero stays visible. */
#define THINNEST_BAR 0.3

struct cp_forest {
	cp_forest_style style;
	cp_unit unit;
	GArray *rows;
	double goal;
	GStringChunk *texts;
};

cp_forest *cp_forest_new(cp_forest_style style, cp_unit unit)
{
	cp_forest *forest = g_new(cp_forest, 1);

	*forest = (cp_forest){style, unit, g_array_new(FALSE, FALSE, sizeof(cp_forest_row)), NAN,
			      g_string_chunk_new(0)};
	return forest;
}

void cp_forest_free(cp_forest *forest)
{
	if (forest) {
		g_array_unref(forest->rows);
		g_string_chunk_free(forest->texts);
		g_free(forest);
	}
}

void cp_forest_add(cp_forest *forest, const cp_forest_row *row)
{
	const cp_forest_row kept = {
		.label = g_string_chunk_insert(forest->texts, row->label),
		.note = g_string_chunk_insert(forest->texts, row->note ? row->note : ""),
		.tone = g_string_chunk_insert(forest->texts, row->tone ? row->tone : "accent"),
		.span = row->span,
		.reference = row->has_reference ? row->reference : cp_interval_exact(NAN),
		.is_minor = row->is_minor,
	};

	g_array_append_val(forest->rows, kept);
}

void cp_forest_set_goal(cp_forest *forest, double value)
{
	forest->goal = value;
}

static cp_axis choose_axis(const cp_forest *forest, const cp_forest_row *rows, size_t count)
{
	cp_axis axis = cp_axis_empty(forest->unit);
	cp_axis major = axis;
	double reach;

	cp_axis_cover(&major, 0);
	cp_axis_cover(&major, forest->goal);
	for (const cp_forest_row *row = rows; row < rows + count; row++) {
		cp_axis_cover_interval(row->is_minor ? &axis : &major, row->span);
		cp_axis_cover_interval(row->is_minor ? &axis : &major, row->reference);
	}
	reach = major.high > major.low ? MAX_STRETCH * (major.high - major.low) : INFINITY;
	axis.low = fmax(fmin(axis.low, major.low), major.low - reach);
	axis.high = fmin(fmax(axis.high, major.high), major.high + reach);
	cp_axis_choose_ticks(&axis, MARGIN);
	return axis;
}

static void draw_rule(cp_html *html, const cp_axis *axis, double value, const char *kind)
{
	const double x = cp_axis_place(axis, value);

	cp_html_add(html, "<line class='%s' x1='%.2f%%' x2='%.2f%%' y2='100%%'/>", kind, x, x);
}

static void draw_bar(cp_html *html, const cp_axis *axis, double value, int y)
{
	const double zero = cp_axis_place(axis, 0);
	const double end = cp_axis_place(axis, value);

	cp_html_add(html, "<line class='bar' x1='%.2f%%' x2='%.2f%%' y1='%d%%' y2='%d%%'/>", zero,
		    zero + copysign(fmax(fabs(end - zero), value != 0 ? THINNEST_BAR : 0), value),
		    y, y);
}

/* `y` is in percent of the row's height. */
static void draw_span(const cp_forest *forest, cp_html *html, const cp_axis *axis, cp_interval span,
		      int y)
{
	const double x = cp_axis_place(axis, span.value);

	if (forest->style == CP_FOREST_BARS) {
		draw_bar(html, axis, span.value, y);
	}
	if (isfinite(span.low) && isfinite(span.high)) {
		cp_html_add(html,
			    "<line class='interval' x1='%.2f%%' x2='%.2f%%' y1='%d%%' y2='%d%%'/>",
			    cp_axis_place(axis, span.low), cp_axis_place(axis, span.high), y, y);
	}
	if (forest->style == CP_FOREST_POINTS && span.value >= axis->low &&
	    span.value <= axis->high) {
		cp_html_add(html, "<circle cx='%.2f%%' cy='%d%%' r='4.5'/>", x, y);
	}
	if (fmax(span.value, span.high) > axis->high) {
		cp_html_add(html, "<svg x='100%%' y='%d%%'><path d='M2 0l-9-5v10z'/></svg>", y);
	}
	if (fmin(span.value, span.low) < axis->low) {
		cp_html_add(html, "<svg y='%d%%'><path d='M-2 0l9-5v10z'/></svg>", y);
	}
}

void cp_forest_begin_strip(cp_html *html, const cp_axis *axis)
{
	cp_html_add(html, "<div class='strip'><svg aria-hidden='true'>");
	for (size_t index = 0; index < axis->tick_count; index++) {
		draw_rule(html, axis, axis->ticks[index],
			  axis->ticks[index] == 0 ? "zero" : "grid");
	}
}

static void draw_strip(const cp_forest *forest, cp_html *html, const cp_axis *axis,
		       const cp_forest_row *row)
{
	const gboolean is_paired = isfinite(row->reference.value);

	cp_forest_begin_strip(html, axis);
	if (isfinite(forest->goal)) {
		draw_rule(html, axis, forest->goal, "goal");
	}
	if (is_paired) {
		cp_html_add(html, "<g class='mark reference'>");
		draw_span(forest, html, axis, row->reference, 32);
		cp_html_add(html, "</g>");
	}
	if (isfinite(row->span.value)) {
		cp_html_add(html, "<g class='mark'>");
		draw_span(forest, html, axis, row->span, is_paired ? 68 : 50);
		cp_html_add(html, "</g>");
	}
	cp_html_add(html, "</svg></div>");
}

/* Points are differences, so they have a sign. */
static cp_figure figure_of(const cp_forest *forest, double value)
{
	return forest->style == CP_FOREST_POINTS ? cp_figure_signed(forest->unit, value)
						 : cp_figure_in(forest->unit, value);
}

static void draw_row(const cp_forest *forest, cp_html *html, const cp_axis *axis,
		     const cp_forest_row *row)
{
	cp_html_add(html, "<div class='row %s%s'><div class='label'><code>%s</code>", row->tone,
		    isfinite(row->reference.value) ? " paired" : "", row->label);
	cp_html_add(html, "<small>%s</small></div>", row->note);
	draw_strip(forest, html, axis, row);
	cp_html_add(html, "<div class='figure'>");
	if (isfinite(row->reference.value)) {
		cp_html_add(html, "<small>%s</small>",
			    figure_of(forest, row->reference.value).text);
	}
	cp_html_add(html, "<b>%s</b>", figure_of(forest, row->span.value).text);
	cp_html_add(html, "<small>%s</small></div></div>\n",
		    forest->style == CP_FOREST_POINTS
			    ? cp_figure_signed_range(forest->unit, row->span).text
			    : cp_figure_range(forest->unit, row->span).text);
}

void cp_forest_begin(cp_html *html, const cp_axis *axis, const char *kind)
{
	cp_html_add(html, "<div class='forest %s'>\n", kind);
	cp_html_add(html, "<div class='row scale'><div class='strip'><svg aria-hidden='true'>");
	for (size_t index = 0; index < axis->tick_count; index++) {
		cp_html_add(html, "<text class='%s' x='%.2f%%' y='14'>%s</text>",
			    cp_axis_tick_class(axis, index),
			    cp_axis_place(axis, axis->ticks[index]),
			    cp_axis_tick_label(axis, index).text);
	}
	cp_html_add(html, "</svg></div></div>\n");
}

static void draw_rows(const cp_forest *forest, cp_html *html, size_t first, size_t count)
{
	const cp_forest_row *rows = &g_array_index(forest->rows, cp_forest_row, first);
	const cp_axis axis = choose_axis(forest, rows, count);

	cp_forest_begin(html, &axis, forest->style == CP_FOREST_BARS ? "bars" : "points");
	for (size_t index = 0; index < count; index++) {
		draw_row(forest, html, &axis, &rows[index]);
	}
	cp_html_add(html, "</div>\n");
}

void cp_forest_draw(const cp_forest *forest, cp_html *html, size_t shown)
{
	const size_t count = forest->rows->len;

	if (count > 0 && shown > 0) {
		draw_rows(forest, html, 0, MIN(count, shown));
	}
	if (count > shown) {
		cp_html_begin_fold(html, count - shown);
		draw_rows(forest, html, shown, MIN(count - shown, MAX_FOLDED_ROWS));
		if (count - shown > MAX_FOLDED_ROWS) {
			cp_html_add(html, "<p class='note'>The last %zu are left out.</p>\n",
				    count - shown - MAX_FOLDED_ROWS);
		}
		cp_html_end_fold(html);
	}
}
