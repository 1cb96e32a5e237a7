/* SPDX-License-Identifier: MIT */
#pragma once

#include "analysis/regress/groups.h"
#include "analysis/regress/movements.h"

typedef struct {
	/* The share of false alarms to accept, over all objectives. */
	double alpha;
	/* The least change that matters, in percent. */
	double threshold_pct;
	/* Patterns of event columns that measure the work, NULL-terminated; or NULL. */
	const char *const *work;
} cp_regress_settings;

/* The finding for one objective. */
typedef struct {
	const cp_column *objective;
	cp_goal goal;
	/* Worse is a regression. */
	cp_verdict verdict;
	cp_regress_basis basis;
	/* The typical window's change, with a verdict of its own. In a suite, the geometric mean.
	 */
	cp_shift shift;
	/* How many cells, such as benchmarks, that is the mean of; and their trimmed mean. */
	size_t cell_count;
	cp_shift typical_cell;
	cp_tail tail;
	/* Of cp_regress_group, the worst first. */
	GArray *groups;
	/* Whether the model has call counts in it. */
	gboolean uses_calls;
	/* Worse, but by no more than the extra calls explain, and the inputs are not described. */
	gboolean is_more_work;
	/* The change without the call counts. */
	double plain_change_pct;
	/* If only one setting shows a regression: that setting. The shift is then its own. */
	const cp_column *option;
	const char *value;
	/* Of cp_part: the sampled functions that carry the change, the largest first. */
	GPtrArray *via;
} cp_regress_finding;

typedef struct {
	const cp_study *study;
	cp_adjustment *adjustment;
	/* A cp_regress_finding per objective. */
	GArray *findings;
	/* Of cp_movement. */
	GArray *movements;
} cp_regression;

/* The result borrows from `sides`. */
cp_regression *cp_regression_test(const cp_sides *sides, const cp_regress_settings *settings,
				  cp_warnings *warnings, GError **error);
void cp_regression_free(cp_regression *regression);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(cp_regression, cp_regression_free)

gboolean cp_regression_found(const cp_regression *regression);
