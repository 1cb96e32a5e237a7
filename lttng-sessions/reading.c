/* SPDX-License-Identifier: MIT */
#include "lttng-sessions/reading.h"

#include <math.h>

cp_table *cp_reading_new(void)
{
	cp_table *reading = cp_table_new();

	cp_table_add_row(reading);
	return reading;
}

void cp_reading_set(cp_table *reading, cp_column_kind kind, const char *name, double value)
{
	g_autofree char *header = cp_header_new(kind, name);

	cp_column_set_number(cp_table_ensure_column(reading, header, CP_COLUMN_NUMBERS), 0, value);
}

double cp_reading_get(const cp_table *reading, const char *header)
{
	const cp_column *column = cp_table_lookup(reading, header);

	return column ? cp_column_numbers(column)[0] : NAN;
}

void cp_reading_copy(cp_table *reading, const cp_table *numbers)
{
	for (size_t index = 0; index < cp_table_column_count(numbers); index++) {
		const cp_column *column = cp_table_column(numbers, index);

		cp_reading_set(reading, CP_KIND_PLAIN, cp_column_header(column),
			       cp_column_numbers(column)[0]);
	}
}
