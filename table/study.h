/* SPDX-License-Identifier: MIT */
#pragma once

#include "base/space.h"
#include "table/roles.h"
#include "table/structure.h"

/*
 * A table made ready for analysis: each column has its role, and the windows that cannot be used
 * are gone. Options and fixed variables have a value in every row, and options have normalized
 * levels. The events of a window that lost some are missing (NaN). Columns come sorted by header.
 * Tied flags have become one option, and some options may not always apply (table/structure.h).
 */
typedef struct cp_study cp_study;

typedef enum {
	CP_GOAL_MINIMIZE,
	CP_GOAL_MAXIMIZE,
} cp_goal;

/* Warns of what it leaves out. Fails if no window is left. */
cp_study *cp_study_new(const cp_table *table, const cp_roles *roles, cp_warnings *warnings,
		       GError **error);
void cp_study_free(cp_study *study);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(cp_study, cp_study_free)

/* The windows in use, in the order of the input. */
const cp_table *cp_study_table(const cp_study *study);
size_t cp_study_row_count(const cp_study *study);

/* The windows that failed (table/failures.h), with the same headers. */
const cp_table *cp_study_failures(const cp_study *study);
/* The failed windows, and those that lack an option or an objective. */
size_t cp_study_excluded_count(const cp_study *study);

/* How the options depend on each other. table/structure.h explains the next three. */
const cp_structure *cp_study_structure(const cp_study *study);
gboolean cp_study_admits(const cp_study *study, const cp_config *config);
cp_config *cp_study_spell(const cp_study *study, const cp_config *config);
cp_config *cp_study_interpret(const cp_study *study, const cp_config *config, GError **error);
/* Makes a space, which then borrows the study, allow only what that admits. */
void cp_study_constrain(const cp_study *study, cp_space *space);

/* When each window ran, in any unit; NULL if that is unknown. */
const double *cp_study_clock(const cp_study *study);

/* What windows were measured together in. Each depth splits the batches of the one before. */
typedef enum {
	CP_BATCH_INPUT,
	CP_BATCH_TRACE,
	CP_BATCH_SERVER_START,
	CP_BATCH_RUN,
	CP_BATCH_DEPTH_COUNT,
} cp_batch_depth;

/* For each window, the number of its batch, from 0. */
const size_t *cp_study_batches(const cp_study *study, cp_batch_depth depth);

/* The columns that have a role. Objectives have CP_ROLE_METRIC, as do the other metrics. */
size_t cp_study_count(const cp_study *study, cp_role role);
const cp_column *cp_study_column(const cp_study *study, cp_role role, size_t index);
const char *cp_study_label(const cp_study *study, const cp_column *column);
/* Whether the user said that it is a quantity that can be set. */
gboolean cp_study_is_range(const cp_study *study, const cp_column *column);

/* The objectives: those to minimize in the order given, then those to maximize. */
size_t cp_study_objective_count(const cp_study *study);
const cp_column *cp_study_objective(const cp_study *study, size_t index);
cp_goal cp_study_goal(const cp_study *study, size_t index);

/* Puts an array of cp_column in the order that a study gives them. */
void cp_columns_sort(GPtrArray *columns);
