/* SPDX-License-Identifier: MIT */
#include "table/records.h"

#include <string.h>

#include "base/error.h"
#include "base/quantity.h"
#include "base/text.h"
#include "table/decode.h"
#include "table/numerals.h"
#include "table/table.h"

/* Composing accents takes quadratic time on some text, and no name is this long. */
#define MAX_NORMALIZED_LENGTH 1024

struct cp_records {
	char *name;
	cp_grid *grid;
	/* Written by `causalperf table` and not saved again by another program: text is exact. */
	gboolean is_verbatim;
	gboolean keeps_infinity;
	size_t header;
	/* Indexes into the grid. */
	GArray *rows;
	GArray *columns;
	/* Each header's place in `columns`, plus one. */
	GHashTable *place_of_header;
};

/* How the cells of a column could be numbers. */
typedef struct {
	/* The decimal marks that fit every cell; 0 if some cell is text. */
	unsigned marks;
	/* The first row whose value depends on the mark, or -1. */
	gssize ambiguous_row;
	/* Whether words stand among the numbers, as where runs failed. */
	gboolean has_words;
	/* Whether each number has a unit after it. */
	gboolean has_units;
} column_spelling;

static size_t grid_row(const cp_records *records, size_t row)
{
	return g_array_index(records->rows, size_t, row);
}

static size_t grid_column(const cp_records *records, size_t column)
{
	return g_array_index(records->columns, size_t, column);
}

static gboolean needs_tidying(const char *cell)
{
	return *cell == '\0' || g_ascii_isspace(*cell) || g_ascii_isspace(cell[strlen(cell) - 1]) ||
	       !g_str_is_ascii(cell);
}

/* Without the spaces around it, and with accents composed; NULL if nothing is left. */
static char *tidied(const char *cell)
{
	const char *end = cell + strlen(cell);

	while (g_unichar_isspace(g_utf8_get_char(cell))) {
		cell = g_utf8_next_char(cell);
	}
	while (end > cell && g_unichar_isspace(g_utf8_get_char(g_utf8_prev_char(end)))) {
		end = g_utf8_prev_char(end);
	}
	if (end - cell > MAX_NORMALIZED_LENGTH) {
		return g_strndup(cell, end - cell);
	}
	return end > cell ? g_utf8_normalize(cell, end - cell, G_NORMALIZE_NFC) : NULL;
}

static void tidy_cells(cp_records *records)
{
	cp_grid *grid = records->grid;

	for (size_t row = 0; row < cp_grid_row_count(grid); row++) {
		for (size_t column = 0; column < cp_grid_width(grid, row); column++) {
			const char *cell = cp_grid_cell(grid, row, column);

			if (cell && *cell == '\'' && cp_looks_like_formula(cell)) {
				cp_grid_set_cell(grid, row, column, ++cell);
			}
			if (cell && !records->is_verbatim && needs_tidying(cell)) {
				g_autofree char *tidy = tidied(cell);

				cp_grid_set_cell(grid, row, column, tidy);
			}
		}
	}
}

static gboolean is_unnamed(const char *header)
{
	return !header || *header == '\0' || g_str_has_prefix(header, "Unnamed: ");
}

/* Whether a column of the grid only numbers the rows, from 0 or from 1. */
static gboolean counts_rows(const cp_records *records, size_t column)
{
	double first = 0;

	for (size_t row = 0; row < records->rows->len; row++) {
		const char *cell = cp_grid_cell(records->grid, grid_row(records, row), column);
		double number;

		if (!cell || !cp_parse_number(cell, &number)) {
			return FALSE;
		}
		first = row == 0 ? number : first;
		if (number != first + row) {
			return FALSE;
		}
	}
	return records->rows->len > 2 && (first == 0 || first == 1);
}

static gboolean is_empty(const cp_records *records, size_t column)
{
	for (size_t row = 0; row < records->rows->len; row++) {
		if (cp_grid_cell(records->grid, grid_row(records, row), column)) {
			return FALSE;
		}
	}
	return TRUE;
}

/* Keeps the columns that have a name, less the index that pandas and R put first. */
static gboolean choose_columns(cp_records *records, cp_warnings *warnings, GError **error)
{
	static const char *const index_names[] = {"index", "level_0", NULL};
	const size_t width = cp_grid_width(records->grid, records->header);
	size_t first_dropped = 0;

	if (width * records->rows->len > CP_MAX_CELLS) {
		return cp_fail_input(error, "%s: a table may have %d cells. Leave some out.",
				     records->name, CP_MAX_CELLS);
	}
	for (size_t column = 0; column < width; column++) {
		const char *header = cp_grid_cell(records->grid, records->header, column);
		const gboolean is_leading = records->columns->len == 0;

		if (is_unnamed(header)) {
			if (!is_leading && !first_dropped && !is_empty(records, column)) {
				first_dropped = column + 1;
			}
		} else if (cp_records_find(records, header) >= 0) {
			return cp_fail_input(
				error, "%s, line %zu: two columns are named \"%s\". Rename one.",
				records->name, cp_grid_line(records->grid, records->header),
				header);
		} else if (!is_leading || !g_strv_contains(index_names, header) ||
			   !counts_rows(records, column)) {
			g_array_append_val(records->columns, column);
			g_hash_table_insert(records->place_of_header, (char *)header,
					    GUINT_TO_POINTER(records->columns->len));
		}
	}
	if (first_dropped) {
		cp_warn(warnings, "unnamed-column",
			"%s: left out the columns that have no name, such as column %zu.",
			records->name, first_dropped);
	}
	return records->columns->len > 0 ||
	       cp_fail_input(error, "%s names no column. Add a header.", records->name);
}

/* A configuration is kept as it was written: the CPUs "0,1" are not a tenth. */
static gboolean is_kept_as_written(const cp_records *records, size_t column)
{
	const cp_role role = cp_header_role(cp_records_header(records, column));

	return role != CP_ROLE_METRIC && role != CP_ROLE_EVENT &&
	       (records->is_verbatim ||
		(role != CP_ROLE_NOTE && cp_grid_separator(records->grid) == ','));
}

/* The number of a cell that has a unit, or NULL. Zero needs none. */
static char *without_unit(const char *cell)
{
	size_t length = strlen(cell);

	return cp_find_unit(cell, &length) || g_str_equal(cell, "0") ? g_strndup(cell, length)
								     : NULL;
}

static unsigned marks_of(const char *cell, gboolean has_unit)
{
	g_autofree char *number = has_unit ? without_unit(cell) : NULL;

	return has_unit && !number ? 0 : cp_numeral_marks(number ? number : cell);
}

static column_spelling survey_cells(const cp_records *records, size_t column, gboolean has_units)
{
	/* Beside "all", the CPUs "0,1" are no number. */
	const gboolean admits_words =
		cp_grid_separator(records->grid) != ',' ||
		cp_header_role(cp_records_header(records, column)) == CP_ROLE_METRIC;
	column_spelling spelling = {.ambiguous_row = -1, .has_units = has_units};
	size_t word_count = 0;

	spelling.marks = is_kept_as_written(records, column) ? 0 : CP_DECIMAL_EITHER;
	for (size_t row = 0; spelling.marks && row < records->rows->len; row++) {
		const char *cell = cp_records_cell(records, row, column);
		const unsigned marks = cell ? marks_of(cell, has_units) : 0;

		if (!cell || (!marks && cp_numeral_is_placeholder(cell))) {
			continue;
		}
		if (!marks && admits_words && cp_numeral_is_excuse(cell) &&
		    2 * ++word_count <= records->rows->len) {
			spelling.has_words = TRUE;
			continue;
		}
		spelling.marks &= marks;
		if (spelling.ambiguous_row < 0 && strpbrk(cell, ".,")) {
			spelling.ambiguous_row = row;
		}
	}
	return spelling;
}

/* A stored table has its text as it was meant. */
static column_spelling survey_spelling(const cp_records *records, size_t column)
{
	const column_spelling plain = survey_cells(records, column, FALSE);

	return plain.marks || records->is_verbatim ? plain : survey_cells(records, column, TRUE);
}

/*
 * Settles on one mark for a column, or on none if it is text. `evidence` has each mark that some
 * column of the file cannot do without.
 */
static gboolean settle_mark(const cp_records *records, size_t column, column_spelling *spelling,
			    unsigned evidence, cp_warnings *warnings, GError **error)
{
	const gboolean has_commas = cp_grid_separator(records->grid) == ',';
	const char *example;
	size_t line;

	if (spelling->ambiguous_row < 0 || spelling->marks <= CP_DECIMAL_POINT) {
		spelling->marks &= CP_DECIMAL_POINT;
		return TRUE;
	}
	example = cp_records_cell(records, spelling->ambiguous_row, column);
	line = cp_records_line(records, spelling->ambiguous_row);
	if (evidence == CP_DECIMAL_COMMA) {
		spelling->marks = CP_DECIMAL_COMMA;
		if (has_commas) {
			cp_warn(warnings, "decimal-comma",
				"%s: read commas in numbers as decimal marks.", records->name);
		}
	} else if (spelling->marks == CP_DECIMAL_COMMA) {
		spelling->marks = has_commas ? 0 : CP_DECIMAL_COMMA;
	} else if (has_commas || evidence == CP_DECIMAL_POINT ||
		   (cp_grid_separator(records->grid) == '\t' && !strchr(example, ','))) {
		spelling->marks = CP_DECIMAL_POINT;
	} else {
		return cp_fail_input(
			error,
			"%s, line %zu: \"%s\" in column \"%s\" could hold a decimal mark or a "
			"thousands separator. Save the table with commas between cells and decimal points.",
			records->name, line, example, cp_records_header(records, column));
	}
	return TRUE;
}

/* The unit stays (table/quantities.h), and so does other text, since it may be an option's value.
 */
static void respell_quantities(cp_records *records, size_t column, cp_decimal_mark mark)
{
	for (size_t row = 0; row < records->rows->len; row++) {
		const char *cell = cp_records_cell(records, row, column);
		g_autofree char *number = cell ? without_unit(cell) : NULL;
		char plain[CP_NUMERAL_SIZE];

		if (number && cp_numeral_respell(number, mark, plain)) {
			g_autofree char *whole = g_strconcat(plain, cell + strlen(number), NULL);

			cp_grid_set_cell(records->grid, grid_row(records, row),
					 grid_column(records, column), whole);
		}
	}
}

static void respell_column(cp_records *records, size_t column, const column_spelling *spelling,
			   cp_warnings *warnings)
{
	gboolean has_warned = FALSE;

	for (size_t row = 0; row < records->rows->len; row++) {
		const char *cell = cp_records_cell(records, row, column);
		char plain[CP_NUMERAL_SIZE];
		gboolean is_number;

		if (!cell || cell[strspn(cell, G_CSET_DIGITS)] == '\0') {
			continue;
		}
		is_number = cp_numeral_respell(cell, spelling->marks, plain);
		if (!is_number && (spelling->has_words ||
				   (records->keeps_infinity && cp_numeral_is_infinity(cell)))) {
			continue;
		}
		if (!is_number && !has_warned) {
			has_warned = TRUE;
			cp_warn(warnings, "missing-cells",
				"%s, line %zu: \"%s\" in column \"%s\" counts as missing.",
				records->name, cp_records_line(records, row), cell,
				cp_records_header(records, column));
		}
		if (!is_number || !g_str_equal(plain, cell)) {
			cp_grid_set_cell(records->grid, grid_row(records, row),
					 grid_column(records, column), is_number ? plain : NULL);
		}
	}
}

static gboolean respell_numbers(cp_records *records, cp_warnings *warnings, GError **error)
{
	const size_t count = records->columns->len;
	g_autofree column_spelling *spellings = g_new(column_spelling, count);
	const size_t earlier_warnings = warnings ? cp_warnings_count(warnings) : 0;
	unsigned evidence = records->is_verbatim ? CP_DECIMAL_POINT : 0;

	for (size_t column = 0; column < count; column++) {
		spellings[column] = survey_spelling(records, column);
		if (spellings[column].marks != CP_DECIMAL_EITHER) {
			evidence |= spellings[column].marks;
		}
	}
	for (size_t column = 0; column < count; column++) {
		/* A few columns make the point; a wide table could have thousands. */
		if (warnings && cp_warnings_count(warnings) >= earlier_warnings + 5) {
			warnings = NULL;
		}
		if (!settle_mark(records, column, &spellings[column], evidence, warnings, error)) {
			return FALSE;
		}
		if (spellings[column].marks && spellings[column].has_units) {
			respell_quantities(records, column, spellings[column].marks);
		} else if (spellings[column].marks) {
			respell_column(records, column, &spellings[column], warnings);
		}
	}
	return TRUE;
}

/* numpy.savetxt writes its header as a comment. */
static void uncomment_header(cp_records *records)
{
	const char *first = cp_grid_cell(records->grid, records->header, 0);

	if (first && g_str_has_prefix(first, "# ")) {
		cp_grid_set_cell(records->grid, records->header, 0, first + 2);
	}
}

static cp_records *records_new(const char *name)
{
	cp_records *records = g_new0(cp_records, 1);

	records->name = g_strdup(name);
	records->columns = g_array_new(FALSE, FALSE, sizeof(size_t));
	records->place_of_header = g_hash_table_new(g_str_hash, g_str_equal);
	return records;
}

cp_records *cp_records_take_grid(const char *name, cp_grid *grid, size_t first_row,
				 cp_warnings *warnings, GError **error)
{
	g_autoptr(cp_records) records = records_new(name);

	records->grid = grid;
	records->keeps_infinity = TRUE;
	records->rows = g_array_new(FALSE, FALSE, sizeof(size_t));
	for (size_t row = first_row; row < cp_grid_row_count(grid); row++) {
		g_array_append_val(records->rows, row);
	}
	tidy_cells(records);
	return choose_columns(records, warnings, error) && respell_numbers(records, warnings, error)
		       ? g_steal_pointer(&records)
		       : NULL;
}

cp_records *cp_records_parse(const char *name, const char *text, cp_row_kind kind,
			     cp_warnings *warnings, GError **error)
{
	g_autoptr(cp_records) records = records_new(name);
	gboolean ends_in_newline = g_str_has_suffix(text, "\n") || g_str_has_suffix(text, "\r");

	records->is_verbatim = cp_text_is_stored_table(text);
	records->keeps_infinity = kind == CP_ROWS_RUNS;
	if (kind == CP_ROWS_RUNS && records->is_verbatim) {
		kind = CP_ROWS_STORED;
		/* An editor that changes the ends of lines may leave out the last. */
		ends_in_newline |= text[strcspn(text, "\r\n")] == '\r';
	}
	records->grid = cp_grid_parse(name, text, records->is_verbatim ? ',' : '\0', error);
	if (!records->grid) {
		return NULL;
	}
	tidy_cells(records);
	if (!records->is_verbatim &&
	    !cp_layout_find_header(name, records->grid, &records->header, warnings, error)) {
		return NULL;
	}
	records->rows = cp_layout_find_data(name, records->grid, records->header, kind,
					    ends_in_newline, warnings, error);
	uncomment_header(records);
	if (!records->rows || !choose_columns(records, warnings, error) ||
	    !respell_numbers(records, warnings, error)) {
		return NULL;
	}
	return g_steal_pointer(&records);
}

cp_records *cp_records_read(const char *path, cp_warnings *warnings, GError **error)
{
	g_autofree char *text = cp_read_text_file(path, warnings, error);

	return text ? cp_records_parse(path, text, CP_ROWS_MEASUREMENTS, warnings, error) : NULL;
}

void cp_records_free(cp_records *records)
{
	if (records) {
		g_clear_pointer(&records->rows, g_array_unref);
		g_array_unref(records->columns);
		g_hash_table_unref(records->place_of_header);
		cp_grid_free(records->grid);
		g_free(records->name);
		g_free(records);
	}
}

size_t cp_records_row_count(const cp_records *records)
{
	return records->rows->len;
}

size_t cp_records_column_count(const cp_records *records)
{
	return records->columns->len;
}

const char *cp_records_header(const cp_records *records, size_t column)
{
	return cp_grid_cell(records->grid, records->header, grid_column(records, column));
}

int cp_records_find(const cp_records *records, const char *header)
{
	return GPOINTER_TO_INT(g_hash_table_lookup(records->place_of_header, header)) - 1;
}

const char *cp_records_cell(const cp_records *records, size_t row, size_t column)
{
	return cp_grid_cell(records->grid, grid_row(records, row), grid_column(records, column));
}

size_t cp_records_line(const cp_records *records, size_t row)
{
	return cp_grid_line(records->grid, grid_row(records, row));
}
