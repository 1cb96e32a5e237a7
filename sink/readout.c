/* SPDX-License-Identifier: MIT */
#include "sink/readout.h"

#include "base/error.h"

/* Rows, columns, warnings, tallies, events, notes, and the error's code and message. */
#define PACKED_TYPE "(ta(ayv)a(ayay)ata(ayt)a(ayay)iay)"

cp_readout *cp_readout_new(void)
{
	cp_readout *readout = g_new0(cp_readout, 1);

	readout->table = cp_table_new();
	readout->warnings = cp_warnings_new();
	readout->events = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
	readout->notes = cp_config_new();
	return readout;
}

void cp_readout_free(cp_readout *readout)
{
	if (readout) {
		cp_table_free(readout->table);
		cp_warnings_free(readout->warnings);
		g_hash_table_unref(readout->events);
		cp_config_free(readout->notes);
		g_clear_error(&readout->error);
		g_free(readout);
	}
}

GError **cp_readout_failure(cp_readout *readout)
{
	return readout->error ? NULL : &readout->error;
}

void cp_readout_count_event(cp_readout *readout, const char *name, size_t count)
{
	count += GPOINTER_TO_SIZE(g_hash_table_lookup(readout->events, name));
	g_hash_table_insert(readout->events, g_strdup(name), GSIZE_TO_POINTER(count));
}

void cp_readout_add(cp_readout *readout, const cp_readout *other)
{
	GHashTableIter events;
	void *name;
	void *count;

	cp_table_append(readout->table, other->table);
	cp_warnings_add_all(readout->warnings, other->warnings);
	for (size_t tally = 0; tally < CP_TALLY_COUNT; tally++) {
		readout->tallies[tally] += other->tallies[tally];
	}
	g_hash_table_iter_init(&events, other->events);
	while (g_hash_table_iter_next(&events, &name, &count)) {
		cp_readout_count_event(readout, name, GPOINTER_TO_SIZE(count));
	}
	for (size_t index = 0; index < cp_config_count(other->notes); index++) {
		cp_config_set(readout->notes, cp_config_name(other->notes, index),
			      cp_config_value(other->notes, index));
	}
	if (other->error && !readout->error) {
		readout->error = g_error_copy(other->error);
	}
}

/* Text is packed as bytes, since a trace's need not be UTF-8. */
static GVariant *pack_cells(const cp_column *column, size_t row_count)
{
	const GArray *sparse = cp_column_sparse_cells(column);
	GVariantBuilder cells;

	if (sparse) {
		return g_variant_new_fixed_array(G_VARIANT_TYPE("(td)"), sparse->data, sparse->len,
						 sizeof(cp_cell));
	}
	if (cp_column_get_type(column) == CP_COLUMN_NUMBERS) {
		return g_variant_new_fixed_array(G_VARIANT_TYPE_DOUBLE, cp_column_numbers(column),
						 row_count, sizeof(double));
	}
	g_variant_builder_init(&cells, G_VARIANT_TYPE("a(bay)"));
	for (size_t row = 0; row < row_count; row++) {
		const char *text = cp_column_text(column, row);

		g_variant_builder_add(&cells, "(b^ay)", text != NULL, text ? text : "");
	}
	return g_variant_builder_end(&cells);
}

GBytes *cp_readout_pack(const cp_readout *readout)
{
	const size_t row_count = cp_table_row_count(readout->table);
	g_autoptr(GVariantBuilder) columns = g_variant_builder_new(G_VARIANT_TYPE("a(ayv)"));
	g_autoptr(GVariantBuilder) warnings = g_variant_builder_new(G_VARIANT_TYPE("a(ayay)"));
	g_autoptr(GVariantBuilder) events = g_variant_builder_new(G_VARIANT_TYPE("a(ayt)"));
	g_autoptr(GVariantBuilder) notes = g_variant_builder_new(G_VARIANT_TYPE("a(ayay)"));
	g_autoptr(GVariant) packed = NULL;
	GHashTableIter cursor;
	void *name;
	void *count;

	for (size_t index = 0; index < cp_table_column_count(readout->table); index++) {
		const cp_column *column = cp_table_column(readout->table, index);

		g_variant_builder_add(columns, "(^ayv)", cp_column_header(column),
				      pack_cells(column, row_count));
	}
	for (size_t index = 0; index < cp_warnings_count(readout->warnings); index++) {
		g_variant_builder_add(warnings, "(^ay^ay)",
				      cp_warnings_code(readout->warnings, index),
				      cp_warnings_message(readout->warnings, index));
	}
	g_hash_table_iter_init(&cursor, readout->events);
	while (g_hash_table_iter_next(&cursor, &name, &count)) {
		g_variant_builder_add(events, "(^ayt)", name, (guint64)GPOINTER_TO_SIZE(count));
	}
	for (size_t index = 0; index < cp_config_count(readout->notes); index++) {
		g_variant_builder_add(notes, "(^ay^ay)", cp_config_name(readout->notes, index),
				      cp_config_value(readout->notes, index));
	}
	packed = g_variant_ref_sink(g_variant_new(
		"(ta(ayv)a(ayay)@ata(ayt)a(ayay)i^ay)", (guint64)row_count, columns, warnings,
		g_variant_new_fixed_array(G_VARIANT_TYPE_UINT64, readout->tallies, CP_TALLY_COUNT,
					  sizeof(uint64_t)),
		events, notes, readout->error ? readout->error->code : 0,
		readout->error ? readout->error->message : ""));
	return g_variant_get_data_as_bytes(packed);
}

static void unpack_sparse(cp_table *table, const char *header, GVariant *packed)
{
	cp_column *column = cp_table_ensure_sparse(table, header);
	size_t count;
	const cp_cell *cells = g_variant_get_fixed_array(packed, &count, sizeof(cp_cell));

	for (size_t index = 0; index < count; index++) {
		cp_column_set_number(column, cells[index].row, cells[index].number);
	}
}

static void unpack_column(cp_table *table, const char *header, GVariant *cells)
{
	const gboolean is_text = !g_variant_is_of_type(cells, G_VARIANT_TYPE("ad"));
	cp_column *column =
		cp_table_ensure_column(table, header, is_text ? CP_COLUMN_TEXT : CP_COLUMN_NUMBERS);
	size_t count = g_variant_n_children(cells);
	const double *numbers =
		is_text ? NULL : g_variant_get_fixed_array(cells, &count, sizeof(double));

	for (size_t row = 0; row < count; row++) {
		g_autofree char *text = NULL;
		gboolean is_present;

		if (is_text) {
			g_variant_get_child(cells, row, "(b^ay)", &is_present, &text);
			cp_column_set_text(column, row, is_present ? text : NULL);
		} else {
			cp_column_set_number(column, row, numbers[row]);
		}
	}
}

cp_readout *cp_readout_unpack(GBytes *bytes)
{
	g_autoptr(GVariant) packed = g_variant_ref_sink(
		g_variant_new_from_bytes(G_VARIANT_TYPE(PACKED_TYPE), bytes, TRUE));
	g_autoptr(GVariantIter) columns = NULL;
	g_autoptr(GVariantIter) warnings = NULL;
	g_autoptr(GVariantIter) tallies = NULL;
	g_autoptr(GVariantIter) events = NULL;
	g_autoptr(GVariantIter) notes = NULL;
	g_autofree char *failure = NULL;
	cp_readout *readout = cp_readout_new();
	GVariant *cells;
	const char *name;
	const char *text;
	guint64 count;
	int code;

	g_variant_get(packed, "(ta(ayv)a(ayay)ata(ayt)a(ayay)i^ay)", &count, &columns, &warnings,
		      &tallies, &events, &notes, &code, &failure);
	cp_table_add_sparse_rows(readout->table, count);
	while (g_variant_iter_next(columns, "(^&ayv)", &name, &cells)) {
		if (g_variant_is_of_type(cells, G_VARIANT_TYPE("a(td)"))) {
			unpack_sparse(readout->table, name, cells);
		} else {
			unpack_column(readout->table, name, cells);
		}
		g_variant_unref(cells);
	}
	while (g_variant_iter_next(warnings, "(^&ay^&ay)", &name, &text)) {
		cp_warn(readout->warnings, name, "%s", text);
	}
	for (size_t tally = 0; g_variant_iter_next(tallies, "t", &count); tally++) {
		readout->tallies[tally] = count;
	}
	while (g_variant_iter_next(events, "(^&ayt)", &name, &count)) {
		cp_readout_count_event(readout, name, count);
	}
	while (g_variant_iter_next(notes, "(^&ay^&ay)", &name, &text)) {
		cp_config_set(readout->notes, name, text);
	}
	if (code != 0) {
		readout->error = g_error_new_literal(CP_ERROR, code, failure);
	}
	return readout;
}
