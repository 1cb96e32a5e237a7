/* SPDX-License-Identifier: MIT */
#pragma once

#include "base/warnings.h"
#include "table/table.h"

/* Whether this is the output of `perf stat -x` or `-j`. */
gboolean cp_perf_stat_recognize(const char *text);

/*
 * A row per run, or per interval of `perf stat -I`, with CPUs and threads added up. A comment such
 * as `# threads=4 @rows=100` configures the runs below it.
 */
cp_table *cp_perf_stat_parse(const char *name, const char *text, cp_warnings *warnings,
			     GError **error);
