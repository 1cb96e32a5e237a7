/* SPDX-License-Identifier: MIT */
#pragma once

#include "analysis/regress/regress.h"
#include "report/phrases.h"

/* A document has both, in this order. The reasons are the counts that moved with a verdict. */
void cp_regression_write_verdicts(cp_document *document, const cp_regression *regression,
				  gboolean with_reasons);
void cp_regression_write_details(cp_document *document, const cp_regression *regression);

json_t *cp_regression_to_json(const cp_regression *regression, const cp_warnings *warnings);
/* A row for each objective, then one for each of its groups. */
void cp_regression_append_csv(GString *csv, const cp_regression *regression);
