/* SPDX-License-Identifier: MIT */
#pragma once

#include "base/warnings.h"
#include "table/table.h"

/* Reads a table from CSV or JSON (docs/tables.md), or from another tool's file (docs/imports.md).
 */
cp_table *cp_table_read(const char *path, cp_warnings *warnings, GError **error);

/* The same from UTF-8 text; `name` is for messages. */
cp_table *cp_table_parse(const char *name, const char *text, cp_warnings *warnings, GError **error);
