/* SPDX-License-Identifier: MIT */
#include "table/import/registry.h"

#include <string.h>

#include "base/error.h"
#include "base/json.h"
#include "base/text.h"
#include "table/decode.h"
#include "table/import/formats.h"
#include "table/import/gotest.h"
#include "table/import/json.h"
#include "table/import/optuna.h"
#include "table/import/perfstat.h"
#include "table/numerals.h"

/* What a tool printed on the console may stand above its CSV. */
#define MAX_PREAMBLE_SIZE 16384
#define MAX_HEADER_LENGTH 65536

static const cp_import_format *const formats[] = {
	&cp_google_benchmark_format, &cp_hyperfine_format,        &cp_jmh_format,
	&cp_optuna_format,           &cp_pytest_benchmark_format, NULL,
};

/* The format each of whose headers is among some names, or NULL. */
static const cp_import_format *find_by_headers(const char *const *names)
{
	for (const cp_import_format *const *format = formats; *format; format++) {
		const char *const *wanted = (*format)->headers;

		for (const char *const *name = names; wanted && *wanted && *name;) {
			const gboolean is_found = strchr(*wanted, '*')
							  ? g_pattern_match_simple(*wanted, *name)
							  : g_str_equal(*wanted, *name);

			wanted += is_found;
			name = is_found ? names : name + 1;
		}
		if (wanted && !*wanted) {
			return *format;
		}
	}
	return NULL;
}

/* The text from a tool's header on, with empty lines above so that each keeps its number; or NULL.
 */
static char *find_tool_csv(const char *text, cp_row_kind *kind)
{
	const char *const start = text;

	for (size_t line = 0; *text && text - start < MAX_PREAMBLE_SIZE; line++) {
		const size_t length = strcspn(text, "\r\n");
		g_autofree char *cells = g_strndup(text, MIN(length, MAX_HEADER_LENGTH));
		g_auto(GStrv) names = g_strsplit_set(cells, ",;\t\" ", -1);
		const cp_import_format *format = find_by_headers((const char *const *)names);

		if (format) {
			g_autofree char *above = g_strnfill(line, '\n');

			*kind = format->row_kind;
			return g_strconcat(above, text, NULL);
		}
		text += length;
		text += g_str_has_prefix(text, "\r\n") ? 2 : *text != '\0';
	}
	return NULL;
}

/* The tools write NaN, and Google Benchmark a short row for an error, as a matter of course. */
static cp_records *read_tool_csv(const char *name, const char *text, cp_row_kind kind,
				 cp_warnings *warnings, GError **error)
{
	g_autoptr(cp_warnings) all = cp_warnings_new();
	cp_records *records = cp_records_parse(name, text, kind, all, error);

	for (size_t index = 0; index < cp_warnings_count(all); index++) {
		const char *code = cp_warnings_code(all, index);

		if (!g_str_equal(code, "missing-cells") &&
		    !(kind == CP_ROWS_NAMES && g_str_equal(code, "short-rows"))) {
			cp_warn(warnings, code, "%s", cp_warnings_message(all, index));
		}
	}
	return records;
}

static cp_records *read_csv(const char *name, const char *text, cp_warnings *warnings,
			    GError **error)
{
	cp_grid *joined = cp_optuna_join_headers(text);
	cp_row_kind kind = CP_ROWS_RUNS;
	g_autofree char *own = joined ? NULL : find_tool_csv(text, &kind);

	if (joined) {
		return cp_records_take_grid(name, joined, 2, warnings, error);
	}
	return own ? read_tool_csv(name, own, kind, warnings, error)
		   : cp_records_parse(name, text, kind, warnings, error);
}

static const cp_import_format *find_by_document(const json_t *document)
{
	const cp_import_format *const *format = formats;

	while (*format && !((*format)->owns_document && (*format)->owns_document(document))) {
		format++;
	}
	return *format;
}

static cp_table *read_documents(const char *name, const cp_import_format *format,
				const json_t *documents, const GArray *lines, cp_warnings *warnings,
				GError **error)
{
	g_auto(cp_import) import = cp_import_start(name, warnings);

	for (size_t index = 0; index < json_array_size(documents); index++) {
		const json_t *document = json_array_get(documents, index);

		if (!format->owns_document(document)) {
			cp_fail_input(error,
				      "%s, line %zu: this is not from %s, as the JSON above it is. "
				      "Give it as a file of its own.",
				      name, g_array_index(lines, size_t, index), format->tool);
			return NULL;
		}
		if (!format->read_document(&import, document, error)) {
			return NULL;
		}
	}
	return cp_import_finish(&import, format->tool, error);
}

static void read_json(const char *name, const char *text, cp_table **table, cp_records **records,
		      cp_warnings *warnings, GError **error)
{
	g_autoptr(GArray) lines = g_array_new(FALSE, FALSE, sizeof(size_t));
	g_autoptr(json_t) documents = cp_json_read_documents(name, text, cp_json_find_start(text),
							     lines, warnings, error);
	g_autofree char *from_go = cp_go_test_unwrap(documents);
	const cp_import_format *format = find_by_document(json_array_get(documents, 0));

	if (from_go) {
		*table = cp_go_test_parse(name, from_go, warnings, error);
	} else if (format) {
		*table = read_documents(name, format, documents, lines, warnings, error);
	} else if (documents) {
		*records = cp_json_records(name, documents, lines, warnings, error);
	}
}

static gboolean check_numbers(const char *name, const cp_records *records, const char *pattern,
			      GError **error)
{
	for (size_t column = 0; column < cp_records_column_count(records); column++) {
		const char *header = cp_records_header(records, column);
		const size_t count =
			g_pattern_match_simple(pattern, header) ? cp_records_row_count(records) : 0;

		for (size_t row = 0; row < count; row++) {
			const char *cell = cp_records_cell(records, row, column);
			double number;

			if (cell && !cp_parse_number(cell, &number) &&
			    !cp_numeral_is_placeholder(cell)) {
				return cp_fail_input(
					error,
					"%s, line %zu: \"%.60s\" in column \"%s\" is not a number. "
					"Give each file as its tool wrote it.",
					name, cp_records_line(records, row), cell, header);
			}
		}
	}
	return TRUE;
}

/* Replaces records that a tool wrote with their table, or on failure with nothing. */
static void interpret(const char *name, cp_table **table, cp_records **records,
		      cp_warnings *warnings, GError **error)
{
	const size_t count = cp_records_column_count(*records);
	g_autofree const char **headers = g_new0(const char *, count + 1);
	g_auto(cp_import) import = cp_import_start(name, warnings);
	const cp_import_format *format;

	for (size_t column = 0; column < count; column++) {
		headers[column] = cp_records_header(*records, column);
	}
	format = find_by_headers(headers);
	if (!format) {
		return;
	}
	if (check_numbers(name, *records, format->objectives, error) &&
	    format->read_records(&import, *records, error)) {
		*table = cp_import_finish(&import, format->tool, error);
	}
	g_clear_pointer(records, cp_records_free);
}

gboolean cp_import_read(const char *name, const char *text, cp_table **table, cp_records **records,
			cp_warnings *warnings, GError **error)
{
	*table = NULL;
	*records = NULL;
	if (cp_text_is_stored_table(text)) {
		*records = cp_records_parse(name, text, CP_ROWS_RUNS, warnings, error);
		return *records != NULL;
	}
	if (cp_perf_stat_recognize(text)) {
		*table = cp_perf_stat_parse(name, text, warnings, error);
	} else if (cp_json_find_start(text)) {
		read_json(name, text, table, records, warnings, error);
	} else if (cp_go_test_recognize(text)) {
		*table = cp_go_test_parse(name, text, warnings, error);
	} else {
		*records = read_csv(name, text, warnings, error);
	}
	if (*records) {
		interpret(name, table, records, warnings, error);
	}
	return *table || *records;
}
