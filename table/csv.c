/* SPDX-License-Identifier: MIT */
#include "table/csv.h"

#include <string.h>

#include "base/text.h"
#include "table/decode.h"

/* A part is about a megabyte, and has enough rows to be worth finding its place in each column. */
#define PART_CELLS 400000
#define MIN_PART_ROWS 16

void cp_csv_text(GString *csv, const char *text)
{
	g_autofree char *valid = NULL;
	gboolean is_quoted;

	if (!text) {
		g_string_append_c(csv, ',');
		return;
	}
	if (!g_utf8_validate(text, -1, NULL)) {
		text = valid = cp_escape_stray_bytes(text);
	}
	is_quoted = *text == '\0' || strpbrk(text, ",;\"\t\r\n") || *text == ' ' ||
		    g_str_has_suffix(text, " ");
	g_string_append(csv, is_quoted ? "\"" : "");
	g_string_append(csv, cp_looks_like_formula(text) ? "'" : "");
	for (; *text; text++) {
		if (*text == '"') {
			g_string_append_c(csv, '"');
		}
		g_string_append_c(csv, *text);
	}
	g_string_append(csv, is_quoted ? "\"," : ",");
}

void cp_csv_number(GString *csv, double number)
{
	char buffer[G_ASCII_DTOSTR_BUF_SIZE];

	g_string_append(csv, cp_format_number(number, buffer));
	g_string_append_c(csv, ',');
}

void cp_csv_end_row(GString *csv)
{
	if (csv->len > 0 && csv->str[csv->len - 1] == ',') {
		g_string_truncate(csv, csv->len - 1);
	}
	g_string_append_c(csv, '\n');
}

void cp_csv_row(GString *csv, const char *const *cells)
{
	for (; *cells; cells++) {
		cp_csv_text(csv, *cells);
	}
	cp_csv_end_row(csv);
}

/* The rows' files matter only where some rows share one. */
static const cp_column *find_needless_column(const cp_table *table)
{
	const cp_column *inputs = cp_table_lookup(table, CP_INPUT_HEADER);

	return inputs && cp_column_get_type(inputs) == CP_COLUMN_TEXT &&
			       cp_column_level_count(inputs) == cp_table_row_count(table)
		       ? inputs
		       : NULL;
}

/* A column on its way out. */
typedef struct {
	const cp_column *column;
	/* If it is sparse, the cells that are yet to come; and the row of the next, or SIZE_MAX. */
	const cp_cell *next;
	const cp_cell *end;
	size_t next_row;
} column_writer;

static column_writer start_column(const cp_column *column, size_t first_row)
{
	const GArray *cells = cp_column_sparse_cells(column);
	column_writer writer = {.column = column};

	if (!cells || cells->len == 0) {
		writer.next_row = cells ? SIZE_MAX : 0;
		return writer;
	}
	writer.next = (const cp_cell *)cells->data;
	writer.end = writer.next + cells->len;
	for (const cp_cell *high = writer.end; writer.next < high;) {
		const cp_cell *middle = writer.next + (high - writer.next) / 2;

		if (middle->row < first_row) {
			writer.next = middle + 1;
		} else {
			high = middle;
		}
	}
	writer.next_row = writer.next < writer.end ? writer.next->row : SIZE_MAX;
	return writer;
}

static void append_cell(GString *csv, column_writer *writer, size_t row)
{
	if (writer->next) {
		cp_csv_number(csv, writer->next++->number);
		writer->next_row = writer->next < writer->end ? writer->next->row : SIZE_MAX;
	} else if (cp_column_get_type(writer->column) == CP_COLUMN_TEXT) {
		cp_csv_text(csv, cp_column_text(writer->column, row));
	} else {
		cp_csv_number(csv, cp_column_numbers(writer->column)[row]);
	}
}

static void append_row(GString *csv, column_writer *writers, size_t count, size_t row)
{
	cp_csv_number(csv, CP_TABLE_VERSION);
	for (size_t index = 0; index < count; index++) {
		const size_t length = csv->len;
		size_t zero_count = 0;

		for (; index < count && writers[index].next_row > row; index++) {
			zero_count++;
		}
		if (zero_count > 0) {
			char *zeros = g_string_set_size(csv, length + 2 * zero_count)->str + length;

			for (size_t place = 0; place < zero_count; place++) {
				memcpy(zeros + 2 * place, (const char[]){'0', ','}, 2);
			}
		}
		if (index < count) {
			append_cell(csv, &writers[index], row);
		}
	}
	cp_csv_end_row(csv);
}

gboolean cp_csv_append_part(GString *csv, const cp_table *table, size_t part)
{
	const cp_column *needless = find_needless_column(table);
	const size_t rows_each =
		MAX(MIN_PART_ROWS, PART_CELLS / (cp_table_column_count(table) + 1));
	const size_t first_row = part > 0 ? (part - 1) * rows_each : 0;
	const size_t end_row = MIN(part * rows_each, cp_table_row_count(table));
	g_autofree column_writer *writers = g_new(column_writer, cp_table_column_count(table));
	size_t count = 0;

	for (size_t index = 0; index < cp_table_column_count(table); index++) {
		if (cp_table_column(table, index) != needless) {
			writers[count++] = start_column(cp_table_column(table, index), first_row);
		}
	}
	if (part == 0) {
		cp_csv_text(csv, CP_TABLE_VERSION_HEADER);
		for (size_t index = 0; index < count; index++) {
			cp_csv_text(csv, cp_column_header(writers[index].column));
		}
		cp_csv_end_row(csv);
	}
	for (size_t row = first_row; row < end_row; row++) {
		append_row(csv, writers, count, row);
	}
	return part == 0 || first_row < end_row;
}

void cp_csv_append_table(GString *csv, const cp_table *table)
{
	for (size_t part = 0; cp_csv_append_part(csv, table, part); part++) {
	}
}
