/* SPDX-License-Identifier: MIT */
#pragma once

#include "analysis/regress/regress.h"
#include "report/phrases.h"

/* What the two sides and a window are called: "good", "bad" and "window". */
typedef struct {
	const char *good;
	const char *bad;
	const char *window;
} cp_side_words;

void cp_regression_describe(cp_document *document, const cp_regression *regression,
			    const cp_side_words *words);
json_t *cp_regression_to_json(const cp_regression *regression, const cp_warnings *warnings);
/* A row for each objective, then one for each of its groups. */
void cp_regression_append_csv(GString *csv, const cp_regression *regression);
