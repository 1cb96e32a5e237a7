/* SPDX-License-Identifier: MIT */
#include "analysis/stats/sampling.h"

#include "base/numerics.h"

size_t *cp_spread_rows(size_t total, size_t count)
{
	g_autoptr(gsl_rng) random = cp_random_new(0, 0);
	size_t *rows = g_new(size_t, count);

	g_assert(count <= total);
	for (size_t index = 0; index < count; index++) {
		const size_t first = index * total / count;
		const size_t next = (index + 1) * total / count;

		rows[index] = first + gsl_rng_uniform_int(random, next - first);
	}
	return rows;
}

size_t *cp_resample_rows(gsl_rng *random, const size_t *groups, size_t row_count, size_t *count)
{
	const size_t group_count = groups ? cp_largest_index(groups, row_count) + 1 : row_count;
	g_autofree size_t *draws = g_new0(size_t, group_count);
	GArray *rows = g_array_new(FALSE, FALSE, sizeof(size_t));

	for (size_t draw = 0; draw < group_count; draw++) {
		draws[gsl_rng_uniform_int(random, group_count)]++;
	}
	for (size_t row = 0; row < row_count; row++) {
		for (size_t draw = 0; draw < draws[groups ? groups[row] : row]; draw++) {
			g_array_append_val(rows, row);
		}
	}
	*count = rows->len;
	return (size_t *)g_array_free(rows, FALSE);
}

double *cp_select_values(const double *values, const size_t *rows, size_t count)
{
	double *selection = g_new(double, count);

	for (size_t index = 0; index < count; index++) {
		selection[index] = values[rows[index]];
	}
	return selection;
}

size_t cp_largest_index(const size_t *indexes, size_t count)
{
	size_t largest = 0;

	for (size_t position = 0; position < count; position++) {
		largest = MAX(largest, indexes[position]);
	}
	return largest;
}
