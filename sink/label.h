/* SPDX-License-Identifier: MIT */
#pragma once

#include "analysis/core/config.h"

/* What the place of a trace says about its configuration. */

#define CP_LABEL_FILE "causalperf.config"

/*
 * The pairs in the name of a folder or file, such as `threads=4,cache=big`, and in its
 * causalperf.config or .causalperf.config, which win. A file with no pairs in its name has those
 * of its folder.
 */
cp_config *cp_label_read(const char *path, GError **error);

/* The top of the recording that holds a trace: a labelled folder, or LTTng's session. */
char *cp_label_find_top(const char *trace_path);

/* The column that a name in a label stands for: `threads` is option.threads, `@rows` fixed.rows. */
char *cp_label_header(const char *name);
