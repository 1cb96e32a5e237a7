/* SPDX-License-Identifier: MIT */
#include "table/quantities.h"

#include <math.h>
#include <string.h>

#include "base/quantity.h"
#include "base/text.h"
#include "table/numerals.h"

/* `unit` points into the text. */
static gboolean parse_quantity(const char *text, double *number, const char **unit)
{
	size_t length = 0;
	g_autofree char *digits = NULL;

	*unit = cp_find_unit(text, &length);
	digits = g_strndup(text, length);
	return *unit && cp_parse_number(digits, number);
}

/* The smallest unit of a column, or NULL. It points into a cell. */
static const char *find_common_unit(const cp_column *column, size_t row_count)
{
	const char *smallest = NULL;

	for (size_t row = 0; cp_column_get_type(column) == CP_COLUMN_TEXT && row < row_count;
	     row++) {
		const char *text = cp_column_text(column, row);
		const char *unit;
		double number;

		/* Zero is zero in any unit. */
		if (!text || cp_numeral_is_excuse(text) || cp_column_numbers(column)[row] == 0) {
			continue;
		}
		if (!parse_quantity(text, &number, &unit)) {
			return NULL;
		}
		number = smallest ? cp_unit_ratio(unit, smallest) : 0;
		if (isnan(number)) {
			return NULL;
		}
		smallest = number < 1 ? unit : smallest;
	}
	return smallest;
}

gboolean cp_column_has_units(const cp_column *column, size_t row_count)
{
	return find_common_unit(column, row_count) != NULL;
}

/* The `ms` of "latency_ms" and "Mean [ms]", if cells in `unit` can be converted to it. */
static char *choose_unit(const char *name, const char *unit)
{
	g_autofree char *plain = g_strchomp(g_strdelimit(g_strdup(name), "_.()[]", ' '));
	const char *last = strrchr(plain, ' ') ? strrchr(plain, ' ') + 1 : plain;

	/* A `min` there is more often the least than minutes. */
	return g_strdup(isnan(cp_unit_ratio(unit, last)) || cp_unit_ratio(last, "s") > 1 ? unit
											 : last);
}

gboolean cp_column_read_units(cp_column *column, size_t row_count)
{
	const char *smallest = find_common_unit(column, row_count);
	g_autofree char *target = smallest ? choose_unit(cp_column_name(column), smallest) : NULL;

	for (size_t row = 0; target && row < row_count; row++) {
		const char *text = cp_column_text(column, row);
		const char *unit;
		double number;

		if (text && parse_quantity(text, &number, &unit)) {
			cp_column_set_number(column, row, number * cp_unit_ratio(unit, target));
		}
	}
	return target != NULL;
}

static gboolean may_be_measured(const cp_column *column)
{
	const cp_role role = cp_column_role(column);

	return role == CP_ROLE_METRIC || role == CP_ROLE_EVENT ||
	       (role == CP_ROLE_NOTE && cp_header_role(cp_column_header(column)) == CP_ROLE_EVENT);
}

void cp_table_read_units(cp_table *table)
{
	for (size_t index = 0; index < cp_table_column_count(table); index++) {
		cp_column *column = cp_table_column(table, index);

		if (may_be_measured(column) &&
		    cp_column_read_units(column, cp_table_row_count(table)) &&
		    cp_column_role(column) == CP_ROLE_NOTE && cp_column_is_numeric(column)) {
			cp_column_set_role(column, CP_ROLE_EVENT);
		}
	}
}

cp_table *cp_table_with_units_read(const cp_table *table)
{
	for (size_t index = 0; index < cp_table_column_count(table); index++) {
		const cp_column *column = cp_table_column(table, index);

		if (may_be_measured(column) &&
		    cp_column_has_units(column, cp_table_row_count(table))) {
			cp_table *copy = cp_table_new();

			cp_table_append(copy, table);
			cp_table_read_units(copy);
			return copy;
		}
	}
	return NULL;
}
