/* SPDX-License-Identifier: MIT */
#pragma once

#include <glib.h>

/* Pages in man(7), from the plain text of the help. `Backticks` in a paragraph give bold. */

/* Begins a page with its title and its NAME section. */
GString *cp_roff_page(const char *name, int section, const char *summary);

void cp_roff_section(GString *page, const char *title);
void cp_roff_paragraph(GString *page, const char *text);
/* A bold tag with an indented paragraph. */
void cp_roff_item(GString *page, const char *tag, const char *text);
/* Lines that are shown as they are. */
void cp_roff_example(GString *page, const char *lines);
