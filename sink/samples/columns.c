/* SPDX-License-Identifier: MIT */
#include "sink/samples/columns.h"

#include <math.h>

#include "sink/calls/columns.h"
#include "table/server.h"

/* One row's time in each function, of one kind. */
typedef struct {
	const cp_call_tree *tree;
	cp_column_kind kind;
	/* By node: whether no caller is the same function, whose total would hold this one's. */
	const gboolean *is_outermost;
	/* By routine, and of guint32 the routines that have any. */
	double *times_ns;
	GArray *seen;
} function_times;

static gboolean *find_outermost(const cp_call_tree *tree)
{
	gboolean *is_outermost = g_new0(gboolean, cp_call_tree_node_count(tree));

	for (guint32 index = 1; index < cp_call_tree_node_count(tree); index++) {
		const cp_call_node *node = cp_call_tree_node(tree, index);
		guint32 above = node->parent;

		while (above != CP_ROOT &&
		       cp_call_tree_node(tree, above)->routine != node->routine) {
			above = cp_call_tree_node(tree, above)->parent;
		}
		is_outermost[index] = above == CP_ROOT;
	}
	return is_outermost;
}

/* FALSE if the row was not sampled. */
static gboolean load_row(function_times *times, size_t row)
{
	const cp_call_sample *sample = cp_call_tree_sample(times->tree, row);

	for (size_t index = 0; index < times->seen->len; index++) {
		times->times_ns[g_array_index(times->seen, guint32, index)] = 0;
	}
	g_array_set_size(times->seen, 0);
	for (size_t index = 0; sample && index < sample->nodes->len; index++) {
		const cp_call_tally *tally = &g_array_index(sample->nodes, cp_call_tally, index);
		const guint32 routine = cp_call_tree_node(times->tree, tally->index)->routine;
		const double time_ns = times->kind == CP_KIND_SELF         ? tally->self_ns
				       : times->is_outermost[tally->index] ? tally->total_ns
									   : 0;

		if (time_ns > 0 && times->times_ns[routine] == 0) {
			g_array_append_val(times->seen, routine);
		}
		times->times_ns[routine] += time_ns;
	}
	return sample != NULL;
}

static int compare_weights(const void *left_routine, const void *right_routine, void *weights)
{
	const double left = ((const double *)weights)[*(const guint32 *)left_routine];
	const double right = ((const double *)weights)[*(const guint32 *)right_routine];

	return (left < right) - (left > right);
}

static gboolean is_traced(const cp_table *table, const cp_routine *routine)
{
	g_autofree char *header = cp_header_new(CP_KIND_CALLS, routine->name);

	return cp_table_lookup(table, header) != NULL;
}

/*
 * Of guint32, the busiest first. Squares keep a function that is busy in only a few windows, which
 * may be what makes those slow.
 */
static GArray *rank_functions(function_times *times, const cp_table *table)
{
	const size_t count = cp_call_tree_routine_count(times->tree);
	g_autofree double *weights = g_new0(double, count);
	GArray *ranked = g_array_new(FALSE, FALSE, sizeof(guint32));

	for (size_t row = 0; row < cp_table_row_count(table); row++) {
		load_row(times, row);
		for (size_t index = 0; index < times->seen->len; index++) {
			const guint32 routine = g_array_index(times->seen, guint32, index);

			weights[routine] += pow(times->times_ns[routine], 2);
		}
	}
	for (guint32 routine = 1; routine < count; routine++) {
		if (weights[routine] > 0 &&
		    !is_traced(table, cp_call_tree_routine(times->tree, routine))) {
			g_array_append_val(ranked, routine);
		}
	}
	g_array_sort_with_data(ranked, compare_weights, weights);
	return ranked;
}

/* A program's own package may have this name too. */
static gboolean is_of_server(const cp_table *table, const char *name)
{
	return g_str_has_prefix(name, CP_SERVER_PREFIX) &&
	       cp_table_lookup(table, "metric." CP_SERVER_PREFIX "cpu_ms");
}

/* By routine: the column that its time is added to, or NULL. They are 0 in every sampled row. */
static cp_column **make_columns(function_times *times, cp_table *table)
{
	g_autoptr(GArray) ranked = rank_functions(times, table);
	cp_column **columns = g_new0(cp_column *, cp_call_tree_routine_count(times->tree));
	g_autoptr(GHashTable) made = g_hash_table_new(NULL, NULL);
	const size_t count = times->kind == CP_KIND_SELF ? ranked->len
							 : MIN(ranked->len, CP_MAX_SAMPLED_COLUMNS);

	for (size_t index = 0; index < count; index++) {
		const guint32 routine = g_array_index(ranked, guint32, index);
		const char *name = cp_call_tree_routine(times->tree, routine)->name;
		const char *others = is_of_server(table, name) ? CP_SERVER_PREFIX CP_OTHER_FUNCTIONS
							       : CP_OTHER_FUNCTIONS;
		g_autofree char *header =
			cp_header_new(times->kind, index < CP_MAX_SAMPLED_COLUMNS ? name : others);

		columns[routine] = cp_table_ensure_column(table, header, CP_COLUMN_NUMBERS);
		if (!g_hash_table_add(made, columns[routine])) {
			continue;
		}
		for (size_t row = 0; row < cp_table_row_count(table); row++) {
			if (cp_call_tree_sample(times->tree, row)) {
				cp_column_set_number(columns[routine], row, 0);
			}
		}
	}
	return columns;
}

static void add_columns(function_times *times, cp_table *table)
{
	g_autofree cp_column **columns = make_columns(times, table);

	for (size_t row = 0; row < cp_table_row_count(table); row++) {
		load_row(times, row);
		for (size_t index = 0; index < times->seen->len; index++) {
			const guint32 routine = g_array_index(times->seen, guint32, index);

			if (columns[routine]) {
				cp_column_set_number(columns[routine], row,
						     cp_column_numbers(columns[routine])[row] +
							     round(times->times_ns[routine]));
			}
		}
	}
}

void cp_sampled_columns_add(cp_table *table, const cp_call_tree *tree)
{
	g_autofree gboolean *is_outermost = find_outermost(tree);
	g_autofree double *times_ns = g_new0(double, cp_call_tree_routine_count(tree));
	g_autoptr(GArray) seen = g_array_new(FALSE, FALSE, sizeof(guint32));
	function_times times = {tree, CP_KIND_SELF, is_outermost, times_ns, seen};

	add_columns(&times, table);
	times.kind = CP_KIND_TOTAL;
	add_columns(&times, table);
}

gboolean cp_column_is_sampled(const cp_table *table, const cp_column *column)
{
	const cp_column_kind kind = cp_column_get_kind(column);

	return (kind == CP_KIND_SELF || kind == CP_KIND_TOTAL) &&
	       !cp_column_sibling(table, column, CP_KIND_CALLS);
}

gboolean cp_sampled_column_is_part(const cp_table *table, const cp_column *column,
				   const cp_column *metric)
{
	const char *name = cp_column_name(metric);

	if (!cp_column_is_sampled(table, column) || !cp_column_is_numeric(column)) {
		return FALSE;
	}
	return is_of_server(table, cp_column_name(column)) ? !g_str_equal(name, "cpu_ms")
							   : !is_of_server(table, name);
}

double cp_metric_unit_ns(const cp_column *metric)
{
	static const struct {
		const char *ending;
		double ns;
	} units[] = {{"_per_s", 0}, {"_per_ms", 0}, {"_ns", 1},      {"_us", 1e3},
		     {"_ms", 1e6},  {"_s", 1e9},    {"seconds", 1e9}};

	for (size_t index = 0; index < G_N_ELEMENTS(units); index++) {
		if (g_str_has_suffix(cp_column_name(metric), units[index].ending)) {
			return units[index].ns;
		}
	}
	return 0;
}
