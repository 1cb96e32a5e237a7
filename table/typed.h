/* SPDX-License-Identifier: MIT */
#pragma once

#include "base/config.h"
#include "base/warnings.h"

/* Files that people type: causalperf.config, queries and studies. */

/*
 * The lines of a text file (table/decode.h), however they end, without the spaces around them. A
 * line that is only a comment, after # or a semicolon, is empty.
 */
GStrv cp_typed_lines(const char *path, cp_warnings *warnings, GError **error);

/* Cuts off a comment: a # that follows a pair and a space, outside quotes. Returns `line`. */
char *cp_typed_uncomment(char *line);

/* As cp_config_parse(), but `a = 1` is `a=1`. */
cp_config *cp_typed_pairs(const char *text, GError **error);
