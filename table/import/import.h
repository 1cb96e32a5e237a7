/* SPDX-License-Identifier: MIT */
#pragma once

#include <jansson.h>

#include "base/warnings.h"
#include "table/records.h"
#include "table/suite.h"
#include "table/table.h"

/* A table on its way from another tool's file (docs/imports.md). Cells go to the last row. */
typedef struct {
	/* The file's, for messages. */
	const char *name;
	cp_warnings *warnings;
	cp_table *table;
	/* Whether rows or columns were refused, at the limits of table/grid.h. */
	gboolean is_too_large;
} cp_import;

cp_import cp_import_start(const char *name, cp_warnings *warnings);
void cp_import_clear(cp_import *import);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(cp_import, cp_import_clear)

/* Hands over the table. Fails if it has no row, saying that `tool` wrote the file. */
cp_table *cp_import_finish(cp_import *import, const char *tool, GError **error);

void cp_import_add_row(cp_import *import);
/* Adds the column if it is new. NULL past the limits. */
cp_column *cp_import_column(cp_import *import, cp_column_kind kind, const char *name,
			    cp_column_type type);

/* NULL, and a number that is not finite, set nothing and add no column. */
void cp_import_text(cp_import *import, cp_column_kind kind, const char *name, const char *text);
void cp_import_number(cp_import *import, cp_column_kind kind, const char *name, double number);
/* Any JSON value as text. */
void cp_import_value(cp_import *import, cp_column_kind kind, const char *name, const json_t *value);

/* Says which benchmark of a suite the row belongs to (CP_BENCHMARK_HEADER). */
void cp_import_benchmark(cp_import *import, const char *full_name);
/* The objective, and whether more of it is better. */
void cp_import_objective(cp_import *import, const char *name, double number, gboolean is_maximized);
/* Says that the objective is the mean of several runs (table/spread.h). */
void cp_import_spread(cp_import *import, double deviation, double run_count);
/* Says that the row shares its noise with the others of this number. */
void cp_import_run(cp_import *import, size_t number);

/*
 * Another figure of the benchmark. Times and rates only restate its speed, so they are metrics. The
 * rest, such as bytes allocated, are counters, which can explain it.
 */
void cp_import_measure(cp_import *import, const char *name, const char *unit, double number);
/* Whether a unit, or a counter's name, is of something per time. */
gboolean cp_unit_is_rate(const char *unit);

/* One part of a benchmark's name: `key=value` is an option, and any other the fixed `argN`. */
void cp_import_argument(cp_import *import, const char *part, const char *sign, size_t place);

/*
 * The members of a row that match none of the patterns in `own`, such as columns that someone
 * added. Numbers are measures, other text is a note, and a prefix such as `option.` holds.
 */
void cp_import_others(cp_import *import, const json_t *row, const char *const *own);

/* Of a number, or of a string that spells one; NaN for anything else, and for NULL. */
double cp_number_in(const json_t *value);
/* The text of a string, and the JSON of any other value. NULL for null and for NULL. */
char *cp_text_in(const json_t *value);
/* NaN and NULL if the object has no such member. */
double cp_member_number(const json_t *object, const char *key);
const char *cp_member_text(const json_t *object, const char *key);

/* A row as an object of strings, so that one reader serves a tool's JSON and its CSV. */
json_t *cp_record_as_object(const cp_records *records, size_t row);
