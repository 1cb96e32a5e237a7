/* SPDX-License-Identifier: MIT */
#pragma once

#include "analysis/queueing/network.h"

/*
 * Each request replays the steps of a traced one, drawn at random from its entry. Processors follow
 * Linux's fair scheduler, in which a woken thread often preempts its waker; EEVDF (Linux 6.6 and
 * later) is taken to do the same.
 */

typedef struct {
	/* The threads of the first task. */
	unsigned clients;
	/* How many of their requests to measure, after a warm-up. Costly ones end a run sooner. */
	size_t requests;
	uint64_t seed;
	uint64_t stream;
	/* Whether to draw the samples again with replacement, as a bootstrap does. */
	gboolean is_resampled;
} cp_simulation_plan;

typedef struct {
	double throughput_per_s;
	/* From a client's first call to its last answer. NaN if clients wait for no answer. */
	double response_ns;
	/* The mean numbers in use: of each task's threads, each processor's cores, and each lock.
	 */
	double *busy_threads;
	double *busy_cores;
	double *held_locks;
	/* A task that gets messages faster than it can handle them, or -1. */
	gssize flooded_task;
} cp_simulation;

/*
 * Simulates the network, event by event. Every entry needs a sample. It fails if the network
 * deadlocks, or if its requests take millions of steps each.
 */
cp_simulation *cp_simulate(const cp_lqn *network, const cp_simulation_plan *plan, GError **error);
void cp_simulation_free(cp_simulation *simulation);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(cp_simulation, cp_simulation_free)
