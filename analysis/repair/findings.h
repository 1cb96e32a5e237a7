/* SPDX-License-Identifier: MIT */
#pragma once

#include <stdint.h>

#include "analysis/causal/mechanism/mechanism.h"
#include "analysis/repair/fault.h"
#include "analysis/repair/model.h"
#include "analysis/repair/repairs.h"

/* An option that the fault is blamed on. */
typedef struct {
	size_t variable;
	/* Its part of the gap between the fault and the good windows: the largest over the
	 * objectives. */
	double share;
	/* The same for each objective; 0 where there is no gap. */
	double *shares;
	/* The value that the good windows mostly have instead. */
	const char *healthy_value;
} cp_cause;

/* An event on a path: its value in the fault's window (or NaN), and the good ones' median. */
typedef struct {
	const cp_column *event;
	double at_fault;
	double usually;
} cp_path_step;

/* A way in which a root cause reaches an objective. */
typedef struct {
	size_t variable;
	size_t objective;
	/* The cause's share, times the part of its effect that goes this way. */
	double share;
	/* Of cp_path_step; empty for the part that no recorded event carries. */
	GArray *steps;
	cp_evidence evidence;
} cp_path;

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
