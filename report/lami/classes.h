/* SPDX-License-Identifier: MIT */
#pragma once

#include "base/json.h"

#define CP_LAMI_VERSION "1.0"

/* What `--metadata` prints: the analysis, and the classes of its tables. */
json_t *cp_lami_metadata(void);

/* A copy of one of those classes, for a table that adds columns to it. */
json_t *cp_lami_class(const char *name);
void cp_lami_add_column(json_t *table_class, const char *title, const char *cell_class);
