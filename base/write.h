/* SPDX-License-Identifier: MIT */
#pragma once

#include <glib.h>
#include <stdio.h>

/* Fails if the folder of `path` (which may be NULL) is missing. To ask before any long work. */
gboolean cp_check_destination(const char *path, GError **error);

/* Writes to a temporary file and renames it. A device or a pipe is written in place. */
gboolean cp_write_file(const char *path, const char *bytes, size_t length, GError **error);

/* Writes and flushes. `name` is for the error; a NULL stream is one that could not be opened. */
gboolean cp_write_stream(FILE *stream, const char *name, const char *bytes, size_t length,
			 GError **error);
