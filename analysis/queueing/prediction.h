/* SPDX-License-Identifier: MIT */
#pragma once

#include "analysis/causal/estimate.h"
#include "analysis/queueing/simulation.h"

typedef enum {
	CP_RESOURCE_TASK,
	CP_RESOURCE_PROCESSOR,
	CP_RESOURCE_LOCK,
} cp_resource_kind;

/* A task's threads, a processor's cores, or a lock. */
typedef struct {
	cp_resource_kind kind;
	size_t index;
	/* The task that takes a lock; else the same as `index`. */
	size_t owner;
	/* The share of it that is in use. A thread that waits for an answer is in use. */
	double utilisation;
} cp_resource;

typedef struct {
	unsigned clients;
	/* Changes from 0, with intervals for the luck of which requests the trace holds. */
	cp_change throughput_per_s;
	cp_change response_ns;
	/* Of cp_resource: all that can run out, which clients and unlimited resources cannot. */
	GArray *resources;
	/* One of those, or NULL: the busiest, unless that only waits for another nearly as busy. */
	const cp_resource *bottleneck;
	/* As in cp_simulation. */
	gssize flooded_task;
} cp_prediction;

/* A cp_prediction for each number of clients. The result does not depend on `threads`. */
GPtrArray *cp_predict(const cp_lqn *network, const unsigned *clients, size_t count, uint64_t seed,
		      unsigned threads, GError **error);

/* "rpc-store", "cpu1" or "lock in rpc-store". */
char *cp_resource_name(const cp_lqn *network, const cp_resource *resource);
