/* SPDX-License-Identifier: MIT */
#pragma once

#include "base/config.h"

/*
 * Puts each option's value in place of `{name}`. `{{` and `}}` give one brace, and braces around
 * anything else stay. Values are not expanded in their turn. NULL gives NULL.
 */
char *cp_template_expand(const char *text, const cp_config *config);

/* Expands a command. A word that is only an option, whose value is empty, is left out. */
GStrv cp_template_expand_words(const char *const *words, const cp_config *config);

/* Splits a line that cp_template_split() accepts, and expands its words. */
GStrv cp_template_expand_line(const char *line, const cp_config *config);

/* For a file, which has braces of its own: only `{name}` and `{{name}}` change, for an option. */
char *cp_template_expand_file(const char *text, const cp_config *config);

/* Whether expanding the text would use this option. */
gboolean cp_template_uses(const char *text, const char *name);

/* Splits a command line at spaces, with a shell's quoting. Refuses what only a shell can do. */
GStrv cp_template_split(const char *line, GError **error);

/* The line that cp_template_split(), or a shell, splits into these words. */
char *cp_template_join(const char *const *words);
