/* SPDX-License-Identifier: MIT */
#include "tests/unit/simulation.h"

#include <math.h>

void put(cp_table *table, const char *header, double number)
{
	cp_column_set_number(cp_table_ensure_column(table, header, CP_COLUMN_NUMBERS),
			     cp_table_row_count(table) - 1, number);
}

void put_text(cp_table *table, const char *header, const char *text)
{
	cp_column_set_text(cp_table_ensure_column(table, header, CP_COLUMN_TEXT),
			   cp_table_row_count(table) - 1, text);
}

double noise(gsl_rng *random)
{
	return gsl_ran_gaussian(random, 1);
}

double toss(gsl_rng *random, double log_odds)
{
	return gsl_ran_bernoulli(random, 1 / (1 + exp(-log_odds)));
}

cp_table *simulate_table(row_maker make_row, size_t row_count, uint64_t seed)
{
	g_autoptr(gsl_rng) random = cp_random_new(seed, 0);
	cp_table *table = cp_table_new();

	while (cp_table_row_count(table) < row_count) {
		cp_table_add_row(table);
		make_row(table, random);
	}
	return table;
}

cp_study *study_of(const cp_table *table)
{
	const char *const objectives[] = {cp_table_lookup(table, "metric.y") ? "y" : NULL, NULL};
	const cp_roles roles = {.minimize = objectives, .objective_is_optional = TRUE};
	g_autoptr(GError) error = NULL;
	cp_study *study = cp_study_new(table, &roles, NULL, &error);

	g_assert_no_error(error);
	return study;
}

cp_study *simulate(row_maker make_row, size_t row_count, uint64_t seed)
{
	g_autoptr(cp_table) table = simulate_table(make_row, row_count, seed);

	return study_of(table);
}
