/* SPDX-License-Identifier: MIT */
#pragma once

#include "base/interval.h"
#include "report/html/markup.h"
#include "report/letters.h"

/*
 * What a result says to people: sentences, tables and plots in order. It is written once, and drawn
 * as text or as HTML (report/drawing.h).
 *
 * In a format, {braces} and `backticks` set code apart, as in "Set {%s}". Text drops the braces and
 * keeps the backticks. Arguments are only ever text, whatever they hold.
 */
typedef struct cp_document cp_document;

cp_document *cp_document_new(const char *title, gboolean is_illustrated);
void cp_document_free(cp_document *document);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(cp_document, cp_document_free)

/* Whether it will be drawn with plots and folds. If not, what explains them is to be left out. */
gboolean cp_document_is_illustrated(const cp_document *document);

/* The sentence that answers the question. A page has the warnings after it and its followers. */
void cp_document_answer(cp_document *document, cp_tone tone, const char *format, ...)
	G_GNUC_PRINTF(3, 4);
void cp_document_sentence(cp_document *document, cp_tone tone, const char *format, ...)
	G_GNUC_PRINTF(3, 4);
/* "LABEL: COMMAND". It is left for a terminal to wrap, so that the command can be copied whole. */
void cp_document_command(cp_document *document, const char *label, const char *command);
/* Small print. */
#define cp_document_note(document, ...) cp_document_sentence(document, CP_TONE_FAINT, __VA_ARGS__)
/* Continues the latest sentence, heading or cell. */
void cp_document_append(cp_document *document, const char *format, ...) G_GNUC_PRINTF(2, 3);
/* An empty line in text, unless it would be the first, the last or a second one. */
void cp_document_gap(cp_document *document);

typedef enum {
	/* Above all the sections about one objective. */
	CP_HEADING_PART,
	CP_HEADING_SECTION,
	CP_HEADING_MINOR,
} cp_heading_level;

void cp_document_heading(cp_document *document, cp_heading_level level, const char *format, ...)
	G_GNUC_PRINTF(3, 4);
/* A section's heading, and a note on how to read what follows. Only a page shows them. */
void cp_document_section(cp_document *document, const char *title, const char *format, ...)
	G_GNUC_PRINTF(3, 4);

/*
 * Starts a table. `headings` ends with NULL; one that starts with '>' aligns its column to the
 * right. Cells fill it row by row, until anything else is added.
 */
void cp_document_table(cp_document *document, const char *const *headings);
void cp_document_cell(cp_document *document, cp_tone tone, const char *format, ...)
	G_GNUC_PRINTF(3, 4);
/* One cell: a quantity, or "-" for NaN. */
void cp_document_quantity(cp_document *document, cp_tone tone, cp_unit unit, double value);
/* Two cells: a quantity or a signed difference, then its interval. Either is "-" if unknown. */
void cp_document_estimate(cp_document *document, cp_tone tone, cp_unit unit, cp_interval quantity);
void cp_document_difference(cp_document *document, cp_tone tone, cp_unit unit,
			    cp_interval difference);

/* A page hides what lies between these until the reader asks. Text shows it, without the label. */
void cp_document_begin_fold(cp_document *document, const char *label);
void cp_document_end_fold(cp_document *document);

/* A new place for a forest, a chart, plots or a legend (report/html/). Only a page shows it. */
cp_html *cp_document_plot(cp_document *document);
