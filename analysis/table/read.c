/* SPDX-License-Identifier: MIT */
#include "analysis/table/read.h"

#include <csv.h>

#include "analysis/core/error.h"
#include "analysis/core/text.h"

static void on_cell(void *text, size_t length, void *data)
{
	GPtrArray *rows = data;

	g_ptr_array_add(rows->pdata[rows->len - 1], length ? g_strndup(text, length) : NULL);
}

static void on_row_end(G_GNUC_UNUSED int terminator, void *rows)
{
	g_ptr_array_add(rows, g_ptr_array_new_with_free_func(g_free));
}

static const char *cell_at(const GPtrArray *rows, size_t row, size_t index)
{
	const GPtrArray *cells = rows->pdata[row];

	return index < cells->len ? cells->pdata[index] : NULL;
}

static void add_column(cp_table *table, const GPtrArray *rows, size_t index)
{
	const char *header = cell_at(rows, 0, index) ? cell_at(rows, 0, index) : "";
	const cp_role role = cp_header_role(header);
	gboolean is_text = role != CP_ROLE_EVENT && role != CP_ROLE_METRIC;
	cp_column *column;
	double number;

	for (size_t row = 0; row < cp_table_row_count(table); row++) {
		const char *cell = cell_at(rows, row + 1, index);

		is_text |= cell && !cp_parse_number(cell, &number);
	}
	column =
		cp_table_ensure_column(table, header, is_text ? CP_COLUMN_TEXT : CP_COLUMN_NUMBERS);
	for (size_t row = 0; row < cp_table_row_count(table); row++) {
		const char *cell = cell_at(rows, row + 1, index);

		if (is_text) {
			cp_column_set_text(column, row, cell);
		} else if (cell && cp_parse_number(cell, &number)) {
			cp_column_set_number(column, row, number);
		}
	}
}

cp_table *cp_table_read(const char *path, G_GNUC_UNUSED cp_warnings *warnings, GError **error)
{
	g_autoptr(GPtrArray) rows =
		g_ptr_array_new_with_free_func((GDestroyNotify)g_ptr_array_unref);
	g_autofree char *text = NULL;
	struct csv_parser parser;
	cp_table *table;
	size_t length;

	if (!g_file_get_contents(path, &text, &length, error)) {
		return NULL;
	}
	on_row_end(0, rows);
	csv_init(&parser, 0);
	csv_parse(&parser, text, length, on_cell, on_row_end, rows);
	csv_fini(&parser, on_cell, on_row_end, rows);
	csv_free(&parser);

	table = cp_table_new();
	for (size_t row = 2; row < rows->len; row++) {
		cp_table_add_row(table);
	}
	for (size_t index = 0; index < ((GPtrArray *)rows->pdata[0])->len; index++) {
		add_column(table, rows, index);
	}
	return table;
}
