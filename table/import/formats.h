/* SPDX-License-Identifier: MIT */
#pragma once

#include "table/import/import.h"

/* The tools whose files are read (docs/imports.md). Each has a file of its own. */
typedef struct {
	const char *tool;

	/* Its JSON, if it has any. A file may hold several documents, as `cat` leaves them. */
	gboolean (*owns_document)(const json_t *document);
	gboolean (*read_document)(cp_import *import, const json_t *document, GError **error);

	/* Its CSV, if it has any: the one that has these headers. The list ends with NULL. */
	const char *const *headers;
	/* A pattern for those of the objectives, where text would else pass for a missing result.
	 */
	const char *objectives;
	cp_row_kind row_kind;
	gboolean (*read_records)(cp_import *import, const cp_records *records, GError **error);
} cp_import_format;

extern const cp_import_format cp_google_benchmark_format;
extern const cp_import_format cp_hyperfine_format;
extern const cp_import_format cp_jmh_format;
extern const cp_import_format cp_optuna_format;
extern const cp_import_format cp_pytest_benchmark_format;
