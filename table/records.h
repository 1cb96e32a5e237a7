/* SPDX-License-Identifier: MIT */
#pragma once

#include "table/layout.h"

/*
 * A CSV file as people save it, reduced to named columns of clean cells (docs/tables.md). The
 * encoding, separator, title, index columns and spelling of numbers are dealt with here.
 */
typedef struct cp_records cp_records;

cp_records *cp_records_read(const char *path, cp_warnings *warnings, GError **error);
/* The same from UTF-8 text; `name` is for messages. */
cp_records *cp_records_parse(const char *name, const char *text, cp_row_kind kind,
			     cp_warnings *warnings, GError **error);
/* The same from cells whose first row is the header, and whose data start at `first_row`. */
cp_records *cp_records_take_grid(const char *name, cp_grid *grid, size_t first_row,
				 cp_warnings *warnings, GError **error);
void cp_records_free(cp_records *records);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(cp_records, cp_records_free)

size_t cp_records_row_count(const cp_records *records);
size_t cp_records_column_count(const cp_records *records);

/* Headers are distinct and not empty. */
const char *cp_records_header(const cp_records *records, size_t column);
/* The index of the column with this header, or -1. */
int cp_records_find(const cp_records *records, const char *header);

/*
 * NULL for a missing cell. In a column of numbers each is spelt for cp_parse_number(), with all
 * its digits, so that a time in nanoseconds stays exact. So is a number before a unit.
 */
const char *cp_records_cell(const cp_records *records, size_t row, size_t column);
/* The line of the file on which a row starts, for messages. */
size_t cp_records_line(const cp_records *records, size_t row);
