/* SPDX-License-Identifier: MIT */
#pragma once

#include "analysis/core/warnings.h"
#include "analysis/table/table.h"

/* Reads a table from a CSV file. */
cp_table *cp_table_read(const char *path, cp_warnings *warnings, GError **error);
