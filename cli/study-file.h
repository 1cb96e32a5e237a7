/* SPDX-License-Identifier: MIT */
#pragma once

#include "cli/flags.h"

/*
 * A study file holds a command line: a line "NAME = VALUE" for each flag, and "command = ..." for
 * the program (docs/record.md). It is a stored format.
 */

/*
 * Gives the settings each flag of the file that they do not have yet, except those in `ignored`.
 * Sets `program` to the file's command, or NULL.
 */
gboolean cp_study_file_read(const char *path, cp_settings *settings, const char *const *ignored,
			    GStrv *program, GError **error);

/* The file for the flags of these groups that were given, except those in `ignored`. */
char *cp_study_file_format(const cp_settings *settings, const cp_parameter *const *groups,
			   const char *const *ignored, const char *const *program);

/* The value of each line that has this name. A file that cannot be read has none. */
GStrv cp_study_file_values(const char *path, const char *name);
