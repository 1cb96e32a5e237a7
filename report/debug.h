/* SPDX-License-Identifier: MIT */
#pragma once

#include "analysis/repair/findings.h"
#include "report/output.h"

/* What `debug` ran; all zeros if it had no command. */
typedef struct {
	size_t run_count;
	size_t budget;
	const char *saved_path;
} cp_debug_runs;

/* As docs/debug.md describes it. */
json_t *cp_debug_to_json(const cp_findings *findings, const cp_debug_runs *runs,
			 const cp_warnings *warnings);

void cp_report_debug(const cp_findings *findings, const cp_debug_runs *runs, cp_output *output);
