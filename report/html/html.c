/* SPDX-License-Identifier: MIT */
#include "config.h"

#include "report/html/html.h"

#include <locale.h>
#include <math.h>

#include "report/drawing.h"
#include "report/html/pages.h"

static const cp_html_page *const pages[] = {
	&cp_effect_page,
	&cp_debug_page,
	&cp_prune_page,
};

cp_interval cp_span_at(const json_t *object, const char *value, const char *low, const char *high)
{
	return (cp_interval){cp_number_at(object, value), cp_number_at(object, low),
			     cp_number_at(object, high)};
}

cp_interval cp_percent_span(const json_t *object)
{
	return cp_span_at(object, "change_pct", "low_pct", "high_pct");
}

char *cp_phrase_percent_span(cp_interval span)
{
	if (isnan(span.low) || isnan(span.high)) {
		return g_strdup_printf("%s%%", cp_figure_change(span.value).text);
	}
	return g_strdup_printf("%s%% (95%% interval %s%% to %s%%)",
			       cp_figure_change(span.value).text, cp_figure_change(span.low).text,
			       cp_figure_change(span.high).text);
}

static const cp_html_page *find_page(const json_t *document)
{
	for (size_t index = 0; index < G_N_ELEMENTS(pages); index++) {
		if (cp_text_at_is(document, "format", pages[index]->format)) {
			return pages[index];
		}
	}
	return NULL;
}

static void write_warnings(cp_html *html, const json_t *document)
{
	if (cp_count_at(document, "warnings") == 0) {
		return;
	}
	cp_html_add(html, "<div class='warnings'>\n");
	CP_EACH_ITEM (warning, document, "warnings") {
		cp_html_paragraph(html, "<b>Warning:</b> %s", cp_text_at(warning, "message"));
	}
	cp_html_add(html, "</div>\n");
}

/* For an analysis that has no page of its own. */
static void write_plainly(cp_html *html, const json_t *document)
{
	g_autoptr(GString) json = g_string_new(NULL);

	cp_json_append(json, document);
	cp_html_add(html, "<pre class='scrolls'>%s</pre>\n", json->str);
}

void cp_html_append(GString *text, const json_t *document)
{
	/* The program that loaded the plugin may have chosen a locale with decimal commas. */
	locale_t plain_numbers = newlocale(LC_NUMERIC_MASK, "C", (locale_t)0);
	locale_t previous = uselocale(plain_numbers);
	const cp_html_page *page = find_page(document);
	g_autoptr(cp_html) html = cp_html_new(text, 0);

	cp_html_begin_page(text, page ? page->title : cp_text_at(document, "format"));
	if (page) {
		page->answer(html, document);
		write_warnings(html, document);
		page->pictures(html, document);
	} else {
		write_plainly(html, document);
	}
	cp_html_end_section(html);
	cp_html_end_page(text);
	uselocale(previous);
	if (plain_numbers) {
		freelocale(plain_numbers);
	}
}
