/* SPDX-License-Identifier: MIT */
#pragma once

#include "table/study.h"

/* Turns an objective's values into costs, where lower is always better, and back. */
typedef struct {
	/* 1 to minimize, -1 to maximize. */
	double sign;
	gboolean is_logarithmic;
} cp_cost_scale;

/* Logarithmic if all the values are positive. */
cp_cost_scale cp_scale_for(cp_goal goal, const double *values, size_t count);

double cp_scale_cost(cp_cost_scale scale, double value);
double cp_scale_value(cp_cost_scale scale, double cost);

/* The caller frees the result. */
double *cp_scale_costs(cp_cost_scale scale, const double *values, size_t count);
