/* SPDX-License-Identifier: MIT */
#pragma once

#include "base/config.h"

/* What the place of a trace says about its configuration. */

#define CP_LABEL_FILE "causalperf.config"

/*
 * The pairs in the name of a folder or file, such as `threads=4,cache=big`, and in its
 * causalperf.config or .causalperf.config, which win. One that has neither takes the label of
 * its session, or of the folder around it.
 */
cp_config *cp_label_read(const char *path, GError **error);

/* The start of `path` that bears its label, or NULL. */
char *cp_label_find(const char *path);

/* The top of the recording that holds a trace: a labelled folder, or LTTng's session. */
char *cp_label_find_top(const char *trace_path);

/* The column that a name in a label stands for: `threads` is option.threads, `@rows` fixed.rows. */
char *cp_label_header(const char *name);
