/* SPDX-License-Identifier: MIT */
#include "config.h"

#include "base/advice.h"
#include "report/blocks.h"
#include "report/drawing.h"
#include "report/each.h"
#include "report/html/chart.h"

static const char style_sheet[] =
#include "report/html/style.inc"
	;

static void begin_page(cp_html *html, const char *title)
{
	cp_html_add(html,
		    "<!DOCTYPE html>\n<html lang='en'>\n<head>\n<meta charset='utf-8'>\n"
		    "<meta name='viewport' content='width=device-width, initial-scale=1'>\n"
		    "<meta http-equiv='Content-Security-Policy' "
		    "content=\"default-src 'none'; style-src 'unsafe-inline'\">\n"
		    "<title>causalperf: %s</title>\n<style>\n",
		    title);
	g_string_append(html->text, style_sheet);
	for (int choice = 0; choice < CP_MAX_CHOICES; choice++) {
		cp_html_add(html,
			    ".c%d:checked ~ div .c%d "
			    "{ display: block; --shown: 1; --chosen: var(--blue); }\n",
			    choice, choice);
	}
	cp_html_add(html, "</style>\n</head>\n<body>\n<main>\n<h1>causalperf: %s</h1>\n", title);
}

static void draw_words(cp_html *html, const char *tag, const char *kind, const cp_words *words)
{
	static const char *const tones[] = {
		[CP_TONE_PLAIN] = "",       [CP_TONE_STRONG] = " strong", [CP_TONE_FAINT] = " note",
		[CP_TONE_GOOD] = " better", [CP_TONE_BAD] = " worse",
	};
	static const char marks[] = {CP_MARK_BRACE, CP_MARK_BACKTICK, '\0'};
	g_auto(GStrv) parts = g_strsplit_set(words->text->str, marks, -1);

	cp_html_add(html, "<%s class='%s%s'>", tag, kind, tones[words->tone]);
	for (size_t index = 0; parts[index]; index++) {
		cp_html_add(html, index % 2 ? "<code>%s</code>" : "%s", parts[index]);
	}
	cp_html_add(html, "</%s>\n", tag);
}

static void draw_table(cp_html *html, const cp_block *table)
{
	const size_t column_count = g_strv_length(table->headings);

	cp_html_add(html, "<div class='scrolls'><table>\n<thead><tr>");
	for (char **heading = table->headings; *heading; heading++) {
		cp_html_add(html, **heading == '>' ? "<th class='figure'>%s</th>" : "<th>%s</th>",
			    *heading + (**heading == '>'));
	}
	cp_html_add(html, "</tr></thead>\n<tbody>\n");
	for (size_t first = 0; first + column_count <= table->words->len; first += column_count) {
		cp_html_add(html, "<tr>");
		for (size_t column = 0; column < column_count; column++) {
			draw_words(html, "td", *table->headings[column] == '>' ? "figure" : "words",
				   cp_block_words(table, first + column));
		}
		cp_html_add(html, "</tr>\n");
	}
	cp_html_add(html, "</tbody></table></div>\n");
}

static void draw_block(cp_html *html, const cp_block *block)
{
	switch (block->kind) {
	case CP_BLOCK_ANSWER:
	case CP_BLOCK_SENTENCE:
		draw_words(html, "p", block->kind == CP_BLOCK_ANSWER ? "answer" : "words",
			   cp_block_words(block, 0));
		break;
	case CP_BLOCK_HEADING:
		draw_words(html, block->level == CP_HEADING_MINOR ? "h3" : "h2",
			   block->level == CP_HEADING_PART ? "objective" : "heading",
			   cp_block_words(block, 0));
		break;
	case CP_BLOCK_TABLE:
		if (block->words->len > 0) {
			draw_table(html, block);
		}
		break;
	case CP_BLOCK_FOLD:
		cp_html_add(html, "<details><summary>%s</summary>\n",
			    cp_block_words(block, 0)->text->str);
		break;
	case CP_BLOCK_END_OF_FOLD:
		cp_html_end_fold(html);
		break;
	case CP_BLOCK_PLOT:
		g_string_append(html->text, block->plot.text->str);
		break;
	case CP_BLOCK_GAP:
		break;
	}
}

static void draw_warnings(cp_html *html, const cp_warnings *warnings)
{
	if (cp_warnings_count(warnings) == 0) {
		return;
	}
	cp_html_add(html, "<div class='warnings'>\n");
	for (size_t index = 0; index < cp_warnings_count(warnings); index++) {
		cp_html_add(html, "<p><b>Warning:</b> %s</p>\n",
			    cp_warnings_message(warnings, index));
	}
	cp_html_add(html, "</div>\n");
}

static void draw_origin(cp_html *html, const cp_origin *origin)
{
	if (!origin || !(origin->host || origin->date || origin->commands->len > 0)) {
		return;
	}
	cp_html_add(html, "<p class='note'>Recorded%s%s%s%s", origin->host ? " on " : "",
		    origin->host ? origin->host : "", origin->date ? ", " : "",
		    origin->date ? origin->date : "");
	CP_EACH (cp_command_line, line, origin->commands) {
		cp_html_add(html, "<br>%s: <code>%s</code>", line->label, line->text);
	}
	cp_html_add(html, "</p>\n");
}

void cp_draw_html(GString *text, const cp_document *document, const cp_warnings *warnings,
		  const cp_origin *origin)
{
	cp_html *html = &(cp_html){text, 0};
	cp_block **blocks = (cp_block **)document->blocks->pdata;
	const size_t count = document->blocks->len;
	size_t index = 0;

	begin_page(html, document->title);
	for (; index < count &&
	       (blocks[index]->kind == CP_BLOCK_ANSWER || blocks[index]->kind == CP_BLOCK_SENTENCE);
	     index++) {
		draw_block(html, blocks[index]);
	}
	draw_warnings(html, warnings);
	draw_origin(html, origin);
	for (; index < count; index++) {
		draw_block(html, blocks[index]);
	}
	cp_html_add(
		html,
		"</main>\n<footer>Made by " PACKAGE_STRING
		". <code>%s</code> gives the figures behind this page.</footer>\n</body>\n</html>\n",
		cp_advice("--format json"));
}
