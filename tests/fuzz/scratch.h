/* SPDX-License-Identifier: MIT */
#pragma once

#include <glib/gstdio.h>

#include "tests/fuzz/target.h"

/* For parsers that take a path: an input as the only file in a folder of its own. */
typedef struct {
	char *folder;
	char *path;
} scratch_file;

static inline scratch_file scratch_file_new(const char *name, const uint8_t *data, size_t size)
{
	scratch_file file = {.folder = g_dir_make_tmp("causalperf-fuzz-XXXXXX", NULL)};

	file.path = g_build_filename(file.folder, name, NULL);
	g_assert_true(g_file_set_contents_full(file.path, (const char *)data, (gssize)size,
					       G_FILE_SET_CONTENTS_NONE, 0600, NULL));
	return file;
}

static inline void scratch_file_clear(scratch_file *file)
{
	g_remove(file->path);
	g_rmdir(file->folder);
	g_free(file->path);
	g_free(file->folder);
}

G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(scratch_file, scratch_file_clear)
