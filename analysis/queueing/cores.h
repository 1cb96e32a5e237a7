/* SPDX-License-Identifier: MIT */
#pragma once

#include "analysis/queueing/network.h"
#include "base/heap.h"

/*
 * The cores of a simulated processor, under a fair scheduler: the thread that has had the least
 * CPU time runs, a sleeper gets some credit, and so a woken thread often preempts its waker.
 */
typedef struct cp_cores cp_cores;

/* The tags of the events that cores put in the calendar. A caller's own tags come after. */
enum {
	/* Its data is a cp_cpu_thread whose work is done, if its order is the `due_order`. */
	CP_EVENT_WORK_DONE,
	/* Its data is the cp_cores, for cp_cores_tick(). */
	CP_EVENT_TICK,
	CP_EVENT_FIRST_FREE_TAG,
};

/* A simulated thread, as the cores know it. It starts as zeros. */
typedef struct {
	double work_ns;
	double fair_ns;
	double charged_until_ns;
	double turn_began_ns;
	uint64_t due_order;
} cp_cpu_thread;

cp_cores *cp_cores_new(const cp_lqn_processor *processor, const cp_fair_share *scheduling,
		       cp_heap *calendar);
void cp_cores_free(cp_cores *cores);

/* A thread that was blocked becomes ready. Its work is done as soon as it gets a core. */
void cp_cores_wake(cp_cores *cores, cp_cpu_thread *thread, double now_ns);
/* A running thread whose work is done takes on more, or else blocks. */
void cp_cores_work(cp_cores *cores, cp_cpu_thread *thread, double work_ns, double now_ns);
void cp_cores_block(cp_cores *cores, cp_cpu_thread *thread, double now_ns);
void cp_cores_tick(cp_cores *cores, double now_ns);

/* The CPU time used so far, over all cores. */
double cp_cores_busy_ns(const cp_cores *cores, double now_ns);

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
