/* SPDX-License-Identifier: MIT */
#pragma once

#include "analysis/regress/stopping.h"
#include "report/output.h"

/* What a sampled run of the new command took beyond one of the old: medians over the rounds. */
typedef struct {
	/* Whether it is the wall time that got worse. */
	gboolean is_objective;
	double wall_ns;
	double cpu_ns;
	/* What the samples stand for. */
	double sampled_ns;
} cp_extra_time;

/* The result of `compare`. It borrows all that it points to. */
typedef struct {
	/* The old one and the new one, as they were typed. */
	const char *const *commands;
	const cp_stopping_rule *rule;
	const cp_regression *regression;
	cp_stop_reason reason;
	size_t round_count;
	int64_t elapsed_ns;
	/* The rounds that were sampled, or 0; their configuration; where they are kept, or NULL. */
	size_t sampled_round_count;
	const cp_config *sampled_config;
	const char *samples_folder;
	cp_extra_time extra;
} cp_compare_result;

/* Between the two, `relate` may add its result for the samples to the same output. */
void cp_report_compare_begin(cp_output *output, const cp_compare_result *result);
void cp_report_compare_end(cp_output *output, const cp_compare_result *result);
