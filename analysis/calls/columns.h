/* SPDX-License-Identifier: MIT */
#pragma once

#include "analysis/table/table.h"

/* The columns that call stacks give a function: calls, and nanoseconds without and with callees. */
#define CP_CALLS_PREFIX "calls."
#define CP_SELF_PREFIX "self."
#define CP_TOTAL_PREFIX "total."

gboolean cp_column_has_prefix(const cp_column *column, const char *prefix);

/* The column of the same name under another prefix, or NULL. */
const cp_column *cp_column_sibling(const cp_table *table, const cp_column *column,
				   const char *prefix);

/* Whether an event only says that an instrumented function was entered or left. */
gboolean cp_is_function_event(const char *name);

/* Whether a column's name or header matches one of some patterns (`*` and `?`), or NULL. */
gboolean cp_column_matches(const cp_column *column, const char *const *patterns);
