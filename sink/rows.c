/* SPDX-License-Identifier: MIT */
#include "sink/rows.h"

#include <math.h>

#include "sink/accounts.h"

typedef struct {
	char *header;
	/* NULL until it is in the table. */
	cp_column *column;
} event_column;

struct cp_rows {
	cp_readout *readout;
	/* Of event_column. They have numbers, so that counting needs no look-up. */
	GArray *columns;
	GHashTable *number_of_header;
};

cp_rows *cp_rows_new(cp_readout *readout)
{
	cp_rows *rows = g_new(cp_rows, 1);

	rows->readout = readout;
	rows->columns = g_array_new(FALSE, FALSE, sizeof(event_column));
	rows->number_of_header = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
	return rows;
}

void cp_rows_free(cp_rows *rows)
{
	g_array_unref(rows->columns);
	g_hash_table_unref(rows->number_of_header);
	g_free(rows);
}

void cp_rows_empty(cp_rows *rows)
{
	cp_table_free(rows->readout->table);
	rows->readout->table = cp_table_new();
	for (size_t number = 0; number < rows->columns->len; number++) {
		g_array_index(rows->columns, event_column, number).column = NULL;
	}
}

size_t cp_rows_column(cp_rows *rows, const char *header)
{
	event_column added = {0};
	void *number;

	if (g_hash_table_lookup_extended(rows->number_of_header, header, NULL, &number)) {
		return GPOINTER_TO_SIZE(number);
	}
	added.header = g_strdup(header);
	g_hash_table_insert(rows->number_of_header, added.header,
			    GSIZE_TO_POINTER(rows->columns->len));
	g_array_append_val(rows->columns, added);
	return rows->columns->len - 1;
}

void cp_rows_set_number(cp_rows *rows, size_t row, const char *header, double number)
{
	cp_column_set_number(
		cp_table_ensure_column(rows->readout->table, header, CP_COLUMN_NUMBERS), row,
		isfinite(number) ? number : NAN);
}

void cp_rows_set_text(cp_rows *rows, size_t row, const char *header, const char *text)
{
	cp_column_set_text(cp_table_ensure_column(rows->readout->table, header, CP_COLUMN_TEXT),
			   row, text);
}

/* Ids and times are kept as text, since they have more digits than a double. */
static void set_bookkeeping(cp_rows *rows, size_t row, const cp_window *window)
{
	const gboolean has_time = window->begin_ns != CP_NO_TIME && window->end_ns != CP_NO_TIME;
	const uint64_t duration_ns = (uint64_t)window->end_ns - (uint64_t)window->begin_ns;
	char text[G_ASCII_DTOSTR_BUF_SIZE];

	g_snprintf(text, sizeof(text), "%" G_GUINT64_FORMAT, window->id);
	cp_rows_set_text(rows, row, "window", text);
	g_snprintf(text, sizeof(text), "%" G_GINT64_FORMAT, window->begin_ns);
	cp_rows_set_text(rows, row, "begin_ns", has_time ? text : NULL);
	cp_rows_set_number(rows, row, "status", window->status);
	cp_rows_set_number(rows, row, "lost_events", (double)window->lost_events);
	cp_rows_set_number(rows, row, CP_DURATION_HEADER, has_time ? (double)duration_ns : NAN);
}

static void set_amounts(cp_rows *rows, size_t row, const GArray *amounts)
{
	for (size_t index = 0; index < amounts->len; index++) {
		const cp_amount *cell = &g_array_index(amounts, cp_amount, index);
		event_column *target = &g_array_index(rows->columns, event_column, cell->column);

		if (cell->amount == 0) {
			continue;
		}
		if (!target->column) {
			target->column =
				cp_table_ensure_sparse(rows->readout->table, target->header);
		}
		cp_column_set_number(target->column, row,
				     isfinite(cell->amount) ? cell->amount : NAN);
	}
}

size_t cp_rows_add(cp_rows *rows, const cp_window *window, const GArray *amounts)
{
	const size_t row = cp_table_add_sparse_rows(rows->readout->table, 1);

	set_bookkeeping(rows, row, window);
	for (size_t index = 0; index < cp_config_count(window->config); index++) {
		const char *name = cp_config_name(window->config, index);
		g_autofree char *header = cp_header_for_setting(name);

		cp_rows_set_text(rows, row, header, cp_config_value(window->config, index));
	}
	set_amounts(rows, row, amounts);
	return row;
}
