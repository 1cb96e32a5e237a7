/* SPDX-License-Identifier: MIT */
#include "base/places.h"

#include "base/text.h"

typedef struct {
	double number;
	int level;
} numbered_level;

static int compare_numbers(const void *left, const void *right, G_GNUC_UNUSED void *data)
{
	const double first = ((const numbered_level *)left)->number;
	const double second = ((const numbered_level *)right)->number;

	return (first > second) - (first < second);
}

int *cp_space_places(const cp_space *space, size_t variable)
{
	const int count = (int)cp_space_value_count(space, variable);
	g_autofree numbered_level *sorted = g_new(numbered_level, count);
	int *places = g_new(int, count);
	gboolean is_numeric = TRUE;

	for (int level = 0; level < count; level++) {
		sorted[level].level = level;
		is_numeric = is_numeric && cp_parse_number(cp_space_value(space, variable, level),
							   &sorted[level].number);
	}
	if (is_numeric) {
		g_qsort_with_data(sorted, count, sizeof(*sorted), compare_numbers, NULL);
	}
	for (int place = 0; place < count; place++) {
		places[sorted[place].level] = place;
	}
	return places;
}
