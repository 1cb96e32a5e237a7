/* SPDX-License-Identifier: MIT */
#pragma once

#include "analysis/prune/prune.h"
#include "report/output.h"

typedef struct {
	const cp_probes *probes;
	cp_route route;
	const cp_pruning *before;
	const cp_pruning *after;
	/* Each method by itself, or NULL. */
	cp_pruning *const *by_method;
} cp_prune_report;

/* Writes the result in the output's format. */
void cp_report_pruning(cp_output *output, const cp_prune_report *report);
