/* SPDX-License-Identifier: MIT */
#pragma once

#include "analysis/causal/contrast/shift.h"

/* An event column that is not what the good windows predict. */
typedef struct {
	const cp_column *column;
	/* Whether the shift is that of a function's self time per call. */
	gboolean is_per_call;
	/* Whether it is a count that only follows the first objective, and so explains nothing. */
	gboolean is_symptom;
	cp_shift shift;
	/* The time per window that this accounts for, or NaN for a plain count. */
	double extra_ns;
} cp_movement;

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
	/* Its verdict is the finding's: worse is a regression. */
	cp_shift shift;
	/* Whether the model has call counts in it. */
	gboolean uses_calls;
	/* Worse, but by no more than the extra calls explain, and the inputs are not described. */
	gboolean is_more_work;
	/* The change without the call counts. */
	double plain_change_pct;
	/* If only one setting shows a regression: that setting. The shift is then its own. */
	const cp_column *option;
	const char *value;
} cp_regress_finding;

typedef struct {
	const cp_study *study;
	cp_adjustment *adjustment;
	/* A cp_regress_finding per objective. */
	GArray *findings;
	/* Of cp_movement: times first, the largest at the top, then counts. */
	GArray *movements;
} cp_regression;

/* The result borrows from `sides`. */
cp_regression *cp_regression_test(const cp_sides *sides, const cp_regress_settings *settings,
				  cp_warnings *warnings, GError **error);
void cp_regression_free(cp_regression *regression);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(cp_regression, cp_regression_free)

gboolean cp_regression_found(const cp_regression *regression);
