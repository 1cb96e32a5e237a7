/* SPDX-License-Identifier: MIT */
#pragma once

#include "base/warnings.h"
#include "table/table.h"

/* Reads a table from a CSV file, or from the output of `perf stat -x` (docs/tables.md). */
cp_table *cp_table_read(const char *path, cp_warnings *warnings, GError **error);

/* The same from UTF-8 text; `name` is for messages. */
cp_table *cp_table_parse(const char *name, const char *text, cp_warnings *warnings, GError **error);
