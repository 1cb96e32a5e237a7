/* SPDX-License-Identifier: MIT */
#pragma once

#include "report/html/chart.h"

/* What chart.c gathers and chart-picture.c draws. `choices` has a bit for each choice. */

typedef struct {
	char *name;
	char *role;
	char *note;
	unsigned choices;
} cp_chart_box;

typedef struct {
	size_t from;
	size_t to;
	char *ends;
	char *tone;
	char *label;
	char *hint;
	double strength;
	unsigned choices;
} cp_chart_link;

struct cp_chart {
	GStringChunk *texts;
	GArray *boxes;
	GArray *links;
	struct {
		char *label;
		char *explanation;
	} choices[CP_MAX_CHOICES];
	size_t choice_count;
};

static inline cp_chart_box *cp_chart_box_at(const cp_chart *chart, size_t index)
{
	return &g_array_index(chart->boxes, cp_chart_box, index);
}

static inline cp_chart_link *cp_chart_link_at(const cp_chart *chart, size_t index)
{
	return &g_array_index(chart->links, cp_chart_link, index);
}

/* One picture for a wide page and one for a narrow one. The style sheet shows one of them. */
void cp_chart_draw_pictures(const cp_chart *chart, cp_html *html, const char *title);
