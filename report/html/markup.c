/* SPDX-License-Identifier: MIT */
#include "report/html/markup.h"

#include "report/letters.h"

struct cp_html {
	GString *text;
	unsigned id;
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
	return g_memdup2(&(cp_html){text, id}, sizeof(cp_html));
}

void cp_html_free(cp_html *html)
{
	g_free(html);
}

void cp_html_add(cp_html *html, const char *format, ...)
{
	APPEND_ARGUMENTS(html, format);
}

unsigned cp_html_id(const cp_html *html)
{
	return html->id;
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
