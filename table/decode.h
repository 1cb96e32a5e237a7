/* SPDX-License-Identifier: MIT */
#pragma once

#include "base/warnings.h"

/*
 * The bytes of a text file as UTF-8 without a byte-order mark. UTF-16 is converted, and so, with
 * a warning, is Windows-1252. Workbooks, archives and other binary files are errors. `name` is for
 * messages.
 */
char *cp_decode_text(const char *name, const char *bytes, size_t size, cp_warnings *warnings,
		     GError **error);

/* The same for a file or a pipe, of at most 1 GiB. */
char *cp_read_text_file(const char *path, cp_warnings *warnings, GError **error);

/* Whether `causalperf table` wrote a text. */
gboolean cp_text_is_stored_table(const char *text);

/* A copy in which each byte that is not UTF-8 is written like \xE9, so that names stay distinct. */
char *cp_escape_stray_bytes(const char *text);
