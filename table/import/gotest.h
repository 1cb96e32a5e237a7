/* SPDX-License-Identifier: MIT */
#pragma once

#include "table/import/import.h"

/* Whether this is the output of `go test -bench`. */
gboolean cp_go_test_recognize(const char *text);

/* A row for each line of results. The lines of tests and of the programs themselves are skipped. */
cp_table *cp_go_test_parse(const char *name, const char *text, cp_warnings *warnings,
			   GError **error);

/* The text inside the events of `go test -json`; NULL if the documents are others. */
char *cp_go_test_unwrap(const json_t *documents);
