/* SPDX-License-Identifier: MIT */
#pragma once

#include "report/letters.h"

/*
 * Text for people. On a terminal it fits the width and has colour, unless NO_COLOR is set;
 * elsewhere a paragraph or a row is one line. Control characters in users' text are replaced.
 */
typedef struct cp_page cp_page;

/* Appends to `text`, which will be written to `descriptor`, or to a file if that is -1. */
cp_page *cp_page_new(GString *text, int descriptor);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(cp_page, g_free)

void cp_page_paragraph(cp_page *page, cp_tone tone, const char *format, ...) G_GNUC_PRINTF(3, 4);
/* Never wrapped. */
void cp_page_line(cp_page *page, const char *text);
void cp_page_blank_line(cp_page *page);
/* A line of a list of our own terms, whose meanings start and wrap at `column`. */
void cp_page_entry(cp_page *page, const char *term, size_t column, const char *meaning);

typedef struct {
	/* As cp_text_printable() gives it. */
	char *text;
	cp_tone tone;
} cp_page_cell;

/*
 * `headings` ends with NULL; one that starts with '>' aligns its column to the right. `cells`, of
 * cp_page_cell, fill the table row by row. The last column wraps if the page is narrow.
 */
void cp_page_table(cp_page *page, const char *const *headings, const GArray *cells);

/* Appends indented lines of at most `width` columns. The words must be UTF-8. */
void cp_append_wrapped(GString *text, const char *words, size_t indent, size_t width);

/* A huge number unless the descriptor is a terminal. */
size_t cp_terminal_width(int descriptor);
