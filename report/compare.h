/* SPDX-License-Identifier: MIT */
#pragma once

#include "analysis/regress/stopping.h"
#include "report/output.h"

/* The result of `compare`. It borrows all that it points to. */
typedef struct {
	/* The old one and the new one, as they were typed. */
	const char *const *commands;
	const cp_stopping_rule *rule;
	const cp_regression *regression;
	cp_stop_reason reason;
	size_t round_count;
	int64_t elapsed_ns;
} cp_compare_result;

void cp_report_compare(cp_output *output, const cp_compare_result *result);
