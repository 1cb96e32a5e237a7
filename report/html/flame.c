/* SPDX-License-Identifier: MIT */
#include "report/html/flame.h"

#define LEVEL_PIXELS 19
/* A narrower box has room for no letter. */
#define LEAST_LABELLED_WIDTH 0.02

void cp_flame_begin(cp_html *html, size_t level_count)
{
	cp_html_add(html, "<div class='flame' style='height:%zupx'>\n", level_count * LEVEL_PIXELS);
}

void cp_flame_add(cp_html *html, const cp_flame_box *box)
{
	cp_html_add(
		html,
		"<span class='%s%s' style='top:%zupx;left:%.2f%%;width:%.2f%%' title='%s'>%s</span>\n",
		box->tone, box->is_marked ? " found" : "", box->depth * LEVEL_PIXELS,
		100 * box->left, 100 * box->width, box->hint,
		box->width >= LEAST_LABELLED_WIDTH ? box->name : "");
}

void cp_flame_end(cp_html *html)
{
	cp_html_add(html, "</div>\n");
}
