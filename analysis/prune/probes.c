/* SPDX-License-Identifier: MIT */
#include "analysis/prune/probes.h"

#include <math.h>

#include "analysis/prune/captives.h"
#include "analysis/stats/summary.h"
#include "base/error.h"
#include "sink/calls/columns.h"
#include "table/server.h"

/* A function event with a compact header and thread ids, for tables that give no sizes. */
#define USUAL_EVENT_BYTES 28

/* The server's events come from the same tracepoints as the client's. */
static const char *routine_name(const cp_column *column)
{
	return cp_column_get_kind(column) == CP_KIND_COUNT
		       ? cp_without_server_prefix(cp_column_name(column))
		       : cp_column_name(column);
}

static gboolean is_probe(const cp_column *column)
{
	return cp_column_get_kind(column) == CP_KIND_CALLS ||
	       cp_column_get_kind(column) == CP_KIND_PLAIN ||
	       (cp_column_get_kind(column) == CP_KIND_COUNT &&
		!cp_is_function_event(cp_column_name(column)));
}

static GHashTable *list_exits(const cp_call_tree *tree)
{
	GHashTable *exits = g_hash_table_new(g_str_hash, g_str_equal);

	for (guint32 index = 0; index < cp_call_tree_routine_count(tree); index++) {
		const char *name = cp_call_tree_routine(tree, index)->exit;

		if (name) {
			g_hash_table_add(exits, (char *)name);
		}
	}
	return exits;
}

static GPtrArray *list_columns(const cp_study *study, const cp_call_tree *tree)
{
	g_autoptr(GHashTable) exits = list_exits(tree);
	GPtrArray *columns = g_ptr_array_new();

	for (size_t index = 0; index < cp_study_count(study, CP_ROLE_EVENT); index++) {
		const cp_column *column = cp_study_column(study, CP_ROLE_EVENT, index);
		const gboolean repeats_a_count =
			cp_column_get_kind(column) == CP_KIND_CALLS &&
			cp_column_sibling(cp_study_table(study), column, CP_KIND_COUNT);

		if (is_probe(column) && !repeats_a_count &&
		    !g_hash_table_contains(exits, routine_name(column))) {
			g_ptr_array_add(columns, (void *)column);
		}
	}
	return columns;
}

static GArray *list_whole_rows(const cp_study *study, const GPtrArray *columns)
{
	GArray *rows = g_array_new(FALSE, FALSE, sizeof(size_t));

	for (size_t row = 0; row < cp_study_row_count(study); row++) {
		gboolean is_whole = TRUE;

		for (size_t index = 0; index < columns->len; index++) {
			is_whole &= !isnan(cp_column_numbers(columns->pdata[index])[row]);
		}
		if (is_whole) {
			g_array_append_val(rows, row);
		}
	}
	return rows;
}

static double *values_in(const cp_column *column, const GArray *rows)
{
	double *values = g_new(double, rows->len);

	for (size_t index = 0; index < rows->len; index++) {
		const double value = cp_column_numbers(column)[g_array_index(rows, size_t, index)];

		values[index] = isnan(value) ? 0 : value;
	}
	return values;
}

static double mean_in(const cp_column *column, const GArray *rows)
{
	g_autofree double *values = values_in(column, rows);

	return cp_mean(values, rows->len);
}

static void add_indicators(GPtrArray *givens, const cp_column *column, const GArray *rows)
{
	for (size_t level = 1; level < cp_column_level_count(column); level++) {
		double *values = g_new(double, rows->len);

		for (size_t index = 0; index < rows->len; index++) {
			values[index] =
				cp_column_levels(column)[g_array_index(rows, size_t, index)] ==
				(int)level;
		}
		g_ptr_array_add(givens, values);
	}
}

static GPtrArray *list_givens(const cp_study *study, const GArray *rows, const char *const *ignored)
{
	GPtrArray *givens = g_ptr_array_new_with_free_func(g_free);

	for (size_t index = 0; index < cp_study_count(study, CP_ROLE_FIXED); index++) {
		const cp_column *column = cp_study_column(study, CP_ROLE_FIXED, index);

		if (cp_column_matches(column, ignored)) {
			continue;
		}
		if (cp_column_is_quantity(column, rows->len)) {
			g_ptr_array_add(givens, values_in(column, rows));
		} else if (2 * cp_column_level_count(column) <= rows->len) {
			add_indicators(givens, column, rows);
		}
	}
	return givens;
}

static cp_probe make_probe(const cp_table *table, const cp_call_tree *tree, const cp_column *column,
			   const GArray *rows)
{
	const cp_column *self = cp_column_sibling(table, column, CP_KIND_SELF);
	const cp_column *total = cp_column_sibling(table, column, CP_KIND_TOTAL);
	const cp_column *duration = cp_table_lookup(table, CP_DURATION_HEADER);
	const double mean = fmax(mean_in(column, rows), 0);
	cp_probe probe = {
		.name = cp_column_name(column),
		.is_function = cp_column_get_kind(column) == CP_KIND_CALLS,
		.routine = cp_call_tree_find_routine(tree, routine_name(column)),
		.column = column,
		.counts = values_in(column, rows),
		.times = values_in(self ? self : column, rows),
		.time_share =
			total && duration ? mean_in(total, rows) / mean_in(duration, rows) : 0,
		.captives = g_array_new(FALSE, FALSE, sizeof(guint)),
	};
	const cp_routine *exit = probe.routine && probe.routine->exit
					 ? cp_call_tree_find_routine(tree, probe.routine->exit)
					 : NULL;

	probe.events = probe.is_function || exit ? 2 * mean : mean;
	probe.bytes = probe.routine ? mean * (probe.routine->bytes + (exit ? exit->bytes : 0))
				    : probe.events * USUAL_EVENT_BYTES;
	return probe;
}

static gboolean check_size(size_t probe_count, size_t window_count, GError **error)
{
	if (probe_count == 0) {
		return cp_fail_input(error, "The windows hold no calls or events to prune. Record "
					    "tracepoints, or a program built with "
					    "-finstrument-functions.");
	}
	if (probe_count > CP_PRUNE_MAX_PROBES) {
		return cp_fail_input(error,
				     "There are %zu functions and events, and the limit is %d. "
				     "Instrument a part of the program at a time.",
				     probe_count, CP_PRUNE_MAX_PROBES);
	}
	if (window_count < CP_PRUNE_MIN_WINDOWS) {
		return cp_fail_input(
			error,
			"Only %zu of the windows have all their events. Record at least %d "
			"on varied inputs; 100 or more is better.",
			window_count, CP_PRUNE_MIN_WINDOWS);
	}
	return TRUE;
}

cp_probes *cp_probes_new(const cp_study *study, const cp_call_tree *tree, cp_route route,
			 const char *const *ignored, GError **error)
{
	g_autoptr(GPtrArray) columns = list_columns(study, tree);
	g_autoptr(GArray) rows = list_whole_rows(study, columns);
	g_autoptr(cp_probes) probes = NULL;

	if (!check_size(columns->len, rows->len, error)) {
		return NULL;
	}
	probes = g_new(cp_probes, 1);
	*probes = (cp_probes){
		.study = study,
		.mechanism = cp_mechanism_of_study(study, cp_study_objective(study, 0)),
		.count = columns->len,
		.all = g_new(cp_probe, columns->len),
		.window_count = rows->len,
		.objective = values_in(cp_study_objective(study, 0), rows),
		.givens = list_givens(study, rows, ignored),
	};
	for (size_t index = 0; index < probes->count; index++) {
		probes->all[index] =
			make_probe(cp_study_table(study), tree, columns->pdata[index], rows);
		probes->all[index].is_symptom =
			cp_mechanism_is_symptom(probes->mechanism, columns->pdata[index]);
		probes->events += probes->all[index].events;
		probes->bytes += probes->all[index].bytes;
	}
	if (probes->events == 0 || cp_variance(probes->objective, rows->len) == 0) {
		cp_fail_input(error, "%s. Record windows on varied inputs.",
			      probes->events == 0 ? "Every count is 0"
						  : "The objective never varies");
		return NULL;
	}
	cp_find_captives(probes, route);
	return g_steal_pointer(&probes);
}

void cp_probes_free(cp_probes *probes)
{
	if (probes) {
		for (size_t index = 0; index < probes->count; index++) {
			g_free(probes->all[index].counts);
			g_free(probes->all[index].times);
			g_array_unref(probes->all[index].captives);
		}
		cp_mechanism_free(probes->mechanism);
		g_free(probes->all);
		g_free(probes->objective);
		g_ptr_array_unref(probes->givens);
		g_free(probes);
	}
}

void cp_probes_keep(const cp_probes *probes, cp_keeping *choice, size_t probe, cp_keeping reason)
{
	const GArray *captives = probes->all[probe].captives;

	if (choice[probe] == CP_DROPPED || choice[probe] == CP_KEPT_CAPTIVE) {
		choice[probe] = reason;
	}
	for (size_t index = 0; index < captives->len; index++) {
		const guint captive = g_array_index(captives, guint, index);

		if (choice[captive] == CP_DROPPED) {
			choice[captive] = CP_KEPT_CAPTIVE;
		}
	}
}

double cp_probes_added_share(const cp_probes *probes, const cp_keeping *choice, size_t probe)
{
	const GArray *captives = probes->all[probe].captives;
	double events = choice[probe] == CP_DROPPED ? probes->all[probe].events : 0;

	for (size_t index = 0; index < captives->len; index++) {
		const guint captive = g_array_index(captives, guint, index);

		events += choice[captive] == CP_DROPPED ? probes->all[captive].events : 0;
	}
	return events / probes->events;
}

double cp_probes_kept_share(const cp_probes *probes, const cp_keeping *choice)
{
	double events = 0;

	for (size_t index = 0; index < probes->count; index++) {
		events += choice[index] == CP_DROPPED ? 0 : probes->all[index].events;
	}
	return events / probes->events;
}
