/* SPDX-License-Identifier: MIT */
#pragma once

#include <glib.h>
#include <stdio.h>

/* Fails if `path` could not be written. To ask before any long work. */
gboolean cp_check_destination(const char *path, GError **error);

/*
 * Replaces the file that `path` leads to with a whole new one of the same mode and owner, unless it
 * is read-only. A device, a pipe and a file that cannot be replaced are written in place, and an
 * open descriptor such as /dev/stdout from where it stands.
 */
gboolean cp_write_file(const char *path, const char *bytes, size_t length, GError **error);

/* Appends a part of a long text, or returns FALSE after the last. It may be asked from 0 again. */
typedef gboolean (*cp_text_parts)(GString *text, const void *data, size_t part);
gboolean cp_write_file_in_parts(const char *path, cp_text_parts parts, const void *data,
				GError **error);

/* Adds to a file that exists. On failure a regular file is left as it was. */
gboolean cp_append_file(const char *path, const char *bytes, size_t length);

/* Writes and flushes. `name` is for the error; a NULL stream is one that could not be opened. */
gboolean cp_write_stream(FILE *stream, const char *name, const char *bytes, size_t length,
			 GError **error);

/* Keeps other processes that ask for it from a file which this one rewrites again and again. */
typedef struct cp_write_lock cp_write_lock;

/* Fails at once if another has it. Where the file system has no locks, it holds nothing. */
cp_write_lock *cp_write_lock_new(const char *path, GError **error);
void cp_write_lock_free(cp_write_lock *lock);
