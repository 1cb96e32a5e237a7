/* SPDX-License-Identifier: MIT */
/* GitHub Flavored Markdown, which GitLab and Forgejo read too. */
#include <string.h>

#include "report/blocks.h"
#include "report/drawing.h"
#include "report/each.h"

/*
 * Markdown acts on the first of these, and a forge on the rest: it notifies @name, links #12 and
 * !12, and sets $x$ as a formula. No backslash stops a forge, but it leaves code alone.
 */
#define ACTIVE_LETTERS "\\`*_[]<>&|~@#!$"
#define SENTENCE_PUNCTUATION ".,;:)"

/* A colon inside a word may be that of a link or an emoji. */
static gboolean is_active(const char *word, size_t length)
{
	g_autofree char *text = g_ascii_strdown(word, (gssize)length);

	return strpbrk(text, ACTIVE_LETTERS ":") || strstr(text, "www.");
}

/* Flags each word that would not stay text, without the punctuation that ends it. */
static void flag_active_words(const char *text, gboolean *is_code)
{
	for (size_t start = 0; text[start];) {
		size_t end = start;
		size_t last;

		while (text[end] && text[end] != ' ' && !is_code[end]) {
			end++;
		}
		last = end;
		while (last > start && strchr(SENTENCE_PUNCTUATION, text[last - 1])) {
			last--;
		}
		for (size_t index = is_active(text + start, last - start) ? start : last;
		     index < last; index++) {
			is_code[index] = TRUE;
		}
		start = MAX(end, start + 1);
	}
}

/* The fence is longer than any run of backticks inside it. */
static void append_code(GString *text, const char *code, size_t length, gboolean is_cell)
{
	const char *padding = strchr("` ", code[0]) || strchr("` ", code[length - 1]) ? " " : "";
	g_autofree char *fence = NULL;
	size_t longest = 0;

	for (size_t index = 0, run = 0; index < length; index++) {
		run = code[index] == '`' ? run + 1 : 0;
		longest = MAX(longest, run);
	}
	fence = g_strnfill(longest + 1, '`');
	g_string_append_printf(text, "%s%s", fence, padding);
	for (size_t index = 0; index < length; index++) {
		/* A table is split into cells before its code is found. */
		if (is_cell && code[index] == '|') {
			g_string_append_c(text, '\\');
		}
		g_string_append_c(text, code[index]);
	}
	g_string_append_printf(text, "%s%s", padding, fence);
}

static char *to_markdown(const char *marked, gboolean is_cell)
{
	g_autoptr(GString) plain = g_string_new(NULL);
	g_autofree gboolean *is_code = g_new0(gboolean, strlen(marked) + 1);
	GString *text = g_string_new(NULL);

	for (gboolean is_inside = FALSE; *marked; marked++) {
		if (*marked == CP_MARK_BRACE || *marked == CP_MARK_BACKTICK) {
			is_inside = !is_inside;
		} else {
			is_code[plain->len] = is_inside;
			g_string_append_c(plain, *marked);
		}
	}
	flag_active_words(plain->str, is_code);
	for (size_t start = 0, end = 0; start < plain->len; start = end) {
		while (end < plain->len && is_code[end] == is_code[start]) {
			end++;
		}
		if (is_code[start]) {
			append_code(text, plain->str + start, end - start, is_cell);
		} else {
			g_string_append_len(text, plain->str + start, (gssize)(end - start));
		}
	}
	return g_strstrip(g_string_free(text, FALSE));
}

static void draw_paragraph(GString *text, const char *opening, const char *words,
			   const char *closing)
{
	g_autofree char *line = to_markdown(words, FALSE);
	const size_t digits = strspn(line, G_CSET_DIGITS);
	/* "- ", "+ " and "1. " would begin a list. */
	const gboolean is_list = line[digits] && strchr(digits > 0 ? ".)" : "-+", line[digits]);

	if (*line) {
		g_string_append_printf(text, "%s%.*s%s%s%s\n\n", opening, (int)digits, line,
				       is_list ? "\\" : "", line + digits, closing);
	}
}

static void draw_cell(GString *text, const char *words, gboolean ends_row)
{
	/* The heading of a column of ranks refers to nothing. */
	g_autofree char *cell =
		g_str_equal(words, "#") ? g_strdup(words) : to_markdown(words, TRUE);

	g_string_append_printf(text, "| %s %s", cell, ends_row ? "|\n" : "");
}

static void draw_table(GString *text, const cp_block *table)
{
	const size_t column_count = g_strv_length(table->headings);

	for (char **heading = table->headings; *heading; heading++) {
		draw_cell(text, *heading + (**heading == '>'), !heading[1]);
	}
	for (char **heading = table->headings; *heading; heading++) {
		g_string_append(text, **heading == '>' ? "| --: " : "| --- ");
	}
	g_string_append(text, "|\n");
	for (size_t index = 0; index < table->words->len; index++) {
		draw_cell(text, cp_block_words(table, index)->text->str,
			  (index + 1) % column_count == 0);
	}
	g_string_append_c(text, '\n');
}

void cp_draw_markdown(GString *text, const cp_document *document, const cp_warnings *warnings)
{
	CP_EACH_POINTER (cp_block, block, document->blocks) {
		const char *words;

		if (block->words->len == 0 || block->kind == CP_BLOCK_FOLD) {
			continue;
		}
		words = cp_block_words(block, 0)->text->str;
		if (block->kind == CP_BLOCK_TABLE) {
			draw_table(text, block);
		} else if (block->kind == CP_BLOCK_HEADING) {
			draw_paragraph(text, block->level == CP_HEADING_MINOR ? "#### " : "### ",
				       words, "");
		} else if (block->kind == CP_BLOCK_ANSWER) {
			draw_paragraph(text, "**", words, "**");
		} else {
			draw_paragraph(text, "", words, "");
		}
	}
	for (size_t index = 0; index < cp_warnings_count(warnings); index++) {
		g_autofree char *message = cp_text_printable(cp_warnings_message(warnings, index));

		draw_paragraph(text, "> **Warning:** ", message, "");
	}
	if (g_str_has_suffix(text->str, "\n\n")) {
		g_string_truncate(text, text->len - 1);
	}
}
