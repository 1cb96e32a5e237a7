/* SPDX-License-Identifier: MIT */
#pragma once

#include "report/document.h"

/* What a comparison calls its two sides, and a window. */
typedef struct {
	const char *good;
	const char *bad;
	const char *window;
} cp_side_words;

/* They are "good", "bad" and "window" unless others are set, which outlive the document. */
const cp_side_words *cp_document_sides(const cp_document *document);
void cp_document_set_sides(cp_document *document, const cp_side_words *words);
