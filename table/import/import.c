/* SPDX-License-Identifier: MIT */
#include "table/import/import.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "base/error.h"
#include "base/json.h"
#include "base/quantity.h"
#include "base/text.h"
#include "table/numerals.h"
#include "table/spread.h"

/* Goes before the name of a tool's own column if a parameter has that name too. */
#define OWN_PREFIX "benchmark_"

cp_import cp_import_start(const char *name, cp_warnings *warnings)
{
	return (cp_import){.name = name, .warnings = warnings, .table = cp_table_new()};
}

void cp_import_clear(cp_import *import)
{
	g_clear_pointer(&import->table, cp_table_free);
}

static gboolean has_room(cp_import *import, size_t more_rows, size_t more_columns)
{
	const size_t columns = cp_table_column_count(import->table) + more_columns;

	import->is_too_large |=
		columns > CP_MAX_COLUMNS ||
		columns * (cp_table_row_count(import->table) + more_rows) > CP_MAX_CELLS;
	return !import->is_too_large;
}

void cp_import_add_row(cp_import *import)
{
	if (has_room(import, 1, 0)) {
		cp_table_add_row(import->table);
	}
}

cp_column *cp_import_column(cp_import *import, cp_column_kind kind, const char *name,
			    cp_column_type type)
{
	g_autofree char *header = cp_header_new(kind, name);

	return has_room(import, 0, !cp_table_lookup(import->table, header))
		       ? cp_table_ensure_column(import->table, header, type)
		       : NULL;
}

void cp_import_text(cp_import *import, cp_column_kind kind, const char *name, const char *text)
{
	cp_column *column = text ? cp_import_column(import, kind, name, CP_COLUMN_TEXT) : NULL;

	if (column) {
		cp_column_set_text(column, cp_table_row_count(import->table) - 1, text);
	}
}

void cp_import_number(cp_import *import, cp_column_kind kind, const char *name, double number)
{
	const gboolean is_measured = kind != CP_KIND_OPTION && kind != CP_KIND_FIXED &&
				     kind != CP_KIND_NOTE && kind != CP_KIND_PLAIN;
	cp_column *column = isfinite(number) ? cp_import_column(import, kind, name,
								is_measured ? CP_COLUMN_NUMBERS
									    : CP_COLUMN_TEXT)
					     : NULL;

	if (column) {
		cp_column_set_number(column, cp_table_row_count(import->table) - 1, number);
	}
}

void cp_import_value(cp_import *import, cp_column_kind kind, const char *name, const json_t *value)
{
	g_autofree char *text = cp_text_in(value);

	cp_import_text(import, kind, name, text);
}

void cp_import_benchmark(cp_import *import, const char *full_name)
{
	cp_import_text(import, CP_KIND_PLAIN, CP_BENCHMARK_HEADER, full_name);
}

void cp_import_objective(cp_import *import, const char *name, double number, gboolean is_maximized)
{
	/* Even if every run failed, the column is there. */
	cp_import_column(import, CP_KIND_METRIC, name, CP_COLUMN_NUMBERS);
	cp_import_number(import, CP_KIND_METRIC, name, number);
	cp_import_text(import, CP_KIND_PLAIN, is_maximized ? "maximize" : "minimize", name);
}

void cp_import_spread(cp_import *import, double deviation, double run_count)
{
	cp_import_number(import, CP_KIND_PLAIN, CP_DEVIATION_HEADER, deviation);
	cp_import_number(import, CP_KIND_PLAIN, CP_SUMMED_RUNS_HEADER, run_count);
}

void cp_import_run(cp_import *import, size_t number)
{
	cp_import_number(import, CP_KIND_PLAIN, "run", (double)number);
}

gboolean cp_unit_is_rate(const char *unit)
{
	const char *slash = strrchr(unit, '/');

	return (slash && !isnan(cp_unit_ratio(slash + 1, "s"))) ||
	       g_str_has_suffix(unit, "_per_second") || g_str_has_suffix(unit, "_per_sec");
}

void cp_import_measure(cp_import *import, const char *name, const char *unit, double number)
{
	/* Go's custom units are such as p99-ns and p99-ns/op. */
	const char *tail = strrchr(unit, '-') ? strrchr(unit, '-') + 1 : unit;
	const gboolean is_speed = cp_unit_is_rate(unit) || !isnan(cp_unit_ratio(tail, "ns/op")) ||
				  (tail != unit && !isnan(cp_unit_ratio(tail, "ns")));

	cp_import_number(import, is_speed ? CP_KIND_METRIC : CP_KIND_COUNTER, name, number);
}

void cp_import_argument(cp_import *import, const char *part, const char *sign, size_t place)
{
	const gboolean is_named = sign && sign > part;
	g_autofree char *name =
		is_named ? g_strndup(part, sign - part) : g_strdup_printf("arg%zu", place);

	cp_import_text(import, is_named ? CP_KIND_OPTION : CP_KIND_FIXED, name,
		       is_named ? sign + 1 : part);
}

void cp_import_others(cp_import *import, const json_t *row, const char *const *own)
{
	const char *key;
	const json_t *value;

	json_object_foreach((json_t *)row, key, value)
	{
		const cp_column_kind kind = cp_header_kind(key);

		if (cp_matches_any(key, own)) {
			continue;
		}
		if (kind == CP_KIND_OPTION || kind == CP_KIND_FIXED || kind == CP_KIND_NOTE) {
			cp_import_value(import, kind, cp_header_name(key), value);
		} else if (kind == CP_KIND_METRIC) {
			cp_import_number(import, kind, cp_header_name(key), cp_number_in(value));
		} else if (g_str_equal(key, "status")) {
			cp_import_value(import, CP_KIND_PLAIN, key, value);
		} else if (!isnan(cp_number_in(value))) {
			cp_import_measure(import, key, key, cp_number_in(value));
		} else if (!json_is_string(value) ||
			   !cp_numeral_is_placeholder(json_string_value(value))) {
			cp_import_value(import, CP_KIND_NOTE, key, value);
		}
	}
}

/* A parameter may be called `name` or `threads`, and a configuration has each name once. */
static void make_way_for_options(cp_table *table)
{
	for (size_t index = cp_table_column_count(table); index-- > 0;) {
		cp_column *column = cp_table_column(table, index);
		const cp_column_kind kind = cp_column_get_kind(column);
		g_autofree char *option = cp_header_new(CP_KIND_OPTION, cp_column_name(column));
		g_autofree char *name = g_strconcat(OWN_PREFIX, cp_column_name(column), NULL);
		g_autofree char *header = cp_header_new(kind, name);
		cp_column *renamed;

		if ((kind != CP_KIND_FIXED && kind != CP_KIND_COUNTER) ||
		    !cp_table_lookup(table, option) || cp_table_lookup(table, header)) {
			continue;
		}
		renamed = cp_table_ensure_column(table, header, cp_column_get_type(column));
		for (size_t row = 0; row < cp_table_row_count(table); row++) {
			cp_column_copy_cell(renamed, row, column, row);
		}
		cp_table_remove_column(table, column);
	}
}

cp_table *cp_import_finish(cp_import *import, const char *tool, GError **error)
{
	if (import->is_too_large) {
		cp_fail_input(error, "%s: a table may have %d columns and %d cells. Split it.",
			      import->name, CP_MAX_COLUMNS, CP_MAX_CELLS);
		return NULL;
	}
	if (cp_table_row_count(import->table) == 0) {
		cp_fail_input(error, "%s comes from %s, but holds no result. Run it again.",
			      import->name, tool);
		return NULL;
	}
	make_way_for_options(import->table);
	return g_steal_pointer(&import->table);
}

double cp_number_in(const json_t *value)
{
	double number = NAN;

	if (json_is_string(value)) {
		cp_parse_number(json_string_value(value), &number);
	}
	return json_is_number(value) ? json_number_value(value) : number;
}

char *cp_text_in(const json_t *value)
{
	char buffer[G_ASCII_DTOSTR_BUF_SIZE];

	if (!value || json_is_null(value)) {
		return NULL;
	}
	if (json_is_number(value)) {
		return g_strdup(cp_format_number(json_number_value(value), buffer));
	}
	/* GLib's allocator is the system's. */
	return json_is_string(value) ? g_strdup(json_string_value(value))
				     : json_dumps(value, JSON_COMPACT | JSON_ENCODE_ANY |
								 JSON_REAL_PRECISION(15));
}

double cp_member_number(const json_t *object, const char *key)
{
	return cp_number_in(json_object_get(object, key));
}

const char *cp_member_text(const json_t *object, const char *key)
{
	return json_string_value(json_object_get(object, key));
}

json_t *cp_record_as_object(const cp_records *records, size_t row)
{
	json_t *object = json_object();

	for (size_t column = 0; column < cp_records_column_count(records); column++) {
		if (cp_records_cell(records, row, column)) {
			cp_json_set_text(object, cp_records_header(records, column),
					 cp_records_cell(records, row, column));
		}
	}
	return object;
}
