/* SPDX-License-Identifier: MIT */
#pragma once

#include <glib.h>

/*
 * A part of a page. In each function here the format is markup and the arguments are text: they
 * are escaped, so a name from a trace can never become a tag.
 */
typedef struct {
	GString *text;
	/* For the ids of its elements. No two parts of one page have the same. */
	unsigned id;
} cp_html;

void cp_html_add(cp_html *html, const char *format, ...) G_GNUC_PRINTF(2, 3);

/* The `count` things between these are hidden until the reader asks for them. */
void cp_html_begin_fold(cp_html *html, size_t count);
void cp_html_end_fold(cp_html *html);

/* `keys` is a tone, its meaning, the next tone and so on, then NULL. */
void cp_html_legend(cp_html *html, const char *const *keys);
