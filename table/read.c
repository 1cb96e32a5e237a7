/* SPDX-License-Identifier: MIT */
#include "table/read.h"

#include <math.h>
#include <string.h>

#include "base/error.h"
#include "base/text.h"
#include "table/decode.h"
#include "table/import/registry.h"
#include "table/numerals.h"
#include "table/quantities.h"
#include "table/records.h"

#define MAX_MIXED_WARNINGS 5
/* A column with more spellings than this is no option whose spelling matters. */
#define MAX_SPELLINGS 64

typedef struct {
	const char *name;
	const cp_records *records;
	cp_table *table;
	cp_warnings *warnings;
	size_t mixed_count;
	/* Of the column at hand, by row. */
	double *numbers;
} conversion;

static gboolean check_version(const conversion *from, size_t index, GError **error)
{
	for (size_t row = 0; row < cp_records_row_count(from->records); row++) {
		const char *cell = cp_records_cell(from->records, row, index);
		double version;

		if (cell && !(cp_parse_number(cell, &version) && version == CP_TABLE_VERSION)) {
			return cp_fail_input(
				error,
				"%s, line %zu: table_version is \"%s\", and this release reads "
				"version %d. Use the causalperf that wrote it, or a later one.",
				from->name, cp_records_line(from->records, row), cell,
				CP_TABLE_VERSION);
		}
	}
	return TRUE;
}

/* What a column holds. Each row is the first of its kind, or -1. */
typedef struct {
	size_t number_count;
	gboolean has_infinity;
	gssize text_row;
	/* Text that cannot stand for a failure either, such as "2 ms". */
	gssize misspelt_row;
} column_census;

/* Also fills `numbers`. */
static column_census parse_numbers(const conversion *from, size_t index)
{
	column_census census = {.text_row = -1, .misspelt_row = -1};

	for (gssize row = (gssize)cp_records_row_count(from->records) - 1; row >= 0; row--) {
		const char *cell = cp_records_cell(from->records, row, index);

		from->numbers[row] = NAN;
		if (!cell) {
			continue;
		}
		if (cp_parse_number(cell, &from->numbers[row])) {
			census.number_count++;
		} else if (cp_numeral_is_infinity(cell)) {
			census.has_infinity = TRUE;
		} else {
			census.text_row = row;
			census.misspelt_row =
				cp_numeral_is_excuse(cell) ? census.misspelt_row : row;
		}
	}
	return census;
}

/* Whether a column of numbers could be an option with a value such as 3.10. */
static gboolean needs_spelling(const conversion *from, size_t index)
{
	g_autoptr(GHashTable) spellings = g_hash_table_new(g_str_hash, g_str_equal);
	gboolean is_padded = FALSE;

	for (size_t row = 0; row < cp_records_row_count(from->records); row++) {
		const char *cell = cp_records_cell(from->records, row, index);

		if (cell && g_hash_table_add(spellings, (char *)cell)) {
			is_padded |= cp_number_is_padded(cell);
		}
		if (g_hash_table_size(spellings) > MAX_SPELLINGS) {
			return FALSE;
		}
	}
	return is_padded;
}

static void copy_column(const conversion *from, size_t index, const char *header,
			cp_column_type type, cp_role role)
{
	cp_column *column = cp_table_ensure_column(from->table, header, type);

	cp_column_set_role(column, role);
	for (size_t row = 0; row < cp_records_row_count(from->records); row++) {
		if (type == CP_COLUMN_TEXT) {
			cp_column_set_text(column, row, cp_records_cell(from->records, row, index));
		} else {
			cp_column_set_number(column, row, from->numbers[row]);
		}
	}
}

/* The header with the part that gives its role in lower case, as in Option.Threads or STATUS. */
static char *recognized_header(const conversion *from, const char *header)
{
	static const char *const words[] = {"status", "lost_events", CP_TABLE_VERSION_HEADER, NULL};
	g_autofree char *lowered = g_ascii_strdown(header, -1);
	const cp_column_kind kind = cp_header_kind(lowered);
	const gboolean has_role =
		kind == CP_KIND_OPTION || kind == CP_KIND_FIXED || kind == CP_KIND_METRIC;
	g_autofree char *recognized =
		has_role ? cp_header_new(kind, header + (cp_header_name(lowered) - lowered))
			 : g_strdup(g_strv_contains(words, lowered) ? lowered : header);

	if (cp_table_lookup(from->table, recognized) ||
	    cp_records_find(from->records, recognized) >= 0) {
		return g_strdup(header);
	}
	return g_steal_pointer(&recognized);
}

static char *describe_text(const conversion *from, size_t index, size_t row, const char *header)
{
	return g_strdup_printf("%s, line %zu: \"%s\" in column \"%s\" is not a number", from->name,
			       cp_records_line(from->records, row),
			       cp_records_cell(from->records, row, index), header);
}

/* Text stays in a metric or an event wherever the study may need it, which then drops it. */
static gboolean convert_column(conversion *from, size_t index, GError **error)
{
	g_autofree char *header = recognized_header(from, cp_records_header(from->records, index));
	g_autofree char *fault = NULL;
	cp_role role = cp_header_role(header);
	column_census census;
	gboolean is_text;

	if (g_str_equal(header, CP_TABLE_VERSION_HEADER)) {
		return check_version(from, index, error);
	}
	if (role != CP_ROLE_METRIC && role != CP_ROLE_EVENT) {
		copy_column(from, index, header, CP_COLUMN_TEXT, role);
		return TRUE;
	}
	census = parse_numbers(from, index);
	if (census.misspelt_row >= 0) {
		copy_column(from, index, header, CP_COLUMN_TEXT,
			    role == CP_ROLE_METRIC ? role : CP_ROLE_NOTE);
		if (cp_column_has_units(cp_table_lookup(from->table, header),
					cp_table_row_count(from->table))) {
			return TRUE;
		}
	}
	if (role == CP_ROLE_METRIC && census.misspelt_row >= 0) {
		fault = describe_text(from, index, census.misspelt_row, header);
		return cp_fail_input(error, "%s. Correct it, or leave the cell empty.", fault);
	}
	if (role == CP_ROLE_EVENT && census.text_row >= 0) {
		role = CP_ROLE_NOTE;
		if (census.number_count > 0 && from->mixed_count++ < MAX_MIXED_WARNINGS) {
			fault = describe_text(from, index, census.text_row, header);
			cp_warn(from->warnings, "mixed-column",
				"%s, so the column can be an option or an objective, but not an event.",
				fault);
		}
	}
	is_text = census.text_row >= 0 || census.has_infinity ||
		  (cp_header_kind(header) == CP_KIND_PLAIN && needs_spelling(from, index));
	copy_column(from, index, header, is_text ? CP_COLUMN_TEXT : CP_COLUMN_NUMBERS, role);
	return TRUE;
}

static cp_table *convert(const char *name, const cp_records *records, cp_warnings *warnings,
			 GError **error)
{
	g_autoptr(cp_table) table = cp_table_new();
	g_autofree double *numbers = g_new(double, cp_records_row_count(records));
	conversion from = {
		.name = name,
		.records = records,
		.table = table,
		.warnings = warnings,
		.numbers = numbers,
	};

	if (cp_records_column_count(records) == 1 &&
	    strpbrk(cp_records_header(records, 0), " |{")) {
		cp_fail_input(
			error,
			"%s is not a table: no comma, semicolon or tab separates its columns. "
			"Save it as CSV; `perf stat` needs -x,.",
			name);
		return NULL;
	}
	for (size_t row = 0; row < cp_records_row_count(records); row++) {
		cp_table_add_row(table);
	}
	for (size_t index = 0; index < cp_records_column_count(records); index++) {
		if (!convert_column(&from, index, error)) {
			return NULL;
		}
	}
	return g_steal_pointer(&table);
}

cp_table *cp_table_parse(const char *name, const char *text, cp_warnings *warnings, GError **error)
{
	g_autoptr(cp_records) records = NULL;
	cp_table *table;

	if (!cp_import_read(name, text, &table, &records, warnings, error)) {
		return NULL;
	}
	return table ? table : convert(name, records, warnings, error);
}

cp_table *cp_table_read(const char *path, cp_warnings *warnings, GError **error)
{
	g_autofree char *text = cp_read_text_file(path, warnings, error);

	return text ? cp_table_parse(path, text, warnings, error) : NULL;
}
