/* SPDX-License-Identifier: MIT */
#include "report/page.h"

#include <stdint.h>
#include <string.h>
#include <sys/ioctl.h>
#include <unistd.h>

#define UNLIMITED_WIDTH (SIZE_MAX / 2)
#define COLUMN_GAP 2
/* With less room than this, the last column goes below its row. */
#define MIN_WRAPPED_WIDTH 24
#define BELOW_ROW_INDENT 6

typedef struct {
	const char *const *headings;
	size_t column_count;
	/* Row by row; the first is the headings. */
	cp_page_cell *cells;
	size_t cell_count;
} grid;

struct cp_page {
	GString *text;
	size_t width;
	gboolean has_colour;
};

size_t cp_terminal_width(int descriptor)
{
	struct winsize size;

	return ioctl(descriptor, TIOCGWINSZ, &size) == 0 && size.ws_col > 0 ? size.ws_col
									    : UNLIMITED_WIDTH;
}

cp_page *cp_page_new(GString *text, int descriptor)
{
	cp_page *page = g_new0(cp_page, 1);
	const char *no_colour = g_getenv("NO_COLOR");

	page->text = text;
	page->width = cp_terminal_width(descriptor);
	page->has_colour = isatty(descriptor) && !(no_colour && *no_colour) &&
			   g_strcmp0(g_getenv("TERM"), "dumb") != 0;
	return page;
}

static void append_spaces(GString *text, size_t count)
{
	g_string_append_printf(text, "%*s", (int)count, "");
}

static void begin_line(GString *text, size_t indent)
{
	while (text->len > 0 && text->str[text->len - 1] == ' ') {
		g_string_truncate(text, text->len - 1);
	}
	g_string_append_c(text, '\n');
	append_spaces(text, indent);
}

/*
 * Returns the column after the word. One that is too long is broken to keep the indentation. With
 * none it is left for the terminal to wrap, so that a path or a command can be copied whole.
 */
static size_t append_word(GString *text, const char *word, size_t column, size_t indent,
			  size_t width)
{
	for (const char *letter = word; *letter; letter = g_utf8_next_char(letter)) {
		const size_t letter_width = cp_character_width(g_utf8_get_char(letter));

		if (indent > 0 && column > indent && column + letter_width > width) {
			begin_line(text, indent);
			column = indent;
		}
		g_string_append_len(text, letter, g_utf8_next_char(letter) - letter);
		column += letter_width;
	}
	return column;
}

/* Continues a line that has reached column `indent`. Returns the column where the last one ends. */
static size_t flow(GString *text, const char *words, size_t indent, size_t width)
{
	g_auto(GStrv) parts = g_strsplit(words, " ", -1);
	size_t column = indent;

	for (size_t index = 0; parts[index]; index++) {
		if (index > 0 && column + 1 + cp_text_width(parts[index]) > width) {
			begin_line(text, indent);
			column = indent;
		} else if (index > 0) {
			g_string_append_c(text, ' ');
			column++;
		}
		column = append_word(text, parts[index], column, indent, width);
	}
	return column;
}

void cp_append_wrapped(GString *text, const char *words, size_t indent, size_t width)
{
	append_spaces(text, indent);
	flow(text, words, indent, width);
	g_string_append_c(text, '\n');
}

static size_t append_toned(cp_page *page, cp_tone tone, const char *words, size_t indent)
{
	static const char *const escapes[] = {
		[CP_TONE_STRONG] = "\033[1m",
		[CP_TONE_FAINT] = "\033[2m",
		[CP_TONE_GOOD] = "\033[32m",
		[CP_TONE_BAD] = "\033[31m",
	};
	const gboolean is_coloured = page->has_colour && tone != CP_TONE_PLAIN && *words;
	size_t column;

	g_string_append(page->text, is_coloured ? escapes[tone] : "");
	column = flow(page->text, words, indent, page->width);
	g_string_append(page->text, is_coloured ? "\033[0m" : "");
	return column;
}

void cp_page_paragraph(cp_page *page, cp_tone tone, const char *format, ...)
{
	g_autofree char *words = NULL;
	va_list arguments;

	va_start(arguments, format);
	words = cp_format_printable(format, arguments);
	va_end(arguments);
	append_toned(page, tone, words, 0);
	g_string_append_c(page->text, '\n');
}

void cp_page_entry(cp_page *page, const char *term, size_t column, const char *meaning)
{
	g_string_append_printf(page->text, "  %-*s ", (int)column - 3, term);
	append_toned(page, CP_TONE_PLAIN, meaning, column);
	g_string_append_c(page->text, '\n');
}

void cp_page_line(cp_page *page, const char *text)
{
	g_autofree char *printable = cp_text_printable(text);

	g_string_append_printf(page->text, "%s\n", printable);
}

void cp_page_blank_line(cp_page *page)
{
	g_string_append_c(page->text, '\n');
}

static gboolean aligns_right(const grid *table, size_t column)
{
	return *table->headings[column] == '>';
}

/* The room that a column takes on its line. The last one can wrap, and so takes less. */
static size_t least_width(const grid *table, size_t column, size_t width)
{
	const gboolean wraps = column + 1 == table->column_count && !aligns_right(table, column);

	return wraps ? MIN(width, MIN_WRAPPED_WIDTH) : width;
}

static void append_row(cp_page *page, const grid *table, const cp_page_cell *cells,
		       const size_t *widths)
{
	const size_t column_count = table->column_count;
	size_t start = 1;
	size_t reached = 0;

	for (size_t column = 0; column < column_count; column++) {
		const size_t cell_width = cp_text_width(cells[column].text);
		const size_t width = column + 1 < column_count || aligns_right(table, column)
					     ? widths[column]
					     : cell_width;
		const gboolean is_pushed_down =
			column > 0 && start + least_width(table, column, width) > page->width;
		size_t position;

		start = is_pushed_down ? BELOW_ROW_INDENT : start;
		position = start + (aligns_right(table, column) ? widths[column] - cell_width : 0);
		if (cell_width > 0) {
			/* It goes below if it has no room, or if the cell before it ran over. */
			if (reached > 0 && reached >= position) {
				begin_line(page->text, position);
			} else {
				append_spaces(page->text, position - reached);
			}
			reached = append_toned(page, cells[column].tone, cells[column].text,
					       position);
		}
		start += widths[column] + COLUMN_GAP;
	}
	begin_line(page->text, 0);
}

/* Finds each column's width, passing over text wider than `limit`. Returns the table's least. */
static size_t measure_columns(const grid *table, size_t limit, size_t *widths)
{
	const size_t column_count = table->column_count;
	size_t total = 0;

	for (size_t column = 0; column < column_count; column++) {
		widths[column] = 0;
		for (size_t index = column; index < table->cell_count; index += column_count) {
			const size_t width = cp_text_width(table->cells[index].text);

			if (width <= limit || aligns_right(table, column)) {
				widths[column] = MAX(widths[column], width);
			}
		}
		total += (column > 0 ? COLUMN_GAP : 1) + least_width(table, column, widths[column]);
	}
	return total;
}

void cp_page_table(cp_page *page, const char *const *headings, const GArray *cells)
{
	const size_t column_count = g_strv_length((char **)headings);
	g_autofree cp_page_cell *all = g_new(cp_page_cell, column_count + cells->len);
	g_autofree size_t *widths = g_new0(size_t, column_count);
	g_autoptr(GPtrArray) texts = g_ptr_array_new_with_free_func(g_free);
	const grid table = {headings, column_count, all, column_count + cells->len};

	g_assert(column_count > 0 && cells->len % column_count == 0);
	for (size_t column = 0; column < column_count; column++) {
		g_ptr_array_add(texts,
				cp_text_printable(headings[column] + aligns_right(&table, column)));
		all[column] = (cp_page_cell){texts->pdata[column], CP_TONE_FAINT};
	}
	memcpy(all + column_count, cells->data, cells->len * sizeof(cp_page_cell));
	/* One long name runs over in its own row, rather than pushing every row off the page. */
	if (measure_columns(&table, UNLIMITED_WIDTH, widths) > page->width) {
		measure_columns(&table, MAX(page->width / 3, MIN_WRAPPED_WIDTH), widths);
	}
	for (size_t first = 0; first < table.cell_count; first += column_count) {
		append_row(page, &table, all + first, widths);
	}
}
