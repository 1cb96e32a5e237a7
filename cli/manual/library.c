/* SPDX-License-Identifier: MIT */

/* The header of the marker library is its manual: an opening comment, and one for each function. */
#include "cli/manual/pages.h"

#define PAGE "man3/causalperf-mark.3"
/* A comment after an empty line, and the declaration right under it, if there is one. */
#define COMMENT_PATTERN                                                                            \
	"\n\n/\\*(?<comment>.*?)\\*/\n(?<declaration>[^\n(]*?(?<name>\\w+)\\([^)]*\\))?"

static char *replace(const char *text, const char *pattern, const char *replacement)
{
	g_autoptr(GRegex) regex = g_regex_new(pattern, G_REGEX_MULTILINE, 0, NULL);

	return g_regex_replace(regex, text, -1, 0, replacement, 0, NULL);
}

static char *comment_of(const GMatchInfo *match)
{
	g_autofree char *comment = g_match_info_fetch_named(match, "comment");

	return g_strstrip(replace(comment, "^ \\* ?", ""));
}

/* A paragraph that begins with a tab is code. */
static void append_introduction(GString *page, const char *comment)
{
	g_auto(GStrv) paragraphs = g_strsplit(comment, "\n\n", -1);

	for (char **paragraph = paragraphs; *paragraph; paragraph++) {
		g_autofree char *code = replace(*paragraph, "^\t", "");

		if (**paragraph == '\t') {
			cp_roff_example(page, code);
		} else {
			cp_roff_paragraph(page, *paragraph);
		}
	}
}

void cp_manual_add_library(cp_manual *manual, const char *header)
{
	g_autoptr(GRegex) regex = g_regex_new(COMMENT_PATTERN, G_REGEX_DOTALL, 0, NULL);
	g_autoptr(GMatchInfo) match = NULL;
	GString *page =
		cp_roff_page("causalperf-mark", 3, "Mark windows of work in an LTTng trace");

	cp_roff_section(page, "SYNOPSIS");
	cp_roff_example(page, "#include <causalperf-mark.h>");
	cp_roff_section(page, "DESCRIPTION");
	for (g_regex_match(regex, header, 0, &match); g_match_info_matches(match);
	     g_match_info_next(match, NULL)) {
		g_autofree char *comment = comment_of(match);
		g_autofree char *declaration = g_match_info_fetch_named(match, "declaration");
		g_autofree char *name = g_match_info_fetch_named(match, "name");

		if (name && *name) {
			cp_roff_item(page, g_strdelimit(declaration, "\n\t", ' '), comment);
			g_hash_table_insert(manual, g_strdup_printf("man3/%s.3", name),
					    g_string_new(".so " PAGE "\n"));
		} else {
			append_introduction(page, comment);
		}
	}
	cp_roff_section(page, "SEE ALSO");
	cp_roff_paragraph(page, "`causalperf`(1), `causalperf-mark`(1), `lttng-ust`(3)");
	g_hash_table_insert(manual, g_strdup(PAGE), page);
}
