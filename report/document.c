/* SPDX-License-Identifier: MIT */
#include "report/document.h"

#include "base/advice.h"
#include "report/blocks.h"

/* Appends the calling function's `format` and the arguments after it to the latest words. */
#define APPEND_ARGUMENTS(document, format)                                                         \
	do {                                                                                       \
		va_list arguments;                                                                 \
                                                                                                   \
		va_start(arguments, format);                                                       \
		append_marked(document, cp_advice(format), arguments);                             \
		va_end(arguments);                                                                 \
	} while (0)

static void clear_words(void *data)
{
	g_string_free(((cp_words *)data)->text, TRUE);
}

static void free_block(void *data)
{
	cp_block *block = data;

	g_array_unref(block->words);
	g_strfreev(block->headings);
	if (block->plot.text) {
		g_string_free(block->plot.text, TRUE);
	}
	g_free(block);
}

cp_document *cp_document_new(const char *title, gboolean is_illustrated)
{
	static const cp_side_words usual_sides = {"good", "bad", "window"};
	cp_document *document = g_new(cp_document, 1);

	*document = (cp_document){g_strdup(title), is_illustrated,
				  g_ptr_array_new_with_free_func(free_block), &usual_sides};
	return document;
}

void cp_document_free(cp_document *document)
{
	if (document) {
		g_ptr_array_unref(document->blocks);
		g_free(document->title);
		g_free(document);
	}
}

gboolean cp_document_is_illustrated(const cp_document *document)
{
	return document->is_illustrated;
}

const cp_side_words *cp_document_sides(const cp_document *document)
{
	return document->sides;
}

void cp_document_set_sides(cp_document *document, const cp_side_words *words)
{
	document->sides = words;
}

static cp_block *add_block(cp_document *document, cp_block_kind kind)
{
	cp_block *block = g_new0(cp_block, 1);

	block->kind = kind;
	block->words = g_array_new(FALSE, FALSE, sizeof(cp_words));
	g_array_set_clear_func(block->words, clear_words);
	g_ptr_array_add(document->blocks, block);
	return block;
}

static cp_block *latest_block(const cp_document *document)
{
	g_assert(document->blocks->len > 0);
	return document->blocks->pdata[document->blocks->len - 1];
}

static cp_block *add_words(cp_block *block, cp_tone tone)
{
	const cp_words words = {g_string_new(NULL), tone};

	g_array_append_val(block->words, words);
	return block;
}

/*
 * Formats twice, the second time with blanks for the format's braces and backticks. Where the two
 * differ is a mark, which no argument can imitate.
 */
G_GNUC_PRINTF(2, 0)
static void append_marked(cp_document *document, const char *format, va_list arguments)
{
	const cp_block *block = latest_block(document);
	g_autofree char *blanked_format = g_strdelimit(g_strdup(format), "{}`", ' ');
	g_autofree char *blanked = NULL;
	g_autofree char *text = NULL;
	va_list again;

	g_assert(block->words->len > 0);
	va_copy(again, arguments);
	blanked = cp_format_printable(blanked_format, again);
	va_end(again);
	text = cp_format_printable(format, arguments);
	for (size_t index = 0; text[index]; index++) {
		if (text[index] != blanked[index]) {
			text[index] = text[index] == '`' ? CP_MARK_BACKTICK : CP_MARK_BRACE;
		}
	}
	g_string_append(cp_block_words(block, block->words->len - 1)->text, text);
}

void cp_document_answer(cp_document *document, cp_tone tone, const char *format, ...)
{
	add_words(add_block(document, CP_BLOCK_ANSWER), tone);
	APPEND_ARGUMENTS(document, format);
}

void cp_document_sentence(cp_document *document, cp_tone tone, const char *format, ...)
{
	add_words(add_block(document, CP_BLOCK_SENTENCE), tone);
	APPEND_ARGUMENTS(document, format);
}

void cp_document_append(cp_document *document, const char *format, ...)
{
	APPEND_ARGUMENTS(document, format);
}

void cp_document_command(cp_document *document, const char *label, const char *command)
{
	add_words(add_block(document, CP_BLOCK_SENTENCE), CP_TONE_PLAIN)->is_unbroken = TRUE;
	cp_document_append(document, "%s: {%s}", label, command);
}

void cp_document_gap(cp_document *document)
{
	add_block(document, CP_BLOCK_GAP);
}

void cp_document_heading(cp_document *document, cp_heading_level level, const char *format, ...)
{
	add_words(add_block(document, CP_BLOCK_HEADING), CP_TONE_STRONG)->level = level;
	APPEND_ARGUMENTS(document, format);
}

void cp_document_section(cp_document *document, const char *title, const char *format, ...)
{
	if (document->is_illustrated) {
		cp_document_heading(document, CP_HEADING_SECTION, "%s", title);
		add_words(add_block(document, CP_BLOCK_SENTENCE), CP_TONE_FAINT);
		APPEND_ARGUMENTS(document, format);
	}
}

void cp_document_table(cp_document *document, const char *const *headings)
{
	add_block(document, CP_BLOCK_TABLE)->headings = g_strdupv((char **)headings);
}

void cp_document_cell(cp_document *document, cp_tone tone, const char *format, ...)
{
	g_assert(latest_block(document)->kind == CP_BLOCK_TABLE);
	add_words(latest_block(document), tone);
	APPEND_ARGUMENTS(document, format);
}

static void add_figure(cp_document *document, cp_tone tone, double value, cp_figure figure)
{
	cp_document_cell(document, isnan(value) ? CP_TONE_FAINT : tone, "%s",
			 isnan(value) ? "-" : figure.text);
}

void cp_document_quantity(cp_document *document, cp_tone tone, cp_unit unit, double value)
{
	add_figure(document, tone, value, cp_figure_in(unit, value));
}

void cp_document_estimate(cp_document *document, cp_tone tone, cp_unit unit, cp_interval quantity)
{
	cp_document_quantity(document, tone, unit, quantity.value);
	add_figure(document, CP_TONE_PLAIN, quantity.high, cp_figure_range(unit, quantity));
}

void cp_document_difference(cp_document *document, cp_tone tone, cp_unit unit,
			    cp_interval difference)
{
	add_figure(document, tone, difference.value, cp_figure_signed(unit, difference.value));
	add_figure(document, CP_TONE_PLAIN, difference.high,
		   cp_figure_signed_range(unit, difference));
}

void cp_document_begin_fold(cp_document *document, const char *label)
{
	add_words(add_block(document, CP_BLOCK_FOLD), CP_TONE_FAINT);
	cp_document_append(document, "%s", label);
}

void cp_document_end_fold(cp_document *document)
{
	add_block(document, CP_BLOCK_END_OF_FOLD);
}

cp_html *cp_document_plot(cp_document *document)
{
	cp_block *block = add_block(document, CP_BLOCK_PLOT);

	block->plot = (cp_html){g_string_new(NULL), document->blocks->len};
	return &block->plot;
}
