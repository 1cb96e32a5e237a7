/* SPDX-License-Identifier: MIT */
#pragma once

#include "table/study.h"

/* How good an objective is wanted to be. */
typedef struct {
	/* NaN if nothing is asked of it. */
	double amount;
	/* Whether the amount is an improvement in percent, and not a value to reach. */
	gboolean is_percentage;
} cp_target;

/*
 * A target for each objective, from a list of "30%", "12.5", "NAME=30%" and "NAME=12.5". One
 * without a name is for every objective. The caller frees the result.
 */
cp_target *cp_targets_parse(const cp_study *study, const char *const *texts, GError **error);

/* The value to reach from `start`, or NaN. */
double cp_target_value(cp_target target, cp_goal goal, double start);

/* TRUE if the target asks nothing. */
gboolean cp_target_is_met(cp_target target, cp_goal goal, double start, double value);

gboolean cp_targets_ask_anything(const cp_study *study, const cp_target *targets);
