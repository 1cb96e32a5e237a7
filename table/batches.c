/* SPDX-License-Identifier: MIT */
#include "table/batches.h"

#include <math.h>

static const char *const batch_headers[] = {CP_INPUT_HEADER, "trace", CP_SERVER_START_HEADER,
					    "run"};

typedef struct {
	/* The names of the batches at each depth, as levels; NULL where the table has none. */
	const int *levels[G_N_ELEMENTS(batch_headers)];
} batch_names;

static int compare_rows(const void *left_row, const void *right_row, void *data)
{
	const batch_names *names = data;
	int order = 0;

	for (size_t depth = 0; order == 0 && depth < G_N_ELEMENTS(batch_headers); depth++) {
		const int *levels = names->levels[depth];

		order = levels ? levels[*(const size_t *)left_row] -
					 levels[*(const size_t *)right_row]
			       : 0;
	}
	return order;
}

size_t *cp_number_batches(const cp_table *table, size_t depth)
{
	const size_t count = cp_table_row_count(table);
	g_autoptr(cp_table) copies = cp_table_new();
	g_autofree size_t *order = g_new(size_t, count);
	size_t *numbers = g_new0(size_t, count);
	batch_names names = {0};

	for (size_t row = 0; row < count; row++) {
		order[row] = cp_table_add_row(copies);
	}
	for (size_t index = 0; index <= depth; index++) {
		const cp_column *column = cp_table_bookkeeping(table, batch_headers[index]);
		cp_column *copy;

		if (!column) {
			continue;
		}
		copy = cp_table_ensure_column(copies, batch_headers[index], CP_COLUMN_TEXT);
		for (size_t row = 0; row < count; row++) {
			cp_column_copy_cell(copy, row, column, row);
		}
		cp_column_normalize_levels(copy);
		names.levels[index] = cp_column_levels(copy);
	}
	g_qsort_with_data(order, (int)count, sizeof(size_t), compare_rows, &names);
	for (size_t place = 1; place < count; place++) {
		numbers[order[place]] =
			numbers[order[place - 1]] +
			(compare_rows(&order[place - 1], &order[place], &names) != 0);
	}
	return numbers;
}

static double *copy_times(const cp_table *table, const char *header)
{
	const cp_column *column = cp_table_bookkeeping(table, header);
	const double *times = column ? cp_column_numbers(column) : NULL;
	gboolean moves = FALSE;

	for (size_t row = 0; times && row < cp_table_row_count(table); row++) {
		if (isnan(times[row])) {
			return NULL;
		}
		moves |= times[row] != times[0];
	}
	return moves ? g_memdup2(times, cp_table_row_count(table) * sizeof(double)) : NULL;
}

static gboolean batches_share_numbers(const double *numbers, const size_t *batches, size_t count)
{
	g_autoptr(GHashTable) batch_of = g_hash_table_new(g_double_hash, g_double_equal);

	for (size_t row = 0; row < count; row++) {
		const size_t *batch = g_hash_table_lookup(batch_of, &numbers[row]);

		if (batch && *batch != batches[row]) {
			return TRUE;
		}
		g_hash_table_insert(batch_of, (void *)&numbers[row], (void *)&batches[row]);
	}
	return FALSE;
}

double *cp_find_clock(const cp_table *table, const size_t *batches)
{
	const size_t count = cp_table_row_count(table);
	double *times = copy_times(table, "begin_ns");
	double span = 0;

	if (times) {
		return times;
	}
	times = copy_times(table, "window");
	if (!times || !batches_share_numbers(times, batches, count)) {
		return times;
	}
	for (size_t row = 0; row < count; row++) {
		span = fmax(span, 2 * fabs(times[row]) + 1);
	}
	for (size_t row = 0; row < count; row++) {
		times[row] += (double)batches[row] * span;
	}
	return times;
}
