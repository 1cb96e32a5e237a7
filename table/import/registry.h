/* SPDX-License-Identifier: MIT */
#pragma once

#include "base/warnings.h"
#include "table/records.h"
#include "table/table.h"

/*
 * Finds out which tool wrote a text, and reads it. Sets `table` to that tool's results, or else
 * `records` to the cells of a plain table, from CSV or JSON.
 */
gboolean cp_import_read(const char *name, const char *text, cp_table **table, cp_records **records,
			cp_warnings *warnings, GError **error);
