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

cp_page *cp_page_new(GString *text, int descriptor)
{
	cp_page *page = g_new0(cp_page, 1);
	const char *no_colour = g_getenv("NO_COLOR");
	struct winsize size;

	page->text = text;
	page->width = UNLIMITED_WIDTH;
	page->cells = g_array_new(FALSE, FALSE, sizeof(cell));
	page->aligns_right = g_array_new(FALSE, FALSE, sizeof(gboolean));
	g_array_set_clear_func(page->cells, clear_cell);
	if (isatty(descriptor)) {
		page->has_colour =
			!(no_colour && *no_colour) && g_strcmp0(g_getenv("TERM"), "dumb") != 0;
		if (ioctl(descriptor, TIOCGWINSZ, &size) == 0 && size.ws_col > 0) {
			page->width = size.ws_col;
		}
	}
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

G_GNUC_PRINTF(1, 0)
static char *format_printable(const char *format, va_list arguments)
{
	g_autofree char *raw = g_strdup_vprintf(format, arguments);
	g_autofree char *valid = g_utf8_make_valid(raw, -1);
	GString *printable = g_string_new(NULL);

	for (const char *cursor = valid; *cursor; cursor = g_utf8_next_char(cursor)) {
		const gunichar character = g_utf8_get_char(cursor);

		g_string_append_unichar(printable, g_unichar_iscntrl(character) ? '?' : character);
	}
	return g_string_free(printable, FALSE);
}

size_t cp_character_width(gunichar character)
{
	return g_unichar_iszerowidth(character) ? 0 : 1 + g_unichar_iswide(character);
}

size_t cp_text_width(const char *text)
{
	size_t width = 0;

	for (; *text; text = g_utf8_next_char(text)) {
		width += cp_character_width(g_utf8_get_char(text));
	}
	return width;
}

static void append_spaces(GString *text, size_t count)
{
	g_string_append_printf(text, "%*s", (int)count, "");
}

/* Continues a line that has reached column `indent`, and does not end the last one. */
static void flow(GString *text, const char *words, size_t indent, size_t width)
{
	g_auto(GStrv) parts = g_strsplit(words, " ", -1);
	size_t column = indent;

	for (size_t index = 0; parts[index]; index++) {
		const size_t word_width = cp_text_width(parts[index]);

		if (index > 0 && column + 1 + word_width > width) {
			g_string_append_c(text, '\n');
			append_spaces(text, indent);
			column = indent;
		} else if (index > 0) {
			g_string_append_c(text, ' ');
			column++;
		}
		g_string_append(text, parts[index]);
		column += word_width;
	}
}

void cp_append_wrapped(GString *text, const char *words, size_t indent, size_t width)
{
	append_spaces(text, indent);
	flow(text, words, indent, width);
	g_string_append_c(text, '\n');
}

static void append_toned(cp_page *page, cp_tone tone, const char *words, size_t indent,
			 size_t width)
{
	static const char *const escapes[] = {
		[CP_TONE_STRONG] = "\033[1m",
		[CP_TONE_FAINT] = "\033[2m",
		[CP_TONE_GOOD] = "\033[32m",
		[CP_TONE_BAD] = "\033[31m",
	};
	const gboolean is_coloured = page->has_colour && tone != CP_TONE_PLAIN && *words;

	g_string_append(page->text, is_coloured ? escapes[tone] : "");
	flow(page->text, words, indent, width);
	g_string_append(page->text, is_coloured ? "\033[0m" : "");
}

void cp_page_paragraph(cp_page *page, cp_tone tone, const char *format, ...)
{
	g_autofree char *words = NULL;
	va_list arguments;

	va_start(arguments, format);
	words = format_printable(format, arguments);
	va_end(arguments);
	append_toned(page, tone, words, 0, page->width);
	g_string_append_c(page->text, '\n');
}

void cp_page_blank_line(cp_page *page)
{
	g_string_append_c(page->text, '\n');
}

void cp_page_begin_table(cp_page *page, const char *const *headings)
{
	for (; *headings; headings++) {
		const gboolean aligns_right = **headings == '>';

		g_array_append_val(page->aligns_right, aligns_right);
		cp_page_cell(page, CP_TONE_FAINT, "%s", *headings + aligns_right);
	}
}

void cp_page_cell(cp_page *page, cp_tone tone, const char *format, ...)
{
	cell added = {.tone = tone};
	va_list arguments;

	va_start(arguments, format);
	added.text = format_printable(format, arguments);
	va_end(arguments);
	g_array_append_val(page->cells, added);
}

static void trim_line_end(GString *text)
{
	while (text->len > 0 && text->str[text->len - 1] == ' ') {
		g_string_truncate(text, text->len - 1);
	}
}

static void append_row(cp_page *page, const cell *cells, const size_t *widths)
{
	const size_t column_count = page->aligns_right->len;
	size_t position = 1;

	append_spaces(page->text, position);
	for (size_t column = 0; column < column_count; column++) {
		const gboolean aligns_right = g_array_index(page->aligns_right, gboolean, column);
		const gboolean wraps = column + 1 == column_count && !aligns_right;
		const size_t cell_width = cp_text_width(cells[column].text);
		const size_t padding = widths[column] - cell_width;
		const size_t least_width =
			wraps ? MIN(cell_width, MIN_WRAPPED_WIDTH) : widths[column];

		if (column > 0 && least_width > 0 && position + least_width > page->width) {
			trim_line_end(page->text);
			g_string_append_c(page->text, '\n');
			position = BELOW_ROW_INDENT;
			append_spaces(page->text, position);
		}
		append_spaces(page->text, aligns_right ? padding : 0);
		append_toned(page, cells[column].tone, cells[column].text, position,
			     wraps ? page->width : UNLIMITED_WIDTH);
		append_spaces(page->text, (aligns_right ? 0 : padding) + COLUMN_GAP);
		position += widths[column] + COLUMN_GAP;
	}
	trim_line_end(page->text);
	g_string_append_c(page->text, '\n');
}

void cp_page_end_table(cp_page *page)
{
	const size_t column_count = page->aligns_right->len;
	const cell *cells = (const cell *)page->cells->data;
	g_autofree size_t *widths = g_new0(size_t, column_count);

	g_assert(column_count > 0 && page->cells->len % column_count == 0);
	for (size_t index = 0; index < page->cells->len; index++) {
		size_t *width = &widths[index % column_count];

		*width = MAX(*width, cp_text_width(cells[index].text));
	}
	for (size_t first = 0; first < page->cells->len; first += column_count) {
		append_row(page, cells + first, widths);
	}
	g_array_set_size(page->cells, 0);
	g_array_set_size(page->aligns_right, 0);
}
