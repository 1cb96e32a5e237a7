/* SPDX-License-Identifier: MIT */
#pragma once

#include <glib.h>

/*
 * Fails if a file starts as one of a known format that is not read as text, and says how to convert
 * it. `start` may be the whole file.
 */
gboolean cp_refuse_foreign_format(const char *name, const char *start, size_t size, GError **error);
