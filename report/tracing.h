/* SPDX-License-Identifier: MIT */
#pragma once

#include "analysis/prune/prune.h"

/* What a user applies so as to trace only what a pruning kept. Each gives new text. */

/* A session for `lttng load` and `causalperf record --profile`. */
char *cp_tracing_profile(const cp_probes *probes, const cp_pruning *pruning, cp_route route);

/* A shell script of `lttng` commands for the current session. */
char *cp_tracing_commands(const cp_probes *probes, const cp_pruning *pruning, cp_route route);

/* A file of options for `gcc @FILE`. */
char *cp_tracing_compiler_flags(const cp_probes *probes, const cp_pruning *pruning);

/* The kept functions, one a line. */
char *cp_tracing_function_list(const cp_probes *probes, const cp_pruning *pruning);
