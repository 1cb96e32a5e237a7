/* SPDX-License-Identifier: MIT */
#pragma once

#include "analysis/rank/ranking.h"

/*
 * Gives each change that is not unsupported its verdict, so that about 5% at most of those called
 * better or worse are neither (Benjamini and Hochberg).
 */
void cp_pass_verdicts(cp_change *const *changes, size_t count, cp_goal goal,
		      double least_change_pct);

/* How many times its windows it would take to settle an unclear change; 1 if it is settled. */
double cp_growth_to_settle(const cp_change *change, double least_change_pct);

/* Best first, and the unsupported last. */
int cp_compare_changes(const cp_change *left, const cp_change *right, cp_goal goal);

/* Sorts an objective's settings, and gives the better ones their places. */
void cp_order_settings(cp_objective_ranking *objective);
