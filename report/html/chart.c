/* SPDX-License-Identifier: MIT */
#include "report/html/chart.h"

#include <math.h>
#include <string.h>

#include "report/html/chart-parts.h"

static char *keep(cp_chart *chart, const char *text)
{
	return text ? g_string_chunk_insert(chart->texts, text) : NULL;
}

cp_chart *cp_chart_new(void)
{
	cp_chart *chart = g_new0(cp_chart, 1);

	chart->boxes = g_array_new(FALSE, FALSE, sizeof(cp_chart_box));
	chart->links = g_array_new(FALSE, FALSE, sizeof(cp_chart_link));
	chart->texts = g_string_chunk_new(0);
	return chart;
}

void cp_chart_free(cp_chart *chart)
{
	if (chart) {
		g_string_chunk_free(chart->texts);
		g_array_unref(chart->boxes);
		g_array_unref(chart->links);
		g_free(chart);
	}
}

void cp_chart_add_choice(cp_chart *chart, const char *label, const char *explanation)
{
	g_assert(chart->choice_count < CP_MAX_CHOICES);
	chart->choices[chart->choice_count].label = keep(chart, label);
	chart->choices[chart->choice_count++].explanation = keep(chart, explanation);
}

static unsigned current_choice(const cp_chart *chart)
{
	return (1U << chart->choice_count) >> 1;
}

/* The number of boxes if there is none of that name. */
static size_t find_box(const cp_chart *chart, const char *name)
{
	size_t index = 0;

	while (index < chart->boxes->len &&
	       !g_str_equal(cp_chart_box_at(chart, index)->name, name)) {
		index++;
	}
	return index;
}

gboolean cp_chart_has_box(const cp_chart *chart, const char *name)
{
	return find_box(chart, name) < chart->boxes->len;
}

size_t cp_chart_box_count(const cp_chart *chart)
{
	return chart->boxes->len;
}

void cp_chart_add_box(cp_chart *chart, const char *name, const char *role, const char *note)
{
	const size_t index = find_box(chart, name);

	if (index == chart->boxes->len) {
		const cp_chart_box box = {keep(chart, name), keep(chart, role),
					  keep(chart, note ? note : ""), 0};

		g_array_append_val(chart->boxes, box);
	}
	cp_chart_box_at(chart, index)->choices |= current_choice(chart);
}

void cp_chart_add_arrow(cp_chart *chart, const cp_chart_arrow *arrow)
{
	cp_chart_link added = {
		.from = find_box(chart, arrow->from),
		.to = find_box(chart, arrow->to),
		.strength = fmin(fmax(arrow->strength, 0), 1),
		.choices = current_choice(chart),
	};
	const char *tone = arrow->tone ? arrow->tone : "";

	if (added.from == added.to || MAX(added.from, added.to) == chart->boxes->len) {
		return;
	}
	for (size_t index = 0; index < chart->links->len; index++) {
		cp_chart_link *link = cp_chart_link_at(chart, index);

		if (link->from == added.from && link->to == added.to &&
		    g_str_equal(link->tone, tone)) {
			link->strength = fmax(link->strength, added.strength);
			link->choices |= added.choices;
			return;
		}
	}
	added.ends = keep(chart, arrow->ends && strlen(arrow->ends) == 3 ? arrow->ends : "-->");
	added.tone = keep(chart, tone);
	added.label = keep(chart, arrow->label);
	added.hint = keep(chart, arrow->hint);
	g_array_append_val(chart->links, added);
}

/* Radio buttons and the style sheet do the highlighting, so it works where scripts are blocked. */
static void write_choices(const cp_chart *chart, cp_html *html)
{
	const unsigned id = html->id;

	cp_html_add(html, "<input type='radio' name='g%u' id='g%u' checked>", id, id);
	cp_html_add(html, "<label for='g%u'>all</label>\n", id);
	for (size_t index = 0; index < chart->choice_count; index++) {
		cp_html_add(html,
			    "<input type='radio' class='choice c%zu' name='g%u' id='g%u-%zu'>",
			    index, id, id, index);
		cp_html_add(html, "<label for='g%u-%zu'>%s</label>\n", id, index,
			    chart->choices[index].label);
	}
	cp_html_add(html, "<div class='explanations'>");
	for (size_t index = 0; index < chart->choice_count; index++) {
		cp_html_add(html, "<p class='c%zu'><code>%s</code>: %s</p>\n", index,
			    chart->choices[index].label, chart->choices[index].explanation);
	}
	cp_html_add(html, "</div>");
}

void cp_chart_draw(const cp_chart *chart, cp_html *html, const char *title)
{
	if (chart->boxes->len == 0) {
		return;
	}
	cp_html_add(html, "<div class='chart'>\n");
	if (chart->choice_count > 0) {
		write_choices(chart, html);
	}
	cp_html_add(html, "<div class='scrolls'>\n");
	cp_chart_draw_pictures(chart, html, title);
	cp_html_add(html, "</div></div>\n");
}
