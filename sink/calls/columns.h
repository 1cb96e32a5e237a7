/* SPDX-License-Identifier: MIT */
#pragma once

#include "table/table.h"

/* The column of the same name and another kind, or NULL. */
const cp_column *cp_column_sibling(const cp_table *table, const cp_column *column,
				   cp_column_kind kind);

/* Whether an event only says that an instrumented function was entered or left. */
gboolean cp_is_function_event(const char *name);

/* Whether a column's name or header matches one of some patterns (`*` and `?`), or NULL. */
gboolean cp_column_matches(const cp_column *column, const char *const *patterns);
