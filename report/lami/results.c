/* SPDX-License-Identifier: MIT */
#include "report/lami/results.h"

#include <math.h>

#include "report/each.h"
#include "report/lami/cells.h"
#include "report/lami/classes.h"
#include "report/lami/reading.h"
#include "report/rank/phrases.h"
#include "sink/kernel/thread.h"

struct cp_lami_results {
	int64_t begin_ns;
	int64_t end_ns;
	size_t row_limit;
	json_t *tables;
};

cp_lami_results *cp_lami_results_new(int64_t begin_ns, int64_t end_ns, size_t row_limit)
{
	cp_lami_results *results = g_new(cp_lami_results, 1);

	*results = (cp_lami_results){begin_ns, end_ns, row_limit, json_array()};
	return results;
}

void cp_lami_results_free(cp_lami_results *results)
{
	if (results) {
		json_decref(results->tables);
		g_free(results);
	}
}

size_t cp_lami_table_count(const cp_lami_results *results)
{
	return json_array_size(results->tables);
}

json_t *cp_lami_results_to_json(const cp_lami_results *results)
{
	return json_pack("{sO}", "results", results->tables);
}

void cp_lami_add_table(cp_lami_results *results, json_t *table_class, json_t *rows)
{
	g_autoptr(json_t) table =
		json_pack("{so so so}", "class", table_class, "time-range",
			  cp_lami_time_range(results->begin_ns, results->end_ns), "data", rows);

	while (json_array_size(rows) > results->row_limit) {
		json_array_remove(rows, json_array_size(rows) - 1);
	}
	if (json_array_size(rows) > 0) {
		json_array_append(results->tables, table);
	}
}

/* The parts borrow their names from the document. */
static GPtrArray *read_parts(const json_t *setting, const char *key, const char *name_key)
{
	GPtrArray *parts = g_ptr_array_new_with_free_func(g_free);

	CP_EACH_ITEM (item, setting, key) {
		cp_part *part = g_new0(cp_part, 1);

		part->name = (char *)cp_text_at(item, name_key);
		part->share = cp_number_at(item, "share");
		part->change = cp_number_at(item, "change");
		part->evidence =
			cp_text_at_is(item, "evidence", cp_evidence_name(CP_EVIDENCE_SHOWN))
				? CP_EVIDENCE_SHOWN
				: CP_EVIDENCE_SUGGESTED;
		g_ptr_array_add(parts, part);
	}
	return parts;
}

/* "better, except on host=arm". */
static char *verdict_of(const json_t *change)
{
	GString *text = g_string_new(cp_text_at(change, "verdict"));

	CP_EACH_ITEM (exception, change, "exceptions") {
		g_autofree char *where = cp_config_at(exception, "where");

		g_string_append_printf(text, "%s on %s", exception_index == 0 ? ", except" : " and",
				       where);
	}
	if (json_is_true(json_object_get(change, "forbidden"))) {
		g_string_append(text, ", forbidden");
	}
	return g_string_free(text, FALSE);
}

/* A row for a setting, a combination or a query. What the data cannot support has no figures. */
static json_t *change_row(const json_t *change, const char *label, const char *because)
{
	const json_t *figures = cp_text_at_is(change, "verdict", "unsupported") ? NULL : change;
	g_autofree char *verdict = verdict_of(change);

	return json_pack("[ooooooo oooo]", cp_lami_number(cp_number_at(change, "rank")),
			 cp_lami_string(label), cp_lami_change(figures),
			 cp_lami_estimate("number", cp_number_at(figures, "change"),
					  cp_number_at(figures, "low"),
					  cp_number_at(figures, "high")),
			 cp_lami_string(verdict), cp_lami_number(cp_number_at(change, "windows")),
			 cp_lami_string(*because ? because : cp_text_at(change, "reason")),
			 cp_lami_percent(figures, "low_pct"), cp_lami_percent(figures, "high_pct"),
			 cp_lami_number(cp_number_at(figures, "low")),
			 cp_lami_number(cp_number_at(figures, "high")));
}

static json_t *ranking_rows(const json_t *objective)
{
	const json_t *combined = json_object_get(objective, "combined");
	json_t *rows = json_array();

	CP_EACH_ITEM (setting, objective, "settings") {
		g_autofree char *label = cp_phrase_setting(cp_text_at(setting, "option"),
							   cp_text_at(setting, "value"));
		g_autoptr(GPtrArray) via = read_parts(setting, "via", "event");
		g_autoptr(GPtrArray) waits = read_parts(setting, "waits", "cause");
		g_autofree char *because =
			cp_phrase_reasons(&(cp_setting){.via = via, .waits = waits}, "because");

		json_array_append_new(rows, change_row(setting, label, because));
	}
	if (json_is_object(combined)) {
		g_autofree char *settings = cp_config_at(combined, "set");
		g_autofree char *label = g_strconcat("together: ", settings, NULL);

		json_array_append_new(rows, change_row(combined, label, ""));
	}
	CP_EACH_ITEM (query, objective, "queries") {
		g_autofree char *label = g_strconcat("what if: ", cp_text_at(query, "name"), NULL);

		json_array_append_new(rows, change_row(query, label, ""));
	}
	return rows;
}

void cp_lami_add_ranking(cp_lami_results *results, const json_t *ranking)
{
	CP_EACH_ITEM (objective, ranking, "objectives") {
		json_t *title =
			json_sprintf("Ranking: %s, %s is better", cp_text_at(objective, "name"),
				     cp_text_at_is(objective, "goal", "min") ? "lower" : "higher");

		cp_lami_add_table(results, json_pack("{ss so}", "inherit", "rank", "title", title),
				  ranking_rows(objective));
	}
}

void cp_lami_add_edges(cp_lami_results *results, const json_t *graph)
{
	g_autofree size_t *order = cp_order_by_size(graph, "edges", "weight");
	json_t *rows = json_array();

	for (size_t rank = 0; rank < cp_count_at(graph, "edges"); rank++) {
		const json_t *edge = cp_item_at(graph, "edges", order[rank]);

		json_array_append_new(rows,
				      json_pack("[oooo]", cp_lami_string(cp_text_at(edge, "from")),
						cp_lami_string(cp_text_at(edge, "edge")),
						cp_lami_string(cp_text_at(edge, "to")),
						cp_lami_number(cp_number_at(edge, "weight"))));
	}
	cp_lami_add_table(results, json_string("graph"), rows);
}

static const char *cell_class_of(const cp_column *column)
{
	if (!cp_column_is_numeric(column) || cp_column_role(column) == CP_ROLE_OPTION) {
		return cp_column_get_type(column) == CP_COLUMN_TEXT ? "string" : "number";
	}
	return g_str_has_suffix(cp_column_header(column), "_ns") ? "duration" : "number";
}

static json_t *cell_of(const cp_column *column, const char *cell_class, size_t row)
{
	if (!column) {
		return json_null();
	}
	return g_str_equal(cell_class, "string")
		       ? cp_lami_string(cp_column_text(column, row))
		       : cp_lami_estimate(cell_class, cp_column_numbers(column)[row], NAN, NAN);
}

/* Ids and times from a trace are text, since a double has too few digits for them. */
static const cp_column *text_column(const cp_table *table, const char *header)
{
	const cp_column *column = cp_table_lookup(table, header);

	return column && cp_column_get_type(column) == CP_COLUMN_TEXT ? column : NULL;
}

static json_t *time_of(const cp_table *table, size_t row)
{
	const cp_column *begins = text_column(table, "begin_ns");
	const cp_column *durations = cp_table_lookup(table, CP_DURATION_HEADER);
	const char *begin = begins ? cp_column_text(begins, row) : NULL;
	const double duration_ns = durations ? cp_column_numbers(durations)[row] : NAN;
	int64_t begin_ns;
	int64_t end_ns;

	if (!begin || !(fabs(duration_ns) < (double)G_MAXINT64) ||
	    !g_ascii_string_to_signed(begin, 10, G_MININT64, G_MAXINT64, &begin_ns, NULL) ||
	    __builtin_add_overflow(begin_ns, (int64_t)duration_ns, &end_ns)) {
		return json_null();
	}
	return cp_lami_time_range(begin_ns, end_ns);
}

static json_t *begin_window_row(const cp_table *table, size_t row)
{
	return json_pack("[oooo]", cell_of(text_column(table, "window"), "string", row),
			 time_of(table, row),
			 cell_of(cp_table_lookup(table, "status"), "number", row),
			 cell_of(cp_table_lookup(table, "lost_events"), "number", row));
}

void cp_lami_add_windows(cp_lami_results *results, const cp_table *table)
{
	const size_t row_count = MIN(cp_table_row_count(table), results->row_limit);
	json_t *table_class = cp_lami_class("windows");
	json_t *rows = CP_JSON_ARRAY(row, row_count, begin_window_row(table, row));

	for (size_t index = 0; index < cp_table_column_count(table); index++) {
		const cp_column *column = cp_table_column(table, index);
		const cp_role role = cp_column_role(column);
		const char *cell_class = cell_class_of(column);

		/* Trace Compass has the events already, and the time range gives the duration. */
		if (role == CP_ROLE_NOTE || role == CP_ROLE_EVENT ||
		    g_str_equal(cp_column_header(column), CP_DURATION_HEADER)) {
			continue;
		}
		cp_lami_add_column(table_class, cp_table_label(table, column), cell_class);
		for (size_t row = 0; row < row_count; row++) {
			json_array_append_new(json_array_get(rows, row),
					      cell_of(column, cell_class, row));
		}
	}
	cp_lami_add_table(results, table_class, rows);
}

static json_t *path_row(const json_t *window)
{
	const int64_t begin_ns = cp_integer_at(window, "begin_ns");
	g_autofree char *id =
		g_strdup_printf("%llu", (unsigned long long)cp_integer_at(window, "window"));
	json_t *row = json_pack(
		"[ooo]", cp_lami_string(id),
		cp_lami_time_range(begin_ns, begin_ns + cp_integer_at(window, "duration_ns")),
		cp_lami_thread(cp_text_at(window, "thread"), cp_integer_at(window, "tid")));

	for (cp_state state = 0; state < CP_STATE_COUNT; state++) {
		json_array_append_new(
			row, cp_lami_duration(cp_number_at(json_object_get(window, "states"),
							   cp_state_name(state))));
	}
	return row;
}

void cp_lami_add_waits(cp_lami_results *results, const json_t *waits)
{
	g_autofree size_t *order = cp_order_by_size(waits, "windows", "duration_ns");
	json_t *blockers = json_array();
	json_t *paths = CP_JSON_ARRAY(rank, cp_count_at(waits, "windows"),
				      path_row(cp_item_at(waits, "windows", order[rank])));

	CP_EACH_ITEM (blocker, waits, "blockers") {
		json_array_append_new(
			blockers,
			json_pack(
				"[ooooo]",
				cp_lami_estimate("ratio", cp_number_at(blocker, "share"), NAN, NAN),
				cp_lami_duration(cp_number_at(blocker, "ns")),
				cp_lami_number(cp_number_at(blocker, "windows")),
				cp_lami_string(cp_text_at(blocker, "state")),
				cp_lami_string(cp_text_at(blocker, "text"))));
	}
	cp_lami_add_table(results, json_string("blockers"), blockers);
	cp_lami_add_table(results, json_string("waits"), paths);
}

void cp_lami_add_warnings(cp_lami_results *results, const cp_warnings *warnings)
{
	json_t *rows =
		CP_JSON_ARRAY(index, cp_warnings_count(warnings),
			      json_pack("[oo]", cp_lami_string(cp_warnings_code(warnings, index)),
					cp_lami_string(cp_warnings_message(warnings, index))));

	cp_lami_add_table(results, json_string("warnings"), rows);
}
