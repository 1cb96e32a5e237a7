/* SPDX-License-Identifier: MIT */
#pragma once

#include "analysis/repair/paths.h"
#include "analysis/repair/repairs.h"

/* The result of `debug`. It is open, since reports read all of it. */
typedef struct {
	const cp_study *study;
	const cp_space *space;
	const cp_fault *fault;
	cp_fault_model *model;
	/* Of size_t: the study's worst rows. */
	GArray *tail;
	/* Of cp_cause, cp_path and cp_repair. The advised repair comes first. */
	GArray *causes;
	GArray *paths;
	GArray *repairs;
} cp_findings;

typedef struct {
	const cp_fault *fault;
	/* For each objective. */
	const cp_target *targets;
	/* The repairs that a search has run, or NULL to have the model propose some. */
	const cp_points *measured;
	cp_estimation method;
} cp_debug_request;

/* Borrows the dataset, which starts from the fault. */
cp_findings *cp_findings_new(const cp_dataset *dataset, const cp_debug_request *request,
			     cp_warnings *warnings, GError **error);
void cp_findings_free(cp_findings *findings);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(cp_findings, cp_findings_free)

const char *cp_findings_objective_name(const cp_findings *findings, size_t objective);
