/* SPDX-License-Identifier: MIT */
#pragma once

#include "report/html/axis.h"
#include "report/html/markup.h"

/* Labelled rows on one scale that includes 0: a forest plot, or a bar chart. */
typedef struct cp_forest cp_forest;

typedef enum {
	CP_FOREST_POINTS,
	CP_FOREST_BARS,
} cp_forest_style;

typedef struct {
	const char *label;
	/* Small print under the label, or NULL. */
	const char *note;
	const char *tone;
	cp_interval span;
	/* What the row is compared with, drawn above it in grey. */
	gboolean has_reference;
	cp_interval reference;
	/* Whether it may run off the scale, where it would squeeze the other rows. */
	gboolean is_minor;
} cp_forest_row;

cp_forest *cp_forest_new(cp_forest_style style, cp_unit unit);
void cp_forest_free(cp_forest *forest);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(cp_forest, cp_forest_free)

/* Copies the row. */
void cp_forest_add(cp_forest *forest, const cp_forest_row *row);
/* Adds a dashed line across all rows, such as a target. */
void cp_forest_set_goal(cp_forest *forest, double value);

/* Draws the first `shown` rows, and folds the others away. Without rows it draws nothing. */
void cp_forest_draw(const cp_forest *forest, cp_html *html, size_t shown);

/* For rows of another kind: the scale above them, and a row's picture with its grid. */
void cp_forest_begin(cp_html *html, const cp_axis *axis, const char *kind);
void cp_forest_begin_strip(cp_html *html, const cp_axis *axis);
