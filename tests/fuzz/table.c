/* SPDX-License-Identifier: MIT */
/* Any bytes give a table or an error, and a table that is saved reads back as it was. */
#include "table/csv.h"
#include "table/decode.h"
#include "table/read.h"
#include "table/study.h"
#include "tests/fuzz/target.h"

/* The table after it has been saved into `csv` and read again. */
static cp_table *save_and_read(const cp_table *table, GString *csv)
{
	g_autoptr(GError) error = NULL;
	cp_table *again;

	cp_csv_append_table(csv, table);
	again = cp_table_parse("saved", csv->str, NULL, &error);
	g_assert_no_error(error);
	return again;
}

static void check_saving(const cp_table *table)
{
	g_autoptr(GString) first = g_string_new(NULL);
	g_autoptr(GString) second = g_string_new(NULL);
	g_autoptr(cp_table) again = save_and_read(table, first);

	cp_csv_append_table(second, again);
	g_assert_cmpstr(first->str, ==, second->str);
}

static void check_study(const cp_table *table, cp_warnings *warnings)
{
	const cp_roles roles = {.objective_is_optional = TRUE};
	g_autoptr(cp_table) merged = cp_table_new();
	g_autoptr(GError) error = NULL;
	g_autoptr(cp_study) study = NULL;

	cp_table_append(merged, table);
	cp_table_append(merged, table);
	g_assert_cmpuint(cp_table_column_count(merged), ==, cp_table_column_count(table));
	study = cp_study_new(merged, &roles, warnings, &error);
	g_assert_true(!study != !error);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	g_autoptr(cp_warnings) warnings = cp_warnings_new();
	g_autoptr(GError) error = NULL;
	g_autofree char *text = cp_decode_text("input", (const char *)data, size, warnings, &error);
	g_autoptr(cp_table) table = text ? cp_table_parse("input", text, warnings, &error) : NULL;

	g_assert_true(!table != !error);
	if (table) {
		check_saving(table);
		check_study(table, warnings);
	}
	return 0;
}
