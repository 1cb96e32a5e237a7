/* SPDX-License-Identifier: MIT */
#pragma once

#include "report/html/markup.h"

/* The style sheet has a rule for each choice. */
#define CP_MAX_CHOICES 12

/* Boxes and arrows, a few dozen at most. The reader may choose a part of them to highlight. */
typedef struct cp_chart cp_chart;

typedef struct {
	const char *from;
	const char *to;
	/* One of the causal graph's symbols, such as "<->"; NULL is "-->". */
	const char *ends;
	/* A class of the style sheet, or NULL. */
	const char *tone;
	/* From 0 to 1: how thick it is. */
	double strength;
	/* Short words on the arrow, and longer ones under the pointer. Both may be NULL. */
	const char *label;
	const char *hint;
} cp_chart_arrow;

cp_chart *cp_chart_new(void);
void cp_chart_free(cp_chart *chart);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(cp_chart, cp_chart_free)

/* Begins a choice: what is added or added again from now on is highlighted by it. */
void cp_chart_add_choice(cp_chart *chart, const char *label, const char *explanation);

/* A box is known by its name. `role` is a class of the style sheet, and `note` may be NULL. */
void cp_chart_add_box(cp_chart *chart, const char *name, const char *role, const char *note);
gboolean cp_chart_has_box(const cp_chart *chart, const char *name);
size_t cp_chart_box_count(const cp_chart *chart);
/* Needs two different boxes, or does nothing. An arrow added twice has the greater strength. */
void cp_chart_add_arrow(cp_chart *chart, const cp_chart_arrow *arrow);

void cp_chart_draw(const cp_chart *chart, cp_html *html, const char *title);
