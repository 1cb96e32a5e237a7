/* SPDX-License-Identifier: MIT */
#pragma once

#include "analysis/effect/effect.h"

/* The two sides of a comparison. They are also its first two arms. */
enum {
	CP_SET,
	CP_VERSUS,
	CP_SIDE_COUNT,
};

/* What one side does to a column: it becomes `factor` * its old value + `value`. */
typedef struct {
	double factor;
	/* A number, or for a column of text the index of a level. */
	double value;
} cp_intervention;

typedef struct {
	const cp_column *column;
	cp_intervention actions[CP_SIDE_COUNT];
} cp_treatment;

/* A query with its names resolved, and with what the roles or the graph say to adjust for. */
typedef struct {
	const cp_study *study;
	const cp_query *query;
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
		     cp_warnings *warnings, GError **error);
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

/* One side as the user would write it. */
char *cp_plan_side_text(const cp_plan *plan, int side);

/* What cp_intervention compares with: the number or the level in a cell, or NaN if it is missing.
 */
double cp_cell_key(const cp_column *column, size_t row);

/* Fill the estimator, the covariates and the mediators, from the roles or from the user's graph. */
gboolean cp_plan_follow_roles(cp_plan *plan, cp_warnings *warnings, GError **error);
gboolean cp_plan_follow_graph(cp_plan *plan, cp_effect *effect, cp_warnings *warnings,
			      GError **error);
