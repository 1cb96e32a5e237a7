/* SPDX-License-Identifier: MIT */
#include "report/html/markup.h"

#include "report/letters.h"

struct cp_html {
	GString *text;
	unsigned last_id;
	gboolean is_in_section;

	/* Of the open table. */
	GArray *aligns_right;
	size_t column;
};

/* Appends the calling function's `format` and the arguments after it. */
#define APPEND_ARGUMENTS(html, format)                                                             \
	do {                                                                                       \
		va_list arguments;                                                                 \
                                                                                                   \
		va_start(arguments, format);                                                       \
		append_escaped(html, format, arguments);                                           \
		va_end(arguments);                                                                 \
	} while (0)

G_GNUC_PRINTF(2, 0)
static void append_escaped(cp_html *html, const char *format, va_list arguments)
{
	g_autofree char *markup = cp_format_plainly(g_markup_vprintf_escaped, format, arguments);

	g_string_append(html->text, markup);
}

cp_html *cp_html_new(GString *text, unsigned id)
{
	cp_html *html = g_new0(cp_html, 1);

	html->text = text;
	html->last_id = id;
	html->aligns_right = g_array_new(FALSE, FALSE, sizeof(gboolean));
	return html;
}

void cp_html_free(cp_html *html)
{
	if (html) {
		g_array_unref(html->aligns_right);
		g_free(html);
	}
}

void cp_html_add(cp_html *html, const char *format, ...)
{
	APPEND_ARGUMENTS(html, format);
}

unsigned cp_html_next_id(cp_html *html)
{
	return ++html->last_id;
}

void cp_html_answer(cp_html *html, const char *tone, const char *format, ...)
{
	cp_html_add(html, "<p class='answer %s'>", tone);
	APPEND_ARGUMENTS(html, format);
	cp_html_add(html, "</p>\n");
}

void cp_html_paragraph(cp_html *html, const char *format, ...)
{
	cp_html_add(html, "<p>");
	APPEND_ARGUMENTS(html, format);
	cp_html_add(html, "</p>\n");
}

void cp_html_note(cp_html *html, const char *format, ...)
{
	cp_html_add(html, "<p class='note'>");
	APPEND_ARGUMENTS(html, format);
	cp_html_add(html, "</p>\n");
}

void cp_html_section(cp_html *html, const char *title, const char *format, ...)
{
	cp_html_end_section(html);
	html->is_in_section = TRUE;
	cp_html_add(html, "<section>\n<h2>%s</h2>\n<p class='note'>", title);
	APPEND_ARGUMENTS(html, format);
	cp_html_add(html, "</p>\n");
}

void cp_html_end_section(cp_html *html)
{
	if (html->is_in_section) {
		cp_html_add(html, "</section>\n");
	}
	html->is_in_section = FALSE;
}

void cp_html_begin_fold(cp_html *html, const char *format, ...)
{
	cp_html_add(html, "<details><summary>");
	APPEND_ARGUMENTS(html, format);
	cp_html_add(html, "</summary>\n");
}

void cp_html_end_fold(cp_html *html)
{
	cp_html_add(html, "</details>\n");
}

void cp_html_legend(cp_html *html, const char *const *keys)
{
	cp_html_add(html, "<ul class='legend'>");
	for (; *keys; keys += 2) {
		cp_html_add(html, "<li><i class='%s'></i>%s</li>", keys[0], keys[1]);
	}
	cp_html_add(html, "</ul>\n");
}

void cp_html_begin_table(cp_html *html, const char *const *headings)
{
	cp_html_add(html, "<div class='scrolls'><table>\n<thead><tr>");
	for (; *headings; headings++) {
		const gboolean aligns_right = **headings == '>';

		g_array_append_val(html->aligns_right, aligns_right);
		cp_html_add(html, aligns_right ? "<th class='figure'>%s</th>" : "<th>%s</th>",
			    *headings + aligns_right);
	}
	cp_html_add(html, "</tr></thead>\n<tbody>\n");
}

void cp_html_cell(cp_html *html, const char *format, ...)
{
	const gboolean aligns_right = g_array_index(html->aligns_right, gboolean, html->column);

	g_string_append(html->text, html->column == 0 ? "<tr>" : "");
	g_string_append(html->text, aligns_right ? "<td class='figure'>" : "<td>");
	APPEND_ARGUMENTS(html, format);
	html->column = (html->column + 1) % html->aligns_right->len;
	g_string_append(html->text, html->column == 0 ? "</td></tr>\n" : "</td>");
}

void cp_html_end_table(cp_html *html)
{
	g_assert(html->column == 0);
	g_array_set_size(html->aligns_right, 0);
	cp_html_add(html, "</tbody></table></div>\n");
}
