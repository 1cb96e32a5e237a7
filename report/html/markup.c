/* SPDX-License-Identifier: MIT */
#include "report/html/markup.h"

#include "report/letters.h"

void cp_html_add(cp_html *html, const char *format, ...)
{
	g_autofree char *markup = NULL;
	va_list arguments;

	va_start(arguments, format);
	markup = cp_format_plainly(g_markup_vprintf_escaped, format, arguments);
	va_end(arguments);
	g_string_append(html->text, markup);
}

void cp_html_begin_fold(cp_html *html, size_t count)
{
	cp_html_add(html, "<details><summary>%zu more</summary>\n", count);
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
