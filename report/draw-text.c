/* SPDX-License-Identifier: MIT */
#include "report/blocks.h"
#include "report/drawing.h"
#include "report/each.h"
#include "report/page.h"

static char *without_marks(const cp_words *words)
{
	GString *text = g_string_new(NULL);

	for (const char *byte = words->text->str; *byte; byte++) {
		if (*byte != CP_MARK_BRACE) {
			g_string_append_c(text, *byte == CP_MARK_BACKTICK ? '`' : *byte);
		}
	}
	return g_string_free(text, FALSE);
}

static void draw_table(cp_page *page, const cp_block *table)
{
	g_autoptr(GArray) cells = g_array_new(FALSE, FALSE, sizeof(cp_page_cell));
	g_autoptr(GPtrArray) texts = g_ptr_array_new_with_free_func(g_free);

	CP_EACH (cp_words, words, table->words) {
		const cp_page_cell cell = {without_marks(words), words->tone};

		g_ptr_array_add(texts, cell.text);
		g_array_append_val(cells, cell);
	}
	cp_page_table(page, (const char *const *)table->headings, cells);
}

static void draw_paragraph(cp_page *page, const cp_block *block)
{
	const cp_words *words = cp_block_words(block, 0);
	const gboolean stands_out = block->kind == CP_BLOCK_ANSWER && words->tone == CP_TONE_PLAIN;
	g_autofree char *text = without_marks(words);

	if (block->is_unbroken) {
		cp_page_line(page, text);
	} else {
		cp_page_paragraph(page, stands_out ? CP_TONE_STRONG : words->tone, "%s", text);
	}
}

void cp_draw_text(GString *text, const cp_document *document, int descriptor)
{
	g_autoptr(cp_page) page = cp_page_new(text, descriptor);
	const size_t start = text->len;
	gboolean wants_gap = FALSE;

	CP_EACH_POINTER (cp_block, block, document->blocks) {
		wants_gap |= block->kind == CP_BLOCK_GAP && text->len > start;
		if (block->words->len == 0 || block->kind == CP_BLOCK_FOLD) {
			continue;
		}
		if (wants_gap) {
			cp_page_blank_line(page);
		}
		wants_gap = FALSE;
		if (block->kind == CP_BLOCK_TABLE) {
			draw_table(page, block);
		} else {
			draw_paragraph(page, block);
		}
	}
}
