/* SPDX-License-Identifier: MIT */
#pragma once

#include "analysis/repair/targets.h"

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
