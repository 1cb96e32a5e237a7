/* SPDX-License-Identifier: MIT */
#include "analysis/repair/scale.h"

#include <float.h>
#include <math.h>

cp_cost_scale cp_scale_for(cp_goal goal, const double *values, size_t count)
{
	cp_cost_scale scale = {.sign = goal == CP_GOAL_MINIMIZE ? 1 : -1, .is_logarithmic = TRUE};

	for (size_t index = 0; index < count; index++) {
		scale.is_logarithmic &= values[index] > 0;
	}
	return scale;
}

double cp_scale_cost(cp_cost_scale scale, double value)
{
	return scale.sign * (scale.is_logarithmic ? log(fmax(value, DBL_MIN)) : value);
}

double cp_scale_value(cp_cost_scale scale, double cost)
{
	return scale.is_logarithmic ? exp(scale.sign * cost) : scale.sign * cost;
}

double *cp_scale_costs(cp_cost_scale scale, const double *values, size_t count)
{
	double *costs = g_new(double, count);

	for (size_t index = 0; index < count; index++) {
		costs[index] = cp_scale_cost(scale, values[index]);
	}
	return costs;
}
