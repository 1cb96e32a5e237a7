/* SPDX-License-Identifier: MIT */
#pragma once

#include "report/html/markup.h"

/* A box of a flame graph (Gregg, 2016), which here hangs from its root. */
typedef struct {
	const char *name;
	/* Shown under the pointer. */
	const char *hint;
	const char *tone;
	size_t depth;
	/* Shares of the graph's width. */
	double left;
	double width;
	gboolean is_marked;
} cp_flame_box;

/* Begin a graph with so many levels, add its boxes, and end it. */
void cp_flame_begin(cp_html *html, size_t level_count);
void cp_flame_add(cp_html *html, const cp_flame_box *box);
void cp_flame_end(cp_html *html);
