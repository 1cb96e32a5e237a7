/* SPDX-License-Identifier: MIT */
#pragma once

/*
 * The source that reads this regular file, by its first bytes: "perf", "ftrace" or NULL. It needs
 * only the C library, so the plugin can answer Babeltrace's discovery without loading the rest.
 */
const char *cp_source_name_for_file(const char *path);
