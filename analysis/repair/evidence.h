/* SPDX-License-Identifier: MIT */
#pragma once

#include "analysis/repair/fault.h"
#include "analysis/stats/models/design.h"
#include "base/points.h"

/*
 * What is known about a fault: a study's windows, and the trials run since. Feature i of its
 * designs is variable i of the space. A last feature tells trials from windows where the two were
 * not measured alike, as when the machine's load has changed.
 */
typedef struct cp_evidence cp_evidence;

/*
 * Borrows all three. The space is around the fault (cp_space_around()). Of a long study it keeps
 * the windows most like the fault, and a sample of the rest.
 */
cp_evidence *cp_evidence_new(const cp_study *study, const cp_space *space, const cp_fault *fault);
void cp_evidence_free(cp_evidence *evidence);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(cp_evidence, cp_evidence_free)

const cp_study *cp_evidence_study(const cp_evidence *evidence);
const cp_space *cp_evidence_space(const cp_evidence *evidence);
const cp_fault *cp_evidence_fault(const cp_evidence *evidence);
size_t cp_evidence_objective_count(const cp_evidence *evidence);

/* `values` has one for each objective; NULL is a run that failed. */
void cp_evidence_add_trial(cp_evidence *evidence, const int *point, const double *values);

/* The runs that succeeded. The caller frees the design and the values. */
size_t cp_evidence_row_count(const cp_evidence *evidence);
cp_design *cp_evidence_design(const cp_evidence *evidence);
double *cp_evidence_values(const cp_evidence *evidence, size_t objective);

/* A row for each point, as it would run now. */
cp_design *cp_evidence_design_at(const cp_evidence *evidence, const cp_points *points);

/* For each point, the chance that a run of it succeeds. The caller frees it. */
double *cp_evidence_success_chances(const cp_evidence *evidence, const cp_points *points);

/* The fault's value: the mean of its trials, or else its window's, or else NaN. */
double cp_evidence_fault_value(const cp_evidence *evidence, size_t objective);

/* Whether a trial of the fault gave exactly its window's values, so that no run needs repeating. */
gboolean cp_evidence_is_exact(const cp_evidence *evidence);

/* The points that have been measured: by a trial, or by a window if the evidence is exact. */
const cp_points *cp_evidence_measured(const cp_evidence *evidence);

typedef struct {
	size_t runs;
	size_t failures;
	/* Of the runs that succeeded; NaN if there are too few. */
	double mean;
	double variance;
} cp_measurements;

cp_measurements cp_evidence_measurements(const cp_evidence *evidence, const int *point,
					 size_t objective);
