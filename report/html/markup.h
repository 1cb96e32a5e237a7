/* SPDX-License-Identifier: MIT */
#pragma once

#include <glib.h>

/*
 * A part of a page. In each function here the format is markup and the arguments are text: they
 * are escaped, so a name from a trace can never become a tag.
 */
typedef struct cp_html cp_html;

/* No two parts of one page have the same `id`. */
cp_html *cp_html_new(GString *text, unsigned id);
void cp_html_free(cp_html *html);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(cp_html, cp_html_free)

void cp_html_add(cp_html *html, const char *format, ...) G_GNUC_PRINTF(2, 3);

/* For the ids of its elements. */
unsigned cp_html_id(const cp_html *html);

/* What lies between these is hidden until the reader asks for it. */
void cp_html_begin_fold(cp_html *html, const char *format, ...) G_GNUC_PRINTF(2, 3);
void cp_html_end_fold(cp_html *html);

/* `keys` is a tone, its meaning, the next tone and so on, then NULL. */
void cp_html_legend(cp_html *html, const char *const *keys);
