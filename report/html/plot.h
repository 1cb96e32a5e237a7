/* SPDX-License-Identifier: MIT */
#pragma once

#include "report/html/axis.h"
#include "report/html/markup.h"

/*
 * A plot with two axes. Marks are placed in percent, so it takes any width while its text keeps
 * its size. Choose the axes' ticks, begin it, add marks and end it.
 */
typedef struct {
	cp_html *html;
	cp_axis x;
	cp_axis y;
	const char *x_title;
	const char *y_title;
	/* In place of the ticks of x: the names of equal slots, then NULL. */
	const char *const *slots;
} cp_plot;

typedef struct {
	double x;
	double y;
} cp_plot_point;

/* Sets the slots. The middle of each is at its index. */
void cp_plot_set_slots(cp_plot *plot, const char *const *names);

void cp_plot_begin(const cp_plot *plot);
void cp_plot_end(const cp_plot *plot);

/* Marks without a finite place are left out. `hint` shows under the pointer, and may be NULL. */
void cp_plot_dot(const cp_plot *plot, const char *tone, double x, cp_interval y, const char *hint);
/* An array of cp_plot_point, as a line or as a cloud. */
void cp_plot_points(const cp_plot *plot, const char *tone, const GArray *points,
		    gboolean is_joined);
void cp_plot_box(const cp_plot *plot, const char *tone, cp_plot_point least, cp_plot_point most);
/* A line across the plot at a value of y, and one at a value of x. */
void cp_plot_level(const cp_plot *plot, const char *kind, double y);
void cp_plot_moment(const cp_plot *plot, const char *tone, double x);
void cp_plot_label(const cp_plot *plot, cp_plot_point place, const char *text);

GArray *cp_plot_points_new(void);
void cp_plot_points_add(GArray *points, double x, double y);
