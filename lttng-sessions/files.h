/* SPDX-License-Identifier: MIT */
#pragma once

#include <glib.h>

/* The paths that match a shell pattern under `root`, sorted. `root` is taken literally. */
GStrv cp_files_matching(const char *root, const char *pattern);

/* A file's text without the blanks around it, or NULL with errno set. */
char *cp_file_read_text(const char *path);
/* The number that a file holds, or NaN. */
double cp_file_read_number(const char *folder, const char *name);

/* Replaces a file's text in one write, or fails with errno set. */
gboolean cp_file_write_text(const char *path, const char *text);

/* The first of STEM INFIX 1 SUFFIX, STEM INFIX 2 SUFFIX, ... that does not exist. */
char *cp_unused_path(const char *stem, const char *infix, const char *suffix);

/* An unused path beside a saved table, or NULL if `table_path` is NULL or a device. */
char *cp_folder_beside(const char *table_path, const char *infix);

/* Removes a folder and all in it, without following links. */
void cp_folder_remove(const char *path);

/*
 * The path of something that comes with the command: `in_build_tree`, relative to the running
 * program, if that exists, and else `installed`.
 */
char *cp_find_own_file(const char *in_build_tree, const char *installed);
