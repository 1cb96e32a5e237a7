/* SPDX-License-Identifier: MIT */
#pragma once

#include "base/config.h"
#include "base/warnings.h"

/* The files of --template: each is written with the options' values in the place of `{name}`. */
typedef struct cp_template_files cp_template_files;

/* Reads each "IN:OUT" of a list, and writes nothing yet. */
cp_template_files *cp_template_files_new(const char *const *pairs, GError **error);
void cp_template_files_free(cp_template_files *files);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(cp_template_files, cp_template_files_free)

size_t cp_template_files_count(const cp_template_files *files);
/* OUT, which may hold `{name}` too. */
const char *cp_template_files_output(const cp_template_files *files, size_t index);
gboolean cp_template_files_use(const cp_template_files *files, size_t index, const char *option);

/* Writes those whose text would change. A file that was there is first copied beside itself. */
gboolean cp_template_files_fill(cp_template_files *files, const cp_config *config, GError **error);

/* Removes the new files, and puts back the others, also those that a killed study had replaced. */
void cp_template_files_restore(cp_template_files *files, cp_warnings *warnings);
