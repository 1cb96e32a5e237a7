/* SPDX-License-Identifier: MIT */
#pragma once

#include "analysis/effect/plan.h"
#include "analysis/stats/models/design.h"

/* The windows that a plan can use, as numbers. Each array has an entry a row. */
typedef struct {
	size_t row_count;
	/* The study's rows. */
	size_t *windows;
	double *outcome;
	/* CP_SET, CP_VERSUS, or a later arm for the other values of the treatments. */
	int *arms;
	size_t arm_count;
	gboolean has_versus;

	/* Rows of one unit are not independent: slices of a run, or repeats of a configuration. */
	size_t *units;
	size_t unit_count;
	/* Rows of one stratum have the same covariates. */
	size_t *strata;
	size_t stratum_count;
	/* Whether each stratum has rows of both sides, so that no model is needed. */
	gboolean is_saturated;

	cp_design *treatments;
	cp_design *covariates;
	/* The covariates, then the mediators. */
	cp_design *mediated;
} cp_cohort;

/* Leaves out the windows that lack one of the plan's columns. There may be none left. */
cp_cohort *cp_cohort_new(const cp_plan *plan);
void cp_cohort_free(cp_cohort *cohort);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(cp_cohort, cp_cohort_free)

/* Draws units with replacement. The result has no windows, units or strata. */
cp_cohort *cp_cohort_resample(const cp_cohort *cohort, uint64_t seed, uint64_t stream);

size_t cp_cohort_arm_rows(const cp_cohort *cohort, int arm);
size_t cp_cohort_arm_units(const cp_cohort *cohort, int arm);
/* How many of the two sides are arms: 1 if the other is the windows as they ran. */
int cp_cohort_side_count(const cp_cohort *cohort);

/* The treatments, then `features`, with the units as groups. */
cp_design *cp_cohort_pool(const cp_cohort *cohort, const cp_design *features);
/* Gives every row of such a design the treatments of an arm that has rows. */
void cp_cohort_force(const cp_cohort *cohort, cp_design *pooled, int arm);

/* A column's values in the cohort's rows, by cp_cell_key(). */
double *cp_cohort_keys(const cp_cohort *cohort, const cp_column *column);
