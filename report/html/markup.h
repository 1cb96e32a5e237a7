/* SPDX-License-Identifier: MIT */
#pragma once

#include <glib.h>

/*
 * The body of a page. In each function here the format is markup and the arguments are text: they
 * are escaped, so a name from a trace can never become a tag.
 */
typedef struct cp_html cp_html;

/* No two parts of one page have the same `id`. */
cp_html *cp_html_new(GString *text, unsigned id);
void cp_html_free(cp_html *html);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(cp_html, cp_html_free)

void cp_html_add(cp_html *html, const char *format, ...) G_GNUC_PRINTF(2, 3);

/* A number that no other call for this page gives, for an element's id. */
unsigned cp_html_next_id(cp_html *html);

/* The sentence that answers the question. A tone is a class of the style sheet, or "". */
void cp_html_answer(cp_html *html, const char *tone, const char *format, ...) G_GNUC_PRINTF(3, 4);
void cp_html_paragraph(cp_html *html, const char *format, ...) G_GNUC_PRINTF(2, 3);
/* Small print. */
void cp_html_note(cp_html *html, const char *format, ...) G_GNUC_PRINTF(2, 3);

/* A heading, with a sentence on how to read what follows. A section lasts until the next one. */
void cp_html_section(cp_html *html, const char *title, const char *format, ...) G_GNUC_PRINTF(3, 4);
void cp_html_end_section(cp_html *html);

/* What lies between these is hidden until the reader asks for it. */
void cp_html_begin_fold(cp_html *html, const char *format, ...) G_GNUC_PRINTF(2, 3);
void cp_html_end_fold(cp_html *html);

/* `keys` is a tone, its meaning, the next tone and so on, then NULL. */
void cp_html_legend(cp_html *html, const char *const *keys);

/* As in report/page.h: a heading that starts with '>' aligns right, and cells fill the rows. */
void cp_html_begin_table(cp_html *html, const char *const *headings);
void cp_html_cell(cp_html *html, const char *format, ...) G_GNUC_PRINTF(2, 3);
void cp_html_end_table(cp_html *html);
