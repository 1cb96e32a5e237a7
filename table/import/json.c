/* SPDX-License-Identifier: MIT */
/* JSON of any tool; and JSON Lines, or an array of objects, as a table. */
#include "table/import/json.h"

#include <string.h>

#include "base/error.h"
#include "base/json.h"
#include "base/text.h"

#define SPACES " \t\r\n"
/* As a tree, JSON takes about ten times its size. */
#define MAX_MIB 256
/* Deeper objects stay JSON text. */
#define MAX_FLATTENED_DEPTH 4

/* The length of the spaces here, and of the comments and Markdown fences that people put around
 * JSON. */
static size_t measure_gap(const char *text)
{
	const char *end = text + strspn(text, SPACES);

	while (*end == '#' || g_str_has_prefix(end, "//") || g_str_has_prefix(end, "```")) {
		end += strcspn(end, "\r\n");
		end += strspn(end, SPACES);
	}
	return end - text;
}

const char *cp_json_find_start(const char *text)
{
	const char *start = text + measure_gap(text);
	const char *next = *start ? start + 1 + strspn(start + 1, SPACES) : start;

	if (*next &&
	    ((*start == '{' && strchr("\"}'", *next)) || (*start == '[' && strchr("{[]", *next)))) {
		return start;
	}
	/* A benchmark's own lines may come before Google Benchmark's on standard output. */
	start = strstr(text, "{\n  \"context\": {");
	return start && start[-1] == '\n' ? start : NULL;
}

/* The text with a value that JSON has in place of each bare NaN and Infinity. */
static GString *make_standard(const char *text)
{
	static const char *const nans[] = {"nan", "-nan", NULL};
	static const char *const infinities[] = {"inf", "-inf", "infinity", "-infinity", NULL};
	GString *standard = g_string_sized_new(strlen(text));

	while (*text) {
		size_t length = strspn(text, "-" G_CSET_a_2_z G_CSET_A_2_Z);
		char word[sizeof("-infinity")] = "";

		if (length < sizeof(word)) {
			memcpy(word, text, length);
		}
		if (*text == '"') {
			for (length = 1; !strchr("\"\n", text[length]); length++) {
				length += text[length] == '\\' && text[length + 1];
			}
			length += text[length] != '\0';
		}
		length = length > 0 ? length : strcspn(text + 1, "\"-nNiI") + 1;
		if (cp_is_among(word, nans)) {
			g_string_append(standard, "null");
		} else if (cp_is_among(word, infinities)) {
			g_string_append(standard, *word == '-' ? "\"-inf\"" : "\"inf\"");
		} else {
			g_string_append_len(standard, text, (gssize)length);
		}
		text += length;
	}
	return standard;
}

static size_t count_lines(const char *text, size_t length)
{
	size_t count = 0;

	for (size_t index = 0; index < length; index++) {
		count += text[index] == '\n';
	}
	return count;
}

static json_t *load_document(const char *name, const char *text, size_t length, size_t line,
			     json_error_t *problem, cp_warnings *warnings)
{
	/* An integer may not fit 64 bits, and a table has doubles in any case. */
	const size_t flags = JSON_DISABLE_EOF_CHECK | JSON_DECODE_INT_AS_REAL;
	json_t *document = json_loadb(text, length, flags | JSON_REJECT_DUPLICATES, problem);

	if (document || json_error_code(problem) != json_error_duplicate_key) {
		return document;
	}
	if (warnings && !cp_warnings_have(warnings, "repeated-key")) {
		cp_warn(warnings, "repeated-key", "%s, line %zu: %s. The last one counts.", name,
			line + problem->line - 1, problem->text);
	}
	return json_loadb(text, length, flags, problem);
}

json_t *cp_json_read_documents(const char *name, const char *text, const char *start, GArray *lines,
			       cp_warnings *warnings, GError **error)
{
	g_autoptr(json_t) documents = json_array();
	g_autoptr(GString) standard = NULL;
	size_t line = 1 + count_lines(text, start - text);

	if (strlen(start) > (size_t)MAX_MIB << 20) {
		cp_fail_input(error,
			      "%s is over %d MiB, the limit for JSON. Split it, or save it as CSV.",
			      name, MAX_MIB);
		return NULL;
	}
	standard = make_standard(start);
	for (size_t offset = 0; offset < standard->len;) {
		const char *rest = standard->str + offset;
		json_error_t problem;
		json_t *document =
			load_document(name, rest, standard->len - offset, line, &problem, warnings);
		size_t length = problem.position;

		/* A program that was killed leaves half a line. */
		if (!document && offset > 0 && *rest == '{' && !strpbrk(rest, "\r\n") &&
		    length >= standard->len - offset) {
			cp_warn(warnings, "rows-skipped",
				"%s: skipped 1 row; line %zu is cut short.", name, line);
			break;
		}
		if (!document) {
			cp_fail_input(
				error,
				"%s, line %zu is not JSON: %s. Correct it, or if the file was cut "
				"short, write it again.",
				name, line + MAX(problem.line, 1) - 1, problem.text);
			return NULL;
		}
		json_array_append_new(documents, document);
		g_array_append_val(lines, line);
		length += measure_gap(rest + length);
		line += count_lines(rest, length);
		offset += length;
	}
	return g_steal_pointer(&documents);
}

static void flatten(json_t *flat, const char *prefix, json_t *object, size_t depth)
{
	const char *key;
	json_t *value;

	json_object_foreach(object, key, value)
	{
		g_autofree char *header = g_strconcat(prefix, depth > 0 ? "." : "", key, NULL);

		if (json_is_object(value) && depth < MAX_FLATTENED_DEPTH) {
			flatten(flat, header, value, depth + 1);
		} else {
			json_object_set(flat, header, value);
		}
	}
}

/* Sets `rows` to those that a file's only object wraps, as in {"runs": [...]}, unless it is a row.
 */
static gboolean unwrap(const char *name, const json_t *object, const json_t **rows, GError **error)
{
	const char *format = cp_member_text(object, "format");
	size_t list_count = 0;
	size_t plain_count = 0;
	const char *key;
	const json_t *value;

	json_object_foreach((json_t *)object, key, value)
	{
		if (json_is_object(json_array_get(value, 0))) {
			*rows = value;
			list_count++;
		}
		plain_count += !json_is_object(value) && !json_is_array(value);
	}
	return ((list_count == 1 || (list_count == 0 && plain_count > 0)) &&
		!(format && g_str_has_prefix(format, "causalperf."))) ||
	       cp_fail_input(
		       error,
		       "%s is JSON, but neither a table nor the results of a tool that is known. "
		       "Give an object for each run, as pandas does with orient=\"records\".",
		       name);
}

/* Rows on their way into a grid, whose header comes first but is known last. */
typedef struct {
	json_t *rows;
	GArray *lines;
	json_t *headers;
} flat_table;

static gboolean add_rows(flat_table *flat, const char *name, const json_t *document, size_t line,
			 GError **error)
{
	for (size_t index = 0; index < (json_is_array(document) ? json_array_size(document) : 1);
	     index++) {
		const json_t *object =
			json_is_array(document) ? json_array_get(document, index) : document;
		json_t *row;

		if (!json_is_object(object)) {
			return cp_fail_input(
				error,
				"%s, line %zu: item %zu of the array is not an object. Give "
				"one with names and values for each run.",
				name, line, index + 1);
		}
		row = json_object();
		flatten(row, "", (json_t *)object, 0);
		json_object_update_missing(flat->headers, row);
		json_array_append_new(flat->rows, row);
		g_array_append_val(flat->lines, line);
	}
	return (json_object_size(flat->headers) <= CP_MAX_COLUMNS &&
		json_object_size(flat->headers) * json_array_size(flat->rows) <= CP_MAX_CELLS) ||
	       cp_fail_input(error, "%s: a table may have %d columns and %d cells. Leave some out.",
			     name, CP_MAX_COLUMNS, CP_MAX_CELLS);
}

static cp_grid *make_grid(const flat_table *flat)
{
	cp_grid *grid = cp_grid_new();
	const char *key;
	const json_t *value;

	cp_grid_add_row(grid, 1);
	json_object_foreach(flat->headers, key, value)
	{
		cp_grid_add_cell(grid, key);
	}
	for (size_t row = 0; row < json_array_size(flat->rows); row++) {
		cp_grid_add_row(grid, g_array_index(flat->lines, size_t, row));
		json_object_foreach(flat->headers, key, value)
		{
			g_autofree char *text =
				cp_text_in(json_object_get(json_array_get(flat->rows, row), key));

			cp_grid_add_cell(grid, text);
		}
	}
	return grid;
}

cp_records *cp_json_records(const char *name, const json_t *documents, const GArray *lines,
			    cp_warnings *warnings, GError **error)
{
	g_autoptr(json_t) rows = json_array();
	g_autoptr(json_t) headers = json_object();
	g_autoptr(GArray) row_lines = g_array_new(FALSE, FALSE, sizeof(size_t));
	flat_table flat = {rows, row_lines, headers};

	for (size_t index = 0; index < json_array_size(documents); index++) {
		const json_t *document = json_array_get(documents, index);

		if ((json_array_size(documents) == 1 && json_is_object(document) &&
		     !unwrap(name, document, &document, error)) ||
		    !add_rows(&flat, name, document, g_array_index(lines, size_t, index), error)) {
			return NULL;
		}
	}
	if (json_object_size(headers) == 0) {
		cp_fail_input(error, "%s is JSON without any result. Give an object for each run.",
			      name);
		return NULL;
	}
	return cp_records_take_grid(name, make_grid(&flat), 1, warnings, error);
}
