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
