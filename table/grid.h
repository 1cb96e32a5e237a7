/* SPDX-License-Identifier: MIT */
#pragma once

#include <glib.h>

#define CP_MAX_COLUMNS 100000
#define CP_MAX_CELLS 100000000

/* CSV text cut into cells, before any is known to be a header. Rows may differ in width. */
typedef struct cp_grid cp_grid;

/* A `separator` of 0 is found among comma, semicolon and tab. Empty rows are left out. */
cp_grid *cp_grid_parse(const char *name, const char *text, char separator, GError **error);
/* For cells that come from JSON: an empty grid, a further row, and a further cell in that. */
cp_grid *cp_grid_new(void);
void cp_grid_add_row(cp_grid *grid, size_t line);
void cp_grid_add_cell(cp_grid *grid, const char *text);
void cp_grid_free(cp_grid *grid);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(cp_grid, cp_grid_free)

char cp_grid_separator(const cp_grid *grid);
size_t cp_grid_row_count(const cp_grid *grid);
size_t cp_grid_width(const cp_grid *grid, size_t row);
/* The line on which a row starts, from 1. */
size_t cp_grid_line(const cp_grid *grid, size_t row);

/* NULL for a cell that is empty and unquoted, or past the end of its row. */
const char *cp_grid_cell(const cp_grid *grid, size_t row, size_t column);
/* Replaces a cell that its row has. */
void cp_grid_set_cell(cp_grid *grid, size_t row, size_t column, const char *text);
