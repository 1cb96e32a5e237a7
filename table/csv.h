/* SPDX-License-Identifier: MIT */
#pragma once

#include "table/table.h"

/*
 * Each of these appends a cell and a comma; cp_csv_end_row() turns the last comma into a newline.
 * Text that a spreadsheet would run as a formula gets an apostrophe first. NULL and NaN give an
 * empty cell, and the empty string gives "". Bytes that are not UTF-8 are escaped.
 */
void cp_csv_text(GString *csv, const char *text);
void cp_csv_number(GString *csv, double number);
void cp_csv_end_row(GString *csv);

/* A whole row from a NULL-terminated list. */
void cp_csv_row(GString *csv, const char *const *cells);

/* The stored format: `table_version`, then the columns of the table. */
void cp_csv_append_table(GString *csv, const cp_table *table);
/* The same in parts, which count from 0, for a table too large to hold as text. FALSE past the
 * last. */
gboolean cp_csv_append_part(GString *csv, const cp_table *table, size_t part);
