/* SPDX-License-Identifier: MIT */
#pragma once

#include <glib.h>

/* Files, as a map from a path such as "man1/causalperf.1" to a GString. */
typedef GHashTable cp_manual;

/* Adds the pages of the command, its subcommands, the plugin and its component classes. */
void cp_manual_add_programs(cp_manual *manual, const char *docs_folder);

/* Adds the marker library's page, from the text of its header, and a link for each function. */
void cp_manual_add_library(cp_manual *manual, const char *header);

/* Adds the script for bash: tables of the subcommands and their flags, then `functions`. */
void cp_manual_add_completion(cp_manual *manual, const char *functions);

/* Pages in man(7), from the plain text of the help. `Backticks` in a paragraph give bold. */

/* Begins a page with its title and its NAME section. */
GString *cp_roff_page(const char *name, int section, const char *summary);

void cp_roff_section(GString *page, const char *title);
void cp_roff_paragraph(GString *page, const char *text);
/* A bold tag with an indented paragraph. */
void cp_roff_item(GString *page, const char *tag, const char *text);
/* Lines that are shown as they are. */
void cp_roff_example(GString *page, const char *lines);
