/* SPDX-License-Identifier: MIT */
#pragma once

#include "analysis/effect/effect.h"

/* What one side does to a quantity: it becomes `factor` * its old value + `value`. */
typedef struct {
	double factor;
	double value;
} cp_intervention;

typedef struct {
	const cp_column *column;
	cp_intervention actions[CP_ARM_SIDES];
} cp_treatment;

/* A query with its names resolved, and with what the roles or the graph say to adjust for. */
typedef struct {
	const cp_study *study;
	const cp_query *query;
	/* Where a refusal goes. */
	cp_effect *effect;
	GArray *treatments;
	/* Whether the treatments are quantities, and not levels that windows ran with. */
	gboolean is_dose;
	/* FALSE if the other side is the windows as they ran. */
	gboolean has_versus;
	cp_estimator estimator;

	/* Columns. The doubtful ones may be causes of a treated event, or its effects. */
	GPtrArray *covariates;
	GPtrArray *doubtful;
	GPtrArray *mediators;
	GPtrArray *assumptions;
} cp_plan;

/* A query that cannot be answered gives a plan all the same, and `effect` its reason. */
cp_plan *cp_plan_new(const cp_study *study, const cp_query *query, cp_effect *effect,
		     GError **error);
void cp_plan_free(cp_plan *plan);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(cp_plan, cp_plan_free)

static inline const cp_treatment *cp_plan_treatment(const cp_plan *plan, size_t index)
{
	return &g_array_index(plan->treatments, cp_treatment, index);
}

gboolean cp_plan_treats(const cp_plan *plan, const cp_column *column);
void cp_plan_assume(cp_plan *plan, const char *format, ...) G_GNUC_PRINTF(2, 3);

/* The labels of some columns, as a list and as "a, b and 4 more". */
GStrv cp_plan_labels(const cp_plan *plan, const GPtrArray *columns);
char *cp_plan_join(const cp_plan *plan, const GPtrArray *columns);

/* The column that says when each window began, or NULL. */
const cp_column *cp_plan_clock(const cp_plan *plan);

/* The frame of the treatments, the covariates, then `more` (may be NULL). NULL without windows. */
cp_frame *cp_plan_frame(const cp_plan *plan, const GPtrArray *more);
/* One side as a choice, which the caller frees. A value that the frame lacks refuses `change`. */
double *cp_plan_choice(const cp_plan *plan, const cp_frame *frame, int side, cp_change *change);

/* Fills the estimator, the covariates and the mediators, from the user's graph or else the roles.
 */
gboolean cp_find_confounders(cp_plan *plan, cp_warnings *warnings, GError **error);

/* The effect of changing quantities, which are the frame's first factors. It adds an assumption. */
cp_change cp_estimate_dose(cp_plan *plan, const cp_frame *frame, cp_warnings *warnings);

/*
 * Compares levels by the formulas that the core does not have: the front door, the mediation
 * formula, and the textbook's linear forms. Fills the effect's split or the reason for none, and
 * returns the whole change.
 */
cp_change cp_estimate_by_formulas(const cp_plan *plan, cp_gaps *gaps);
