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
	char *text;
	cp_tone tone;
} cell;

struct cp_page {
	GString *text;
	size_t width;
	gboolean has_colour;

	/* The open table; its first row is the headings. */
	GArray *cells;
	GArray *aligns_right;
};

static void clear_cell(void *data)
{
	g_free(((cell *)data)->text);
}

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
	page->cells = g_array_new(FALSE, FALSE, sizeof(cell));
	page->aligns_right = g_array_new(FALSE, FALSE, sizeof(gboolean));
	g_array_set_clear_func(page->cells, clear_cell);
	return page;
}

void cp_page_free(cp_page *page)
{
	if (!page) {
		return;
	}
	g_array_unref(page->cells);
	g_array_unref(page->aligns_right);
	g_free(page);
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

void cp_page_blank_line(cp_page *page)
{
	g_string_append_c(page->text, '\n');
}

void cp_page_begin_table(cp_page *page, const char *const *headings)
{
	for (; *headings; headings++) {
		const gboolean is_figure = **headings == '>';

		g_array_append_val(page->aligns_right, is_figure);
		cp_page_cell(page, CP_TONE_FAINT, "%s", *headings + is_figure);
	}
}

void cp_page_cell(cp_page *page, cp_tone tone, const char *format, ...)
{
	cell added = {.tone = tone};
	va_list arguments;

	va_start(arguments, format);
	added.text = cp_format_printable(format, arguments);
	va_end(arguments);
	g_array_append_val(page->cells, added);
}

static gboolean aligns_right(const cp_page *page, size_t column)
{
	return g_array_index(page->aligns_right, gboolean, column);
}

/* The room that a column takes on its line. The last one can wrap, and so takes less. */
static size_t least_width(const cp_page *page, size_t column, size_t width)
{
	const gboolean wraps = column + 1 == page->aligns_right->len && !aligns_right(page, column);

	return wraps ? MIN(width, MIN_WRAPPED_WIDTH) : width;
}

static void append_row(cp_page *page, const cell *cells, const size_t *widths)
{
	const size_t column_count = page->aligns_right->len;
	size_t start = 1;
	size_t reached = 0;

	for (size_t column = 0; column < column_count; column++) {
		const size_t cell_width = cp_text_width(cells[column].text);
		const size_t width = column + 1 < column_count || aligns_right(page, column)
					     ? widths[column]
					     : cell_width;
		const gboolean is_pushed_down =
			column > 0 && start + least_width(page, column, width) > page->width;
		size_t position;

		start = is_pushed_down ? BELOW_ROW_INDENT : start;
		position = start + (aligns_right(page, column) ? widths[column] - cell_width : 0);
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
static size_t measure_columns(const cp_page *page, size_t limit, size_t *widths)
{
	const size_t column_count = page->aligns_right->len;
	size_t total = 0;

	for (size_t column = 0; column < column_count; column++) {
		widths[column] = 0;
		for (size_t index = column; index < page->cells->len; index += column_count) {
			const size_t width =
				cp_text_width(g_array_index(page->cells, cell, index).text);

			if (width <= limit || aligns_right(page, column)) {
				widths[column] = MAX(widths[column], width);
			}
		}
		total += (column > 0 ? COLUMN_GAP : 1) + least_width(page, column, widths[column]);
	}
	return total;
}

void cp_page_end_table(cp_page *page)
{
	const size_t column_count = page->aligns_right->len;
	const cell *cells = (const cell *)page->cells->data;
	g_autofree size_t *widths = g_new0(size_t, column_count);

	g_assert(column_count > 0 && page->cells->len % column_count == 0);
	/* One long name runs over in its own row, rather than pushing every row off the page. */
	if (measure_columns(page, UNLIMITED_WIDTH, widths) > page->width) {
		measure_columns(page, MAX(page->width / 3, MIN_WRAPPED_WIDTH), widths);
	}
	for (size_t first = 0; first < page->cells->len; first += column_count) {
		append_row(page, cells + first, widths);
	}
	g_array_set_size(page->cells, 0);
	g_array_set_size(page->aligns_right, 0);
}
