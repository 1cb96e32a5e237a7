/* SPDX-License-Identifier: MIT */
#pragma once

#include "table/cells.h"
#include "table/kind.h"

/* The version of the stored format (docs/tables.md). */
#define CP_TABLE_VERSION 1
#define CP_TABLE_VERSION_HEADER "table_version"

/* Which of several tables a row came from. */
#define CP_INPUT_HEADER "note.input_file"

/* Rows with one value ran under one start of a server, or in a row on one build. */
#define CP_SERVER_START_HEADER "note.server_start"

/* The level of a missing cell. */
#define CP_NO_LEVEL (-1)

/* A row per window. Rows and columns can be added in any order; a new cell is missing. */
typedef struct cp_table cp_table;

/* A column holds numbers or text. It belongs to its table, and lives as long. */
typedef struct cp_column cp_column;

typedef enum {
	/* Bookkeeping, and text that has no prefix. Analyses do not model it. */
	CP_ROLE_NOTE,
	CP_ROLE_OPTION,
	CP_ROLE_FIXED,
	CP_ROLE_METRIC,
	CP_ROLE_EVENT,
} cp_role;

typedef enum {
	CP_COLUMN_NUMBERS,
	CP_COLUMN_TEXT,
} cp_column_type;

cp_table *cp_table_new(void);
void cp_table_free(cp_table *table);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(cp_table, cp_table_free)

size_t cp_table_row_count(const cp_table *table);
size_t cp_table_column_count(const cp_table *table);
cp_column *cp_table_column(const cp_table *table, size_t index);

/* Returns the index of the new row. */
size_t cp_table_add_row(cp_table *table);

/* The column with this header, added last if it is new. Its prefix gives it its role. */
cp_column *cp_table_ensure_column(cp_table *table, const char *header, cp_column_type type);

/*
 * Most events do not occur in most windows, so their columns can be sparse: they take memory only
 * for the cells that are not 0, as long as those are set in the order of their rows and nobody asks
 * for cp_column_numbers(). This gives the column of this header, which if it is new is sparse and
 * 0.
 */
cp_column *cp_table_ensure_sparse(cp_table *table, const char *header);
/* Adds rows that are 0 in the columns that began sparse, and returns the index of the first. */
size_t cp_table_add_sparse_rows(cp_table *table, size_t count);
/* Of cp_cell, in the order of their rows; NULL unless the column is sparse. */
const GArray *cp_column_sparse_cells(const cp_column *column);

void cp_table_remove_column(cp_table *table, cp_column *column);

/* The column with exactly this header, or NULL. */
cp_column *cp_table_lookup(const cp_table *table, const char *header);

/* The same for `window`, `run` and the like; NULL too if the user has given it a role. */
cp_column *cp_table_bookkeeping(const cp_table *table, const char *header);

/* The column that a user means, with or without its prefix. The error suggests a near name. */
cp_column *cp_table_find(const cp_table *table, const char *name, GError **error);

/* The one column with this header or name; NULL if there is none, or more. */
cp_column *cp_table_match(const cp_table *table, const char *name);

/* What results call a column: its name where that is unambiguous, else its header. */
const char *cp_table_label(const cp_table *table, const cp_column *column);

/* A new table of these rows, in this order, with all columns and their roles. */
cp_table *cp_table_select_rows(const cp_table *table, const size_t *rows, size_t count);

/*
 * Appends the rows of `other`, matching columns by header; `threads` also matches a lone
 * `option.threads`. An event that one side never saw counts zero there if its column has a prefix;
 * other absent cells are missing.
 */
void cp_table_append(cp_table *table, const cp_table *other);

/* Notes that the rows came from this file, unless they say so already. */
void cp_table_name_input(cp_table *table, const char *path);

/* The role that a header gives a column of numbers. */
cp_role cp_header_role(const char *header);

/* For "count.read": the header is all of it, and the name "read". */
const char *cp_column_header(const cp_column *column);
cp_column_kind cp_column_get_kind(const cp_column *column);
const char *cp_column_name(const cp_column *column);
cp_column_type cp_column_get_type(const cp_column *column);
cp_role cp_column_role(const cp_column *column);
void cp_column_set_role(cp_column *column, cp_role role);

/* A number per row; NaN where it is missing or is other text. Valid until a row is added. */
const double *cp_column_numbers(const cp_column *column);
/* Whether each cell is a number or is missing. */
gboolean cp_column_is_numeric(const cp_column *column);
gboolean cp_column_is_missing(const cp_column *column, size_t row);
/* Makes this a column of numbers, in which other text is missing. */
void cp_column_drop_text(cp_column *column);
/* NaN makes the cell missing. */
void cp_column_set_number(cp_column *column, size_t row, double number);

/* `target` must be a text column if `source` is. */
void cp_column_copy_cell(cp_column *target, size_t target_row, const cp_column *source, size_t row);

/* For text columns: a cell as written. NULL is a missing one. */
const char *cp_column_text(const cp_column *column, size_t row);
void cp_column_set_text(cp_column *column, size_t row, const char *text);

/* For text columns: the distinct texts, and per row the index of one, or CP_NO_LEVEL. */
size_t cp_column_level_count(const cp_column *column);
const char *cp_column_level(const cp_column *column, size_t level);
const int *cp_column_levels(const cp_column *column);
/* Makes the cells that have a level missing, and normalizes the levels. */
void cp_column_remove_level(cp_column *column, int level);
/* The level that is the same value as `text` (cp_same_value()), or CP_NO_LEVEL. */
int cp_column_find_level(const cp_column *column, const char *text);

/*
 * Makes this a text column whose levels are all in use, distinct as values ("4" and "4.0" are
 * one) and sorted: numbers upwards, then other text.
 */
void cp_column_normalize_levels(cp_column *column);
