/* SPDX-License-Identifier: MIT */
#include "table/table.h"

#include <math.h>
#include <string.h>

#include "base/text.h"

struct cp_column {
	char *header;
	const char *name;
	cp_column_kind kind;
	cp_role role;
	cp_table *table;
	cp_cells cells;

	/* NULL in a column of numbers. */
	GArray *levels;
	GPtrArray *level_texts;
	GHashTable *level_of_text;
};

struct cp_table {
	size_t row_count;
	GPtrArray *columns;
	GHashTable *column_of_header;
	/* Those that a new row lengthens, and whether that list is still right. */
	GPtrArray *dense_columns;
	_Atomic gboolean knows_dense_columns;
};

static const char *const bookkeeping_headers[] = {
	"table_version", "window", "begin_ns", "status",   "lost_events",
	"trace",         "run",    "minimize", "maximize", NULL,
};

cp_role cp_header_role(const char *header)
{
	switch (cp_header_kind(header)) {
	case CP_KIND_OPTION:
		return CP_ROLE_OPTION;
	case CP_KIND_FIXED:
		return CP_ROLE_FIXED;
	case CP_KIND_METRIC:
		return CP_ROLE_METRIC;
	case CP_KIND_NOTE:
		return CP_ROLE_NOTE;
	default:
		return g_strv_contains(bookkeeping_headers, header) ? CP_ROLE_NOTE : CP_ROLE_EVENT;
	}
}

static inline GArray *numbers_of(const cp_column *column)
{
	GArray *dense = column->cells.dense;

	if (G_LIKELY(dense)) {
		return dense;
	}
	column->table->knows_dense_columns = FALSE;
	return cp_cells_spread((cp_cells *)&column->cells, column->table->row_count);
}

static void add_missing_cells(cp_column *column, size_t count)
{
	GArray *numbers = numbers_of(column);
	const size_t first = numbers->len;

	g_array_set_size(numbers, first + count);
	if (column->levels) {
		g_array_set_size(column->levels, first + count);
	}
	for (size_t row = first; row < first + count; row++) {
		g_array_index(numbers, double, row) = NAN;
		if (column->levels) {
			g_array_index(column->levels, int, row) = CP_NO_LEVEL;
		}
	}
}

static void start_levels(cp_column *column)
{
	column->levels = g_array_new(FALSE, FALSE, sizeof(int));
	g_array_set_size(column->levels, numbers_of(column)->len);
	column->level_texts = g_ptr_array_new_with_free_func(g_free);
	column->level_of_text = g_hash_table_new(g_str_hash, g_str_equal);
}

static void clear_levels(cp_column *column)
{
	g_clear_pointer(&column->levels, g_array_unref);
	g_clear_pointer(&column->level_texts, g_ptr_array_unref);
	g_clear_pointer(&column->level_of_text, g_hash_table_unref);
}

static void convert_to_text(cp_column *column)
{
	if (column->levels) {
		return;
	}
	start_levels(column);
	for (size_t row = 0; row < column->levels->len; row++) {
		cp_column_set_number(column, row, cp_column_numbers(column)[row]);
	}
}

static void free_column(void *data)
{
	cp_column *column = data;

	clear_levels(column);
	cp_cells_clear(&column->cells);
	g_free(column->header);
	g_free(column);
}

cp_table *cp_table_new(void)
{
	cp_table *table = g_new0(cp_table, 1);

	table->columns = g_ptr_array_new_with_free_func(free_column);
	table->dense_columns = g_ptr_array_new();
	table->column_of_header = g_hash_table_new(g_str_hash, g_str_equal);
	return table;
}

void cp_table_free(cp_table *table)
{
	if (table) {
		g_hash_table_unref(table->column_of_header);
		g_ptr_array_unref(table->dense_columns);
		g_ptr_array_unref(table->columns);
		g_free(table);
	}
}

size_t cp_table_row_count(const cp_table *table)
{
	return table->row_count;
}

size_t cp_table_column_count(const cp_table *table)
{
	return table->columns->len;
}

cp_column *cp_table_column(const cp_table *table, size_t index)
{
	return g_ptr_array_index(table->columns, index);
}

size_t cp_table_add_row(cp_table *table)
{
	for (size_t index = 0; index < table->columns->len; index++) {
		add_missing_cells(cp_table_column(table, index), 1);
	}
	return table->row_count++;
}

static void list_dense_columns(cp_table *table)
{
	g_ptr_array_set_size(table->dense_columns, 0);
	for (size_t index = 0; index < table->columns->len; index++) {
		if (cp_table_column(table, index)->cells.dense) {
			g_ptr_array_add(table->dense_columns, cp_table_column(table, index));
		}
	}
	table->knows_dense_columns = TRUE;
}

size_t cp_table_add_sparse_rows(cp_table *table, size_t count)
{
	if (!table->knows_dense_columns) {
		list_dense_columns(table);
	}
	for (size_t index = 0; index < table->dense_columns->len; index++) {
		cp_column *column = table->dense_columns->pdata[index];

		if (column->cells.sparse && !column->levels) {
			g_array_set_size(column->cells.dense, table->row_count + count);
		} else {
			add_missing_cells(column, count);
		}
	}
	table->row_count += count;
	return table->row_count - count;
}

static cp_column *add_column(cp_table *table, const char *header, cp_column_type type)
{
	const cp_column_kind kind = cp_header_kind(header);
	const gboolean is_plain_text = type == CP_COLUMN_TEXT && kind == CP_KIND_PLAIN;
	cp_column *column = g_new0(cp_column, 1);

	column->header = g_strdup(header);
	column->name = cp_header_name(column->header);
	column->kind = kind;
	column->role = is_plain_text ? CP_ROLE_NOTE : cp_header_role(header);
	column->table = table;
	g_ptr_array_add(table->columns, column);
	g_hash_table_insert(table->column_of_header, column->header, column);
	return column;
}

cp_column *cp_table_ensure_column(cp_table *table, const char *header, cp_column_type type)
{
	cp_column *column = cp_table_lookup(table, header);

	if (!column) {
		column = add_column(table, header, type);
		column->cells.dense =
			g_array_sized_new(FALSE, FALSE, sizeof(double), table->row_count);
		add_missing_cells(column, table->row_count);
		table->knows_dense_columns = FALSE;
	}
	if (type == CP_COLUMN_TEXT) {
		convert_to_text(column);
	}
	return column;
}

cp_column *cp_table_ensure_sparse(cp_table *table, const char *header)
{
	cp_column *column = cp_table_lookup(table, header);

	if (!column) {
		column = add_column(table, header, CP_COLUMN_NUMBERS);
		column->cells.sparse = g_array_new(FALSE, FALSE, sizeof(cp_cell));
	}
	return column;
}

const GArray *cp_column_sparse_cells(const cp_column *column)
{
	return column->cells.dense ? NULL : column->cells.sparse;
}

void cp_table_remove_column(cp_table *table, cp_column *column)
{
	g_hash_table_remove(table->column_of_header, column->header);
	g_ptr_array_remove(table->columns, column);
	table->knows_dense_columns = FALSE;
}

cp_column *cp_table_lookup(const cp_table *table, const char *header)
{
	return g_hash_table_lookup(table->column_of_header, header);
}

cp_column *cp_table_bookkeeping(const cp_table *table, const char *header)
{
	cp_column *column = cp_table_lookup(table, header);

	return column && column->role == CP_ROLE_NOTE ? column : NULL;
}

void cp_column_copy_cell(cp_column *target, size_t target_row, const cp_column *source, size_t row)
{
	if (source->levels) {
		cp_column_set_text(target, target_row, cp_column_text(source, row));
	} else {
		cp_column_set_number(target, target_row, cp_column_numbers(source)[row]);
	}
}

cp_table *cp_table_select_rows(const cp_table *table, const size_t *rows, size_t count)
{
	cp_table *selection = cp_table_new();

	selection->row_count = count;
	for (size_t index = 0; index < table->columns->len; index++) {
		const cp_column *source = cp_table_column(table, index);
		cp_column *target = cp_table_ensure_column(selection, source->header,
							   cp_column_get_type(source));

		target->role = source->role;
		for (size_t row = 0; row < count; row++) {
			cp_column_copy_cell(target, row, source, rows[row]);
		}
	}
	return selection;
}

const char *cp_column_header(const cp_column *column)
{
	return column->header;
}

cp_column_kind cp_column_get_kind(const cp_column *column)
{
	return column->kind;
}

const char *cp_column_name(const cp_column *column)
{
	return column->name;
}

cp_column_type cp_column_get_type(const cp_column *column)
{
	return column->levels ? CP_COLUMN_TEXT : CP_COLUMN_NUMBERS;
}

cp_role cp_column_role(const cp_column *column)
{
	return column->role;
}

void cp_column_set_role(cp_column *column, cp_role role)
{
	column->role = role;
}

const double *cp_column_numbers(const cp_column *column)
{
	return (const double *)numbers_of(column)->data;
}

gboolean cp_column_is_numeric(const cp_column *column)
{
	for (size_t row = 0; column->levels && row < column->levels->len; row++) {
		if (cp_column_text(column, row) && isnan(cp_column_numbers(column)[row])) {
			return FALSE;
		}
	}
	return TRUE;
}

gboolean cp_column_is_missing(const cp_column *column, size_t row)
{
	return column->levels ? cp_column_levels(column)[row] == CP_NO_LEVEL
			      : isnan(cp_column_numbers(column)[row]) != 0;
}

void cp_column_drop_text(cp_column *column)
{
	clear_levels(column);
}

void cp_column_set_number(cp_column *column, size_t row, double number)
{
	char buffer[G_ASCII_DTOSTR_BUF_SIZE];

	g_assert(row < column->table->row_count);
	if (column->levels) {
		cp_column_set_text(column, row,
				   isnan(number) ? NULL : cp_format_number(number, buffer));
	} else if (column->cells.dense || !cp_cells_append(&column->cells, row, number)) {
		g_array_index(numbers_of(column), double, row) = number;
	}
}

const char *cp_column_text(const cp_column *column, size_t row)
{
	const int level = cp_column_levels(column)[row];

	return level == CP_NO_LEVEL ? NULL : cp_column_level(column, level);
}

static int ensure_level(cp_column *column, const char *text)
{
	void *level = NULL;
	char *copy;

	if (g_hash_table_lookup_extended(column->level_of_text, text, NULL, &level)) {
		return GPOINTER_TO_INT(level);
	}
	copy = g_strdup(text);
	g_hash_table_insert(column->level_of_text, copy, GINT_TO_POINTER(column->level_texts->len));
	g_ptr_array_add(column->level_texts, copy);
	return column->level_texts->len - 1;
}

static double number_or_nan(const char *text)
{
	double number;

	return text && cp_parse_number(text, &number) ? number : NAN;
}

void cp_column_set_text(cp_column *column, size_t row, const char *text)
{
	g_assert(column->levels && row < column->levels->len);
	g_array_index(column->levels, int, row) = text ? ensure_level(column, text) : CP_NO_LEVEL;
	g_array_index(numbers_of(column), double, row) = number_or_nan(text);
}

size_t cp_column_level_count(const cp_column *column)
{
	return column->level_texts->len;
}

const char *cp_column_level(const cp_column *column, size_t level)
{
	return g_ptr_array_index(column->level_texts, level);
}

const int *cp_column_levels(const cp_column *column)
{
	return (const int *)column->levels->data;
}

int cp_column_find_level(const cp_column *column, const char *text)
{
	void *found = NULL;

	if (g_hash_table_lookup_extended(column->level_of_text, text, NULL, &found)) {
		return GPOINTER_TO_INT(found);
	}
	for (size_t level = 0; level < cp_column_level_count(column); level++) {
		if (cp_same_value(cp_column_level(column, level), text)) {
			return level;
		}
	}
	return CP_NO_LEVEL;
}

/* Of the spellings of one number the shortest comes first, and so names the level. */
static int compare_levels(const void *left_level, const void *right_level, void *texts)
{
	const char *left = g_ptr_array_index((GPtrArray *)texts, *(const int *)left_level);
	const char *right = g_ptr_array_index((GPtrArray *)texts, *(const int *)right_level);
	const double left_number = number_or_nan(left);
	const double right_number = number_or_nan(right);

	if (!isnan(left_number) != !isnan(right_number)) {
		return isnan(left_number) ? 1 : -1;
	}
	if (left_number < right_number || left_number > right_number) {
		return left_number < right_number ? -1 : 1;
	}
	if (!isnan(left_number) && cp_number_is_padded(left) != cp_number_is_padded(right)) {
		return cp_number_is_padded(left) ? 1 : -1;
	}
	if (!isnan(left_number) && strlen(left) != strlen(right)) {
		return strlen(left) < strlen(right) ? -1 : 1;
	}
	return strcmp(left, right);
}

static GArray *sorted_levels_in_use(const cp_column *column)
{
	g_autofree gboolean *seen = g_new0(gboolean, cp_column_level_count(column));
	GArray *in_use = g_array_new(FALSE, FALSE, sizeof(int));

	for (size_t row = 0; row < column->levels->len; row++) {
		const int level = cp_column_levels(column)[row];

		if (level != CP_NO_LEVEL && !seen[level]) {
			seen[level] = TRUE;
			g_array_append_val(in_use, level);
		}
	}
	g_array_sort_with_data(in_use, compare_levels, column->level_texts);
	return in_use;
}

void cp_column_normalize_levels(cp_column *column)
{
	g_autoptr(GArray) in_use = NULL;
	g_autoptr(GPtrArray) old_texts = NULL;
	g_autofree int *new_level = NULL;
	const char *spelling = NULL;

	convert_to_text(column);
	in_use = sorted_levels_in_use(column);
	old_texts = column->level_texts;
	new_level = g_new(int, old_texts->len);
	column->level_texts = g_ptr_array_new_with_free_func(g_free);
	g_hash_table_remove_all(column->level_of_text);

	for (size_t index = 0; index < in_use->len; index++) {
		const int level = g_array_index(in_use, int, index);

		if (!spelling || !cp_same_value(spelling, old_texts->pdata[level])) {
			spelling = old_texts->pdata[level];
		}
		new_level[level] = ensure_level(column, spelling);
	}
	for (size_t row = 0; row < column->levels->len; row++) {
		int *level = &g_array_index(column->levels, int, row);

		if (*level != CP_NO_LEVEL) {
			*level = new_level[*level];
		}
	}
}

void cp_column_remove_level(cp_column *column, int level)
{
	for (size_t row = 0; row < column->levels->len; row++) {
		if (cp_column_levels(column)[row] == level) {
			cp_column_set_text(column, row, NULL);
		}
	}
	cp_column_normalize_levels(column);
}
