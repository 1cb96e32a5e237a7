/* SPDX-License-Identifier: MIT */
#include "table/grid.h"

#include <csv.h>
#include <string.h>

#include "base/error.h"

/* The separator is chosen from this much of the text. */
#define SAMPLE_LINES 100
#define SAMPLE_SIZE (1 << 20)

/* libcsv is fed this much at a time, so that a limit stops it early. */
#define FEED_SIZE (1 << 16)

typedef struct {
	guint first_cell;
	guint width;
	guint line;
} grid_row;

struct cp_grid {
	char separator;
	GStringChunk *texts;
	GPtrArray *cells;
	GArray *rows;

	/* While parsing. */
	grid_row open_row;
	gboolean row_has_content;
	guint line;
};

cp_grid *cp_grid_new(void)
{
	cp_grid *grid = g_new0(cp_grid, 1);

	grid->separator = ',';
	grid->texts = g_string_chunk_new(FEED_SIZE);
	grid->cells = g_ptr_array_new();
	grid->rows = g_array_new(FALSE, FALSE, sizeof(grid_row));
	return grid;
}

void cp_grid_add_row(cp_grid *grid, size_t line)
{
	g_array_append_vals(grid->rows, &(grid_row){grid->cells->len, 0, line}, 1);
}

void cp_grid_add_cell(cp_grid *grid, const char *text)
{
	g_ptr_array_add(grid->cells, text ? g_string_chunk_insert(grid->texts, text) : NULL);
	g_array_index(grid->rows, grid_row, grid->rows->len - 1).width++;
}

static void on_cell(void *text, size_t length, void *data)
{
	cp_grid *grid = data;

	g_ptr_array_add(grid->cells,
			text ? g_string_chunk_insert_len(grid->texts, text, length) : NULL);
	grid->open_row.width++;
	grid->row_has_content |= length > 0;
}

static gboolean is_too_large(const cp_grid *grid)
{
	return grid->open_row.width > CP_MAX_COLUMNS || grid->cells->len > CP_MAX_CELLS;
}

static void on_row_end(G_GNUC_UNUSED int terminator, void *data)
{
	cp_grid *grid = data;

	if (is_too_large(grid)) {
		return;
	}
	if (grid->row_has_content) {
		g_array_append_val(grid->rows, grid->open_row);
	} else {
		g_ptr_array_set_size(grid->cells, grid->open_row.first_cell);
	}
	grid->open_row = (grid_row){.first_cell = grid->cells->len, .line = grid->line + 1};
	grid->row_has_content = FALSE;
}

/* The length of the first line with its end, which may be LF, CRLF or CR. */
static size_t line_length(const char *text)
{
	const size_t length = strcspn(text, "\r\n");

	return length + (strncmp(text + length, "\r\n", 2) == 0 ? 2 : text[length] != '\0');
}

static void feed_line(cp_grid *grid, struct csv_parser *parser, const char *line, size_t length)
{
	/* With CSV_REPALL_NL both halves of a CRLF end a row; the second row is empty. */
	for (size_t done = 0; done < length && !is_too_large(grid); done += FEED_SIZE) {
		csv_parse(parser, line + done, MIN(length - done, FEED_SIZE), on_cell, on_row_end,
			  grid);
	}
}

/* Cuts the text, or a sample of it. `is_whole` tells whether it ended outside quotes. */
static cp_grid *cut(const char *text, char separator, gboolean is_sample, gboolean *is_whole)
{
	const unsigned char options = CSV_EMPTY_IS_NULL | CSV_REPALL_NL;
	cp_grid *grid = cp_grid_new();
	struct csv_parser parser;
	size_t offset = 0;

	grid->separator = separator;
	grid->open_row.line = 1;

	csv_init(&parser, options);
	csv_set_delim(&parser, separator);
	csv_set_blk_size(&parser, FEED_SIZE);
	while (text[offset] && !is_too_large(grid)) {
		const size_t length = line_length(text + offset);

		if (is_sample && (grid->rows->len >= SAMPLE_LINES || offset > SAMPLE_SIZE)) {
			break;
		}
		grid->line++;
		feed_line(grid, &parser, text + offset, length);
		offset += length;
	}
	/* A quote inside a cell, as in 3.5" disk, is text; one that is never closed is an error. */
	csv_set_opts(&parser, options | CSV_STRICT | CSV_STRICT_FINI);
	*is_whole = csv_fini(&parser, on_cell, on_row_end, grid) == 0;
	csv_free(&parser);
	return grid;
}

/* High when many rows have one width, and among equals when that width is large. */
static double regularity(const char *text, char separator)
{
	gboolean is_whole;
	g_autoptr(cp_grid) grid = cut(text, separator, TRUE, &is_whole);
	double best = is_too_large(grid) ? SAMPLE_LINES + 1 : 0;

	for (size_t row = 0; row < cp_grid_row_count(grid); row++) {
		const size_t width = cp_grid_width(grid, row);
		size_t alike = 0;

		for (size_t other = 0; width > 1 && other < cp_grid_row_count(grid); other++) {
			alike += cp_grid_width(grid, other) == width;
		}
		if (alike > 0) {
			best = MAX(best, alike + 1 - 1.0 / width);
		}
	}
	return best;
}

static char find_separator(const char *text)
{
	char separator = ',';
	double best = 0;

	/* Excel's hint. */
	if (g_str_has_prefix(text, "sep=") && text[4] > 0 && strchr("\r\n", text[5])) {
		return text[4];
	}
	/* A comma is the likeliest to be part of a cell, so it loses a tie. */
	for (const char *candidate = "\t;,"; *candidate; candidate++) {
		const double score = regularity(text, *candidate);

		if (score > best) {
			best = score;
			separator = *candidate;
		}
	}
	return separator;
}

cp_grid *cp_grid_parse(const char *name, const char *text, char separator, GError **error)
{
	gboolean is_whole;
	g_autoptr(cp_grid) grid =
		cut(text, separator ? separator : find_separator(text), FALSE, &is_whole);

	if (is_too_large(grid)) {
		cp_fail_input(
			error,
			"%s, line %u: a table may have %d columns and %d cells. Leave some out.",
			name, grid->line, CP_MAX_COLUMNS, CP_MAX_CELLS);
		return NULL;
	}
	if (!is_whole) {
		cp_fail_input(error,
			      "%s, line %u: a quote is never closed. Close it, or if the file was "
			      "cut short, remove that row.",
			      name, grid->open_row.line);
		return NULL;
	}
	return g_steal_pointer(&grid);
}

void cp_grid_free(cp_grid *grid)
{
	if (grid) {
		g_string_chunk_free(grid->texts);
		g_ptr_array_unref(grid->cells);
		g_array_unref(grid->rows);
		g_free(grid);
	}
}

char cp_grid_separator(const cp_grid *grid)
{
	return grid->separator;
}

size_t cp_grid_row_count(const cp_grid *grid)
{
	return grid->rows->len;
}

static const grid_row *row_at(const cp_grid *grid, size_t row)
{
	return &g_array_index(grid->rows, grid_row, row);
}

size_t cp_grid_width(const cp_grid *grid, size_t row)
{
	return row_at(grid, row)->width;
}

size_t cp_grid_line(const cp_grid *grid, size_t row)
{
	return row_at(grid, row)->line;
}

const char *cp_grid_cell(const cp_grid *grid, size_t row, size_t column)
{
	if (column >= cp_grid_width(grid, row)) {
		return NULL;
	}
	return grid->cells->pdata[row_at(grid, row)->first_cell + column];
}

void cp_grid_set_cell(cp_grid *grid, size_t row, size_t column, const char *text)
{
	g_assert(column < cp_grid_width(grid, row));
	grid->cells->pdata[row_at(grid, row)->first_cell + column] =
		text ? g_string_chunk_insert(grid->texts, text) : NULL;
}
