/* SPDX-License-Identifier: MIT */
#include "report/output.h"

#include <stdio.h>
#include <unistd.h>

#include "report/drawing.h"
#include "table/csv.h"

struct cp_output {
	char *format;
	char *path;
	GString *text;
	cp_warnings *warnings;
	const cp_origin *origin;
	gboolean is_finding;
	cp_document *document;
	json_t *json;
	const cp_table *table;
};

cp_output *cp_output_new(const char *format, const char *path)
{
	cp_output *output = g_new0(cp_output, 1);

	output->format = g_strdup(format ? format : "text");
	output->path = g_strcmp0(path, "-") == 0 ? NULL : g_strdup(path);
	output->text = g_string_new(NULL);
	output->warnings = cp_warnings_new();
	return output;
}

void cp_output_free(cp_output *output)
{
	if (output) {
		json_decref(output->json);
		cp_document_free(output->document);
		cp_warnings_free(output->warnings);
		g_string_free(output->text, TRUE);
		g_free(output->path);
		g_free(output->format);
		g_free(output);
	}
}

gboolean cp_output_is(const cp_output *output, const char *format)
{
	return g_str_equal(output->format, format);
}

GString *cp_output_text(cp_output *output)
{
	return output->text;
}

cp_warnings *cp_output_warnings(const cp_output *output)
{
	return output->warnings;
}

void cp_output_set_origin(cp_output *output, const cp_origin *origin)
{
	output->origin = origin;
}

cp_document *cp_output_document(cp_output *output, const char *title)
{
	/* A result may go on with that of another job, under its own title. */
	if (!output->document) {
		output->document = cp_document_new(title, cp_output_is(output, "html"));
	}
	return output->document;
}

void cp_output_take_json(cp_output *output, json_t *result)
{
	json_decref(output->json);
	output->json = result;
}

const json_t *cp_output_json(const cp_output *output)
{
	return output->json;
}

void cp_output_set_finding(cp_output *output)
{
	output->is_finding = TRUE;
}

gboolean cp_output_is_finding(const cp_output *output)
{
	return output->is_finding;
}

void cp_output_set_table(cp_output *output, const cp_table *table)
{
	output->table = table;
}

static gboolean append_part(GString *text, const void *table, size_t part)
{
	return cp_csv_append_part(text, table, part);
}

static gboolean write_table(const cp_output *output, GError **error)
{
	g_autoptr(GString) text = g_string_new(NULL);

	if (output->path) {
		return cp_write_file_in_parts(output->path, append_part, output->table, error);
	}
	for (size_t part = 0; append_part(text, output->table, part); part++) {
		if (!cp_write_stream(stdout, "standard output", text->str, text->len, error)) {
			return FALSE;
		}
		g_string_truncate(text, 0);
	}
	return TRUE;
}

gboolean cp_output_deliver(cp_output *output, GError **error)
{
	g_autoptr(GString) drawn = g_string_new(NULL);
	const GString *text;
	gboolean written;

	if (output->table) {
		written = write_table(output, error);
		cp_print_warnings(output->warnings);
		return written;
	}
	if (output->json) {
		cp_json_append(drawn, output->json);
	} else if (output->document && cp_output_is(output, "html")) {
		cp_draw_html(drawn, output->document, output->warnings, output->origin);
	} else if (output->document && cp_output_is(output, "markdown")) {
		cp_draw_markdown(drawn, output->document, output->warnings);
	} else if (output->document) {
		cp_draw_text(drawn, output->document, output->path ? -1 : STDOUT_FILENO);
	}
	text = g_string_prepend_len(output->text, drawn->str, (gssize)drawn->len);
	written = output->path
			  ? cp_write_file(output->path, text->str, text->len, error)
			  : cp_write_stream(stdout, "standard output", text->str, text->len, error);
	cp_print_warnings(output->warnings);
	return written;
}

void cp_print_notice(const char *format, ...)
{
	g_autoptr(GString) text = g_string_new(NULL);
	g_autoptr(cp_page) page = cp_page_new(text, STDERR_FILENO);
	g_autofree char *message = NULL;
	va_list arguments;

	va_start(arguments, format);
	message = g_strdup_vprintf(format, arguments);
	va_end(arguments);
	cp_page_paragraph(page, CP_TONE_PLAIN, "%s", message);
	fputs(text->str, stderr);
}

void cp_print_warnings(const cp_warnings *warnings)
{
	for (size_t index = 0; index < cp_warnings_count(warnings); index++) {
		cp_print_notice("Warning: %s", cp_warnings_message(warnings, index));
	}
}

void cp_print_error(const GError *error)
{
	cp_print_notice("causalperf: %s", error->message);
}
