/* SPDX-License-Identifier: MIT */
#pragma once

#include "base/json.h"
#include "base/warnings.h"
#include "base/write.h"
#include "report/document.h"
#include "report/page.h"
#include "sink/origin.h"
#include "table/table.h"

/* A result on its way to standard output or a file. Nothing is written until it is whole. */
typedef struct cp_output cp_output;

/* A NULL `format` is "text"; a NULL `path` is standard output. */
cp_output *cp_output_new(const char *format, const char *path);
void cp_output_free(cp_output *output);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(cp_output, cp_output_free)

gboolean cp_output_is(const cp_output *output, const char *format);
cp_warnings *cp_output_warnings(const cp_output *output);

/* Borrows it. A page then says where and when its data were recorded, and what ran. */
void cp_output_set_origin(cp_output *output, const cp_origin *origin);

/* A result is one of these four. For text and HTML, a new document that the output owns. */
cp_document *cp_output_document(cp_output *output, const char *title);
/* For JSON, an object that began with cp_json_result(). */
void cp_output_take_json(cp_output *output, json_t *result);
/* For a table of windows, which is borrowed, and is written as CSV without being held as text. */
void cp_output_set_table(cp_output *output, const cp_table *table);
/* For any other format, the text to append it to. */
GString *cp_output_text(cp_output *output);

/* What cp_output_take_json() was given, for a caller that reads the result itself. */
const json_t *cp_output_json(const cp_output *output);

/* Marks the result as one that should fail a build. */
void cp_output_set_finding(cp_output *output);
gboolean cp_output_is_finding(const cp_output *output);

/* Writes the result, then the warnings to standard error. */
gboolean cp_output_deliver(cp_output *output, GError **error);

/* All three print to standard error, within its width. */
void cp_print_notice(const char *format, ...) G_GNUC_PRINTF(1, 2);
void cp_print_warnings(const cp_warnings *warnings);
void cp_print_error(const GError *error);
