/* SPDX-License-Identifier: MIT */
#pragma once

#include "analysis/verify/tuned.h"
#include "report/output.h"

/* What a result of `tune` says beside its findings. */
typedef struct {
	const char *folder;
	size_t run_count;
	size_t budget;
	/* For each limit: as it was written, and the header of what it bounds. */
	const char *const *limit_texts;
	const char *const *limit_headers;
	/* Of cp_command_line: those that the best configuration changes. */
	const GArray *commands;
	gboolean is_sampled;
} cp_tune_runs;

/* As docs/tune.md describes it. */
json_t *cp_tune_to_json(const cp_tuned *tuned, const cp_tune_runs *runs,
			const cp_warnings *warnings);

void cp_report_tune(const cp_tuned *tuned, const cp_tune_runs *runs, cp_output *output);
