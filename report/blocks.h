/* SPDX-License-Identifier: MIT */
#pragma once

#include "report/side-words.h"

/* The inside of a document, for the files that draw one. */

/* In words, each of these begins or ends code. Words have no other control character. */
#define CP_MARK_BRACE '\1'
#define CP_MARK_BACKTICK '\2'

typedef struct {
	GString *text;
	cp_tone tone;
} cp_words;

typedef enum {
	CP_BLOCK_ANSWER,
	CP_BLOCK_SENTENCE,
	CP_BLOCK_GAP,
	CP_BLOCK_HEADING,
	CP_BLOCK_TABLE,
	CP_BLOCK_FOLD,
	CP_BLOCK_END_OF_FOLD,
	CP_BLOCK_PLOT,
} cp_block_kind;

typedef struct {
	cp_block_kind kind;
	/* Of cp_words: a table's cells, row by row, or else at most one. */
	GArray *words;
	cp_heading_level level;
	/* Whether a sentence stays one line, however narrow the terminal. */
	gboolean is_unbroken;
	/* A table's, as cp_document_table() takes them. */
	GStrv headings;
	cp_html plot;
} cp_block;

struct cp_document {
	char *title;
	gboolean is_illustrated;
	/* Of cp_block. */
	GPtrArray *blocks;
	const cp_side_words *sides;
};

static inline const cp_words *cp_block_words(const cp_block *block, size_t index)
{
	return &g_array_index(block->words, cp_words, index);
}
