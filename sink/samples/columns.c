/* SPDX-License-Identifier: MIT */
#include "sink/samples/columns.h"

#include <math.h>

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

static void add_columns(function_times *times, cp_table *table)
{
	g_autoptr(GArray) ranked = rank_functions(times, table);
	g_autofree gboolean *is_other = g_new0(gboolean, cp_call_tree_routine_count(times->tree));
	const guint32 *routines = (const guint32 *)ranked->data;
	const size_t count = MIN(ranked->len, CP_MAX_SAMPLED_COLUMNS);
	cp_column *columns[CP_MAX_SAMPLED_COLUMNS];
	cp_column *others = NULL;

	for (size_t index = 0; index < count; index++) {
		g_autofree char *header = cp_header_new(
			times->kind, cp_call_tree_routine(times->tree, routines[index])->name);

		columns[index] = cp_table_ensure_column(table, header, CP_COLUMN_NUMBERS);
	}
	for (size_t index = count; times->kind == CP_KIND_SELF && index < ranked->len; index++) {
		is_other[routines[index]] = TRUE;
		others =
			cp_table_ensure_column(table, CP_OTHER_FUNCTIONS_HEADER, CP_COLUMN_NUMBERS);
	}
	for (size_t row = 0; row < cp_table_row_count(table); row++) {
		double others_ns = 0;

		if (!load_row(times, row)) {
			continue;
		}
		for (size_t index = 0; index < count; index++) {
			cp_column_set_number(columns[index], row,
					     round(times->times_ns[routines[index]]));
		}
		for (size_t index = 0; index < times->seen->len; index++) {
			const guint32 routine = g_array_index(times->seen, guint32, index);

			others_ns += is_other[routine] ? times->times_ns[routine] : 0;
		}
		if (others) {
			cp_column_set_number(others, row, round(others_ns));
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
