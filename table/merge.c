/* SPDX-License-Identifier: MIT */
#include <math.h>

#include "table/table.h"

/* A counter that was not reported is unknown, not zero. */
static gboolean is_zero_if_unseen(const cp_column *column)
{
	return cp_column_role(column) == CP_ROLE_EVENT &&
	       cp_column_get_kind(column) != CP_KIND_PLAIN &&
	       cp_column_get_kind(column) != CP_KIND_COUNTER;
}

static void fill_unseen(cp_column *column, size_t first_row, size_t end_row)
{
	const gboolean is_zero = is_zero_if_unseen(column);

	for (size_t row = first_row; row < end_row && !(is_zero && cp_column_sparse_cells(column));
	     row++) {
		cp_column_set_number(column, row, is_zero ? 0 : NAN);
	}
}

/* The column of `other` that is `column` of `table` with a prefix, or NULL. */
static const cp_column *prefixed_twin(const cp_table *table, const cp_column *column,
				      const cp_table *other)
{
	const char *header = cp_column_header(column);
	const cp_column *twin;

	if (cp_column_get_kind(column) != CP_KIND_PLAIN || cp_header_role(header) == CP_ROLE_NOTE) {
		return NULL;
	}
	twin = cp_table_match(other, header);
	return twin && !cp_table_lookup(table, cp_column_header(twin)) ? twin : NULL;
}

/* Copies a column to the rows from `first_row` of the one that is named like `model`. */
static cp_column *copy_column(cp_table *table, const cp_column *model, size_t first_row,
			      const cp_column *source, size_t row_count)
{
	const gboolean is_new = !cp_table_lookup(table, cp_column_header(model));
	const GArray *cells = cp_column_sparse_cells(source);
	cp_column *target = cells ? cp_table_ensure_sparse(table, cp_column_header(model))
				  : cp_table_ensure_column(table, cp_column_header(model),
							   cp_column_get_type(source));

	if (is_new) {
		cp_column_set_role(target, cp_column_role(model));
		fill_unseen(target, 0, first_row);
	}
	if (cells && cp_column_sparse_cells(target)) {
		for (size_t index = 0; index < cells->len; index++) {
			const cp_cell *cell = &g_array_index(cells, cp_cell, index);

			cp_column_set_number(target, first_row + cell->row, cell->number);
		}
		return target;
	}
	for (size_t row = 0; row < row_count; row++) {
		cp_column_copy_cell(target, first_row + row, source, row);
	}
	return target;
}

static void adopt_prefixes(cp_table *table, const cp_table *other)
{
	for (size_t index = cp_table_column_count(table); index-- > 0;) {
		cp_column *column = cp_table_column(table, index);
		const cp_column *twin = prefixed_twin(table, column, other);

		if (twin) {
			copy_column(table, twin, 0, column, cp_table_row_count(table));
			cp_table_remove_column(table, column);
		}
	}
}

void cp_table_append(cp_table *table, const cp_table *other)
{
	const size_t first_row = cp_table_row_count(table);
	g_autoptr(GHashTable) filled = g_hash_table_new(NULL, NULL);

	adopt_prefixes(table, other);
	cp_table_add_sparse_rows(table, cp_table_row_count(other));
	for (size_t index = 0; index < cp_table_column_count(other); index++) {
		const cp_column *source = cp_table_column(other, index);
		const cp_column *twin = prefixed_twin(other, source, table);

		g_hash_table_add(filled, copy_column(table, twin ? twin : source, first_row, source,
						     cp_table_row_count(other)));
	}
	for (size_t index = 0; index < cp_table_column_count(table); index++) {
		cp_column *column = cp_table_column(table, index);

		if (!g_hash_table_contains(filled, column)) {
			fill_unseen(column, first_row, cp_table_row_count(table));
		}
	}
}

void cp_table_name_input(cp_table *table, const char *path)
{
	cp_column *inputs = cp_table_ensure_column(table, CP_INPUT_HEADER, CP_COLUMN_TEXT);

	for (size_t row = 0; row < cp_table_row_count(table); row++) {
		if (!cp_column_text(inputs, row)) {
			cp_column_set_text(inputs, row, path);
		}
	}
}
