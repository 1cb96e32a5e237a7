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

/* Turns an objective's values into costs, where lower is always better, and back. */
typedef struct {
	/* 1 to minimize, -1 to maximize. */
	double sign;
	/* Where positive, costs are logarithms, and smaller values count as this one. */
	double floor;
} cp_cost_scale;

/* Logarithmic if all the values are positive. */
cp_cost_scale cp_cost_scale_for(cp_goal goal, const double *values, size_t count);
double cp_cost_of(cp_cost_scale scale, double value);
double cp_cost_value(cp_cost_scale scale, double cost);

/* How far a configuration is from good ones at one objective. All figures are costs. */
typedef struct {
	cp_cost_scale scale;
	double observed;
	double healthy;
	/* The standard deviation of one run. */
	double noise;
	/* A cost at or below this is good enough. */
	double target;
} cp_gap;

/* The share of the configurations that count as good. */
#define CP_HEALTHY_SHARE 0.25

/*
 * Sets the target from the other figures. Where nothing is wanted, it is to close three quarters
 * of the gap, or where there is no clear gap, to get no worse.
 */
void cp_gap_set_target(cp_gap *gap, cp_target wanted);

/* Whether the gap is larger than noise, and large enough to matter. */
gboolean cp_gap_is_clear(const cp_gap *gap);

/*
 * How far a cost is from the target, in gaps. Summed over the objectives it ranks configurations:
 * beating one target makes up for little of missing another.
 */
double cp_gap_shortfall(const cp_gap *gap, double cost, size_t objective_count);

/* Adds each cost over the costs' standard deviation, so that objectives weigh alike in a sum. */
void cp_add_standard_scores(double *sums, const double *costs, size_t count);
