/* SPDX-License-Identifier: MIT */
#include "config.h"

#include "cli/manual/pages.h"

/* roff would turn these into typographic signs, which a shell does not take. */
static const char *escape_for(gunichar character)
{
	switch (character) {
	case '\\':
		return "\\e";
	case '-':
		return "\\-";
	case '\'':
		return "\\(aq";
	case '"':
		return "\\(dq";
	case '`':
		return "\\(ga";
	case '^':
		return "\\(ha";
	case '~':
		return "\\(ti";
	default:
		return NULL;
	}
}

static void append_text(GString *page, const char *text, gboolean has_markup)
{
	gboolean is_bold = FALSE;

	for (; *text; text = g_utf8_next_char(text)) {
		const gunichar character = g_utf8_get_char(text);

		if (character == '`' && has_markup) {
			is_bold = !is_bold;
			g_string_append(page, is_bold ? "\\fB" : "\\fR");
		} else if (escape_for(character)) {
			g_string_append(page, escape_for(character));
		} else if (character == '.' && page->str[page->len - 1] == '\n') {
			g_string_append(page, "\\&.");
		} else if (character > G_MAXINT8) {
			g_string_append_printf(page, "\\[u%04X]", character);
		} else {
			g_string_append_c(page, *text);
		}
	}
}

static void append_line(GString *page, const char *request, const char *text, gboolean has_markup)
{
	g_string_append(page, request);
	append_text(page, text, has_markup);
	g_string_append_c(page, '\n');
}

/* SOURCE_DATE_EPOCH is how a package asks for a build that can be reproduced. */
static char *date_of_build(void)
{
	const char *seconds = g_getenv("SOURCE_DATE_EPOCH");
	g_autoptr(GDateTime) time =
		seconds ? g_date_time_new_from_unix_utc(g_ascii_strtoll(seconds, NULL, 10))
			: g_date_time_new_now_utc();

	return g_date_time_format(time, "%F");
}

GString *cp_roff_page(const char *name, int section, const char *summary)
{
	g_autofree char *title = g_ascii_strup(name, -1);
	g_autofree char *date = date_of_build();
	g_autofree char *name_line = g_strdup_printf("%s - %s", name, summary);
	GString *page = g_string_new(NULL);

	/* Hyphenation would break flags and names. */
	g_string_printf(page, ".TH %s %d %s \"" PACKAGE_STRING "\" \"Manual\"\n.nh\n.ad l\n", title,
			section, date);
	append_line(page, ".SH NAME\n", name_line, FALSE);
	return page;
}

void cp_roff_section(GString *page, const char *title)
{
	append_line(page, ".SH ", title, FALSE);
}

/* A heading begins a paragraph by itself. */
static const char *paragraph_break(const GString *page)
{
	const char *last_line = g_strrstr_len(page->str, (gssize)page->len - 1, "\n");

	return g_str_has_prefix(last_line, "\n.SH") ? "" : ".PP\n";
}

void cp_roff_paragraph(GString *page, const char *text)
{
	append_line(page, paragraph_break(page), text, TRUE);
}

void cp_roff_item(GString *page, const char *tag, const char *text)
{
	append_line(page, ".TP\n.B ", tag, FALSE);
	append_line(page, "", text, TRUE);
}

void cp_roff_example(GString *page, const char *lines)
{
	g_string_append(page, paragraph_break(page));
	append_line(page, ".EX\n", lines, FALSE);
	/* The end of an example turns hyphenation back on. */
	g_string_append(page, ".EE\n.nh\n");
}
