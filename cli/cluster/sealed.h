/* SPDX-License-Identifier: MIT */
#pragma once

#include <glib.h>

/*
 * Files that pass between the processes of one release: a line with the release and a checksum,
 * then the content. They are a cache, not a stored format: what cannot be read is made again.
 */

/* The file appears whole or not at all. */
gboolean cp_sealed_write(const char *path, GBytes *content, GError **error);

/* NULL if the file is missing, damaged or of another release. */
GBytes *cp_sealed_read(const char *path);

/* FOLDER/DIGEST.SUFFIX: a path that only these bytes have. */
char *cp_sealed_name(const char *folder, const void *bytes, size_t length, const char *suffix);
