/* SPDX-License-Identifier: MIT */
#pragma once

/* How many units of a resource are in use, summed over time. It starts as zeros. */
typedef struct {
	double count;
	double since_ns;
	double area_ns;
} cp_occupancy;

static inline double cp_occupancy_area_ns(const cp_occupancy *occupancy, double now_ns)
{
	return occupancy->area_ns + occupancy->count * (now_ns - occupancy->since_ns);
}

static inline void cp_occupancy_add(cp_occupancy *occupancy, double change, double now_ns)
{
	occupancy->area_ns = cp_occupancy_area_ns(occupancy, now_ns);
	occupancy->since_ns = now_ns;
	occupancy->count += change;
}
