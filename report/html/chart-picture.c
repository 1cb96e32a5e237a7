/* SPDX-License-Identifier: MIT */
#include <math.h>
#include <string.h>

#include "report/html/chart-parts.h"
#include "report/html/layers.h"
#include "report/letters.h"
#include "table/kind.h"

/* In pixels. Boxes are set in a 12-pixel monospaced font, so their text can be measured. */
#define LETTER_WIDTH 7.3
#define LINE_HEIGHT 15
#define PADDING 7
#define SPACING 12
#define PASSING_SIZE 9
#define HEAD_LENGTH 9
#define PAGE_WIDTH 940
/* Below this share of its size a picture is scrolled, and not shrunk further. */
#define LEAST_SCALE 0.8
#define MAX_LINES 3

typedef struct {
	const char *page;
	gboolean flows_down;
	size_t line_length;
	size_t max_breadth;
	double gap;
} shape;

static const shape sideways = {"wide", FALSE, 24, 16, 76};
static const shape downwards = {"wide", TRUE, 20, 5, 44};
static const shape on_a_phone = {"narrow", TRUE, 12, 3, 40};

/* A length along the flow of the arrows, and one across it. */
typedef struct {
	double along;
	double across;
} extent;

typedef struct {
	const cp_chart *chart;
	const shape *shape;
	/* For each box, a GPtrArray of the lines of its name and then those of its note. */
	GPtrArray *lines;
	size_t *name_line_counts;
	extent *sizes;
	cp_layers *layers;
	/* Where each layer begins along the flow, and then where one more would. */
	double *starts;
} picture;

/* The end of the first line of `text`: after a separator, if there is one in its second half. */
static const char *end_of_line(const char *text, size_t line_length)
{
	const char *after_separator = NULL;
	const char *end = text;

	for (size_t width = 0; *end; end = g_utf8_next_char(end)) {
		width += cp_character_width(g_utf8_get_char(end));
		if (width > line_length) {
			return after_separator ? after_separator : end;
		}
		if (strchr(" _:.-/,", *end) && 2 * width >= line_length) {
			after_separator = end + 1;
		}
	}
	return end;
}

/* Long names tend to differ at their ends, so it is the middle that is left out. */
static void wrap(GPtrArray *lines, const char *words, size_t line_length)
{
	g_autofree char *printable = cp_text_printable(words);
	const char *text = printable;

	for (size_t count = 1; *text; count++) {
		const char *end = end_of_line(text, line_length);

		if (*end && count == MAX_LINES) {
			const char *tail = text + strlen(text);

			for (size_t width = 2; width < line_length;
			     width += MAX(cp_character_width(g_utf8_get_char(tail)), 1)) {
				tail = g_utf8_prev_char(tail);
			}
			g_ptr_array_add(lines, g_strconcat("…", tail, NULL));
			return;
		}
		g_ptr_array_add(lines, g_strndup(text, end - text));
		text = end;
	}
}

/* A count has its prefix only to tell it from the same event's time, which keeps its own. */
static const char *short_name(const char *name)
{
	return cp_header_kind(name) == CP_KIND_COUNT ? cp_header_name(name) : name;
}

/* The most links that meet one side of a box. */
static size_t count_ports(const cp_chart *chart, size_t box)
{
	size_t entering = 0;
	size_t leaving = 0;

	for (size_t index = 0; index < chart->links->len; index++) {
		entering += cp_chart_link_at(chart, index)->to == box;
		leaving += cp_chart_link_at(chart, index)->from == box;
	}
	return MAX(entering, leaving);
}

static void measure_box(picture *drawing, size_t index)
{
	const cp_chart_box *box = cp_chart_box_at(drawing->chart, index);
	GPtrArray *lines = g_ptr_array_new_with_free_func(g_free);
	g_auto(GStrv) notes = g_strsplit(box->note, "\n", MAX_LINES);
	double width = 0;
	double height;

	wrap(lines, short_name(box->name), drawing->shape->line_length);
	drawing->name_line_counts[index] = lines->len;
	for (char **note = notes; *note; note++) {
		wrap(lines, *note, drawing->shape->line_length);
	}
	for (size_t line = 0; line < lines->len; line++) {
		width = fmax(width, LETTER_WIDTH * (double)cp_text_width(lines->pdata[line]));
	}
	width += 2 * PADDING;
	height = LINE_HEIGHT * lines->len + 2 * PADDING;
	drawing->sizes[index] =
		drawing->shape->flows_down ? (extent){height, width} : (extent){width, height};
	drawing->sizes[index].across =
		fmax(drawing->sizes[index].across,
		     HEAD_LENGTH * (double)count_ports(drawing->chart, index));
	g_ptr_array_add(drawing->lines, lines);
}

static cp_layers *arrange(const picture *drawing)
{
	const cp_chart *chart = drawing->chart;
	g_autofree double *sizes = g_new(double, chart->boxes->len);
	g_autofree cp_layer_link *links = g_new(cp_layer_link, chart->links->len);

	for (size_t index = 0; index < chart->boxes->len; index++) {
		sizes[index] = drawing->sizes[index].across + SPACING;
	}
	for (size_t index = 0; index < chart->links->len; index++) {
		const cp_chart_link *link = cp_chart_link_at(chart, index);

		links[index] = (cp_layer_link){link->from, link->to};
	}
	return cp_layers_new(&(cp_layer_request){chart->boxes->len, sizes, PASSING_SIZE, links,
						 chart->links->len, drawing->shape->max_breadth});
}

/* All boxes of a layer are as deep as its deepest, so that no arrow passes behind one. */
static void place_layers(picture *drawing)
{
	const size_t count = drawing->layers->layer_count;

	drawing->starts = g_new0(double, count + 1);
	for (size_t index = 0; index < drawing->chart->boxes->len; index++) {
		double *depth =
			&drawing->starts[cp_layers_place(drawing->layers, index)->layer + 1];

		*depth = fmax(*depth, drawing->sizes[index].along);
	}
	drawing->starts[0] = 1;
	for (size_t layer = 1; layer <= count; layer++) {
		drawing->starts[layer] += drawing->starts[layer - 1] + drawing->shape->gap;
	}
}

static picture *picture_new(const cp_chart *chart, const shape *form)
{
	picture *drawing = g_new0(picture, 1);

	drawing->chart = chart;
	drawing->shape = form;
	drawing->lines = g_ptr_array_new_with_free_func((GDestroyNotify)g_ptr_array_unref);
	drawing->name_line_counts = g_new(size_t, chart->boxes->len);
	drawing->sizes = g_new(extent, chart->boxes->len);
	for (size_t index = 0; index < chart->boxes->len; index++) {
		measure_box(drawing, index);
	}
	drawing->layers = arrange(drawing);
	place_layers(drawing);
	return drawing;
}

static void picture_free(picture *drawing)
{
	g_ptr_array_unref(drawing->lines);
	g_free(drawing->name_line_counts);
	g_free(drawing->sizes);
	cp_layers_free(drawing->layers);
	g_free(drawing->starts);
	g_free(drawing);
}

G_DEFINE_AUTOPTR_CLEANUP_FUNC(picture, picture_free)

static double x_of(const picture *drawing, extent point)
{
	return drawing->shape->flows_down ? point.across : point.along;
}

static double y_of(const picture *drawing, extent point)
{
	return drawing->shape->flows_down ? point.along : point.across;
}

static double end_of_layer(const picture *drawing, size_t layer)
{
	return drawing->starts[layer + 1] - drawing->shape->gap;
}

static extent size_of(const picture *drawing)
{
	return (extent){end_of_layer(drawing, drawing->layers->layer_count - 1) + 1,
			drawing->layers->breadth};
}

static void begin_part(cp_html *html, const char *kind, const char *tone, unsigned choices,
		       const char *hint)
{
	cp_html_add(html, "<g class='%s %s", kind, tone);
	for (unsigned choice = 0; choice < CP_MAX_CHOICES; choice++) {
		if (choices & (1U << choice)) {
			cp_html_add(html, " c%u", choice);
		}
	}
	cp_html_add(html, hint ? "'><title>%s</title>" : "'>%s", hint ? hint : "");
}

static void draw_box(const picture *drawing, cp_html *html, size_t index)
{
	const cp_chart_box *box = cp_chart_box_at(drawing->chart, index);
	const cp_layer_place *place = cp_layers_place(drawing->layers, index);
	const GPtrArray *lines = drawing->lines->pdata[index];
	const double start = drawing->starts[place->layer];
	const extent size = {end_of_layer(drawing, place->layer) - start,
			     drawing->sizes[index].across};
	const extent middle = {start + size.along / 2, place->middle};

	begin_part(html, "box", box->role, box->choices, box->name);
	cp_html_add(html, "<rect x='%.1f' y='%.1f' width='%.1f' height='%.1f' rx='5'/>",
		    x_of(drawing, middle) - x_of(drawing, size) / 2,
		    y_of(drawing, middle) - y_of(drawing, size) / 2, x_of(drawing, size),
		    y_of(drawing, size));
	for (size_t line = 0; line < lines->len; line++) {
		cp_html_add(html, "<text class='%s' x='%.1f' y='%.1f' dy='4'>%s</text>",
			    line < drawing->name_line_counts[index] ? "name" : "aside",
			    x_of(drawing, middle),
			    y_of(drawing, middle) +
				    LINE_HEIGHT * ((double)line - (lines->len - 1) / 2.0),
			    (const char *)lines->pdata[line]);
	}
	cp_html_add(html, "</g>\n");
}

static const cp_layer_place *place_on_route(const picture *drawing, size_t link, size_t step)
{
	const GArray *route = drawing->layers->routes->pdata[link];

	return cp_layers_place(drawing->layers, g_array_index(route, size_t, step));
}

/* Where a link meets a box. Those that share a side are spread along it in the order they come. */
static double port_of(const picture *drawing, size_t link, gboolean is_last)
{
	const GPtrArray *routes = drawing->layers->routes;
	const size_t length = ((const GArray *)routes->pdata[link])->len;
	const cp_layer_place *box = place_on_route(drawing, link, is_last ? length - 1 : 0);
	const double source = place_on_route(drawing, link, is_last ? length - 2 : 1)->middle;
	double before = 0;
	double count = 0;

	for (size_t other = 0; other < routes->len; other++) {
		const size_t steps = ((const GArray *)routes->pdata[other])->len;
		const double rival =
			place_on_route(drawing, other, is_last ? steps - 2 : 1)->middle;

		if (place_on_route(drawing, other, is_last ? steps - 1 : 0) == box) {
			before += rival < source || (rival == source && other < link);
			count++;
		}
	}
	return box->middle +
	       fmin((box->size - SPACING) / count, 2 * PASSING_SIZE) * (before - (count - 1) / 2);
}

static void add_point(const picture *drawing, cp_html *html, const char *command, extent point)
{
	cp_html_add(html, "%s%.1f %.1f", command, x_of(drawing, point), y_of(drawing, point));
}

/* `inward` is +1 where the link goes on along the flow from its tip, and else -1. */
static void draw_end(const picture *drawing, cp_html *html, char symbol, extent tip, double inward)
{
	const extent middle = {tip.along + inward * HEAD_LENGTH / 2, tip.across};
	const double base = tip.along + inward * HEAD_LENGTH;

	if (symbol == 'o') {
		cp_html_add(html, "<circle cx='%.1f' cy='%.1f' r='4'/>", x_of(drawing, middle),
			    y_of(drawing, middle));
	} else if (symbol != '-') {
		cp_html_add(html, "<path class='head' d='");
		add_point(drawing, html, "M", tip);
		add_point(drawing, html, "L", (extent){base, tip.across - HEAD_LENGTH / 2.0});
		add_point(drawing, html, "L", (extent){base, tip.across + HEAD_LENGTH / 2.0});
		cp_html_add(html, "z'/>");
	}
}

/* Adds the curves from `pen` through each layer to `last`. Returns the middle of the first. */
static extent add_curves(const picture *drawing, cp_html *html, size_t link, extent pen,
			 extent last)
{
	const size_t length = ((const GArray *)drawing->layers->routes->pdata[link])->len;
	extent first_middle = pen;

	add_point(drawing, html, "M", pen);
	for (size_t step = 1; step < length; step++) {
		const cp_layer_place *place = place_on_route(drawing, link, step);
		const extent next = step + 1 < length
					    ? (extent){drawing->starts[place->layer], place->middle}
					    : last;
		const double halfway = (pen.along + next.along) / 2;

		add_point(drawing, html, "C", (extent){halfway, pen.across});
		add_point(drawing, html, " ", (extent){halfway, next.across});
		add_point(drawing, html, " ", next);
		if (step == 1) {
			first_middle = (extent){halfway, (pen.across + next.across) / 2};
		}
		if (step + 1 < length) {
			pen = (extent){end_of_layer(drawing, place->layer), place->middle};
			add_point(drawing, html, "L", pen);
		}
	}
	return first_middle;
}

static void draw_link(const picture *drawing, cp_html *html, size_t index)
{
	const cp_chart_link *link = cp_chart_link_at(drawing->chart, index);
	const size_t from_layer = cp_layers_place(drawing->layers, link->from)->layer;
	const size_t to_layer = cp_layers_place(drawing->layers, link->to)->layer;
	const char first_symbol = link->ends[from_layer < to_layer ? 0 : 2];
	const char last_symbol = link->ends[from_layer < to_layer ? 2 : 0];
	const extent first = {end_of_layer(drawing, MIN(from_layer, to_layer)),
			      port_of(drawing, index, FALSE)};
	const extent last = {drawing->starts[MAX(from_layer, to_layer)],
			     port_of(drawing, index, TRUE)};
	extent middle;

	begin_part(html, "link", link->tone, link->choices, link->hint);
	cp_html_add(html, "<path stroke-width='%.1f' d='", 1 + 3 * link->strength);
	middle = add_curves(
		drawing, html, index,
		(extent){first.along + (first_symbol == '-' ? 0 : HEAD_LENGTH - 1), first.across},
		(extent){last.along - (last_symbol == '-' ? 0 : HEAD_LENGTH - 1), last.across});
	cp_html_add(html, "'/>");
	draw_end(drawing, html, first_symbol, first, 1);
	draw_end(drawing, html, last_symbol, last, -1);
	if (link->label) {
		cp_html_add(html, "<text class='tag' x='%.1f' y='%.1f' dy='4'>%s</text>",
			    x_of(drawing, middle), y_of(drawing, middle), link->label);
	}
	cp_html_add(html, "</g>\n");
}

static void draw_picture(const picture *drawing, cp_html *html, const char *title)
{
	const double width = ceil(x_of(drawing, size_of(drawing)));

	cp_html_add(html,
		    "<svg class='%s' role='img' aria-label='%s' viewBox='0 0 %.0f %.0f' "
		    "style='max-width:%.0fpx;min-width:%.0fpx'>\n",
		    drawing->shape->page, title, width, ceil(y_of(drawing, size_of(drawing))),
		    width, LEAST_SCALE * width);
	for (size_t index = 0; index < drawing->chart->links->len; index++) {
		draw_link(drawing, html, index);
	}
	for (size_t index = 0; index < drawing->chart->boxes->len; index++) {
		draw_box(drawing, html, index);
	}
	cp_html_add(html, "</svg>\n");
}

void cp_chart_draw_pictures(const cp_chart *chart, cp_html *html, const char *title)
{
	g_autoptr(picture) wide = picture_new(chart, &sideways);
	g_autoptr(picture) narrow = picture_new(chart, &on_a_phone);

	if (LEAST_SCALE * size_of(wide).along > PAGE_WIDTH) {
		picture_free(wide);
		wide = picture_new(chart, &downwards);
	}
	draw_picture(wide, html, title);
	draw_picture(narrow, html, title);
}
