/* SPDX-License-Identifier: MIT */
#pragma once

#include <stdint.h>

#include "analysis/repair/causes.h"

/* An event on a path, in the fault's window (NaN if there is none) and in the good ones (their
 * median). */
typedef struct {
	const cp_column *event;
	double at_fault;
	double usually;
} cp_path_step;

/* A way in which a root cause reaches an objective. */
typedef struct {
	size_t variable;
	size_t objective;
	/* The cause's share, divided between its paths by the products of their edges' weights. */
	double share;
	/* Of cp_path_step; empty where no recorded event carries the effect. */
	GArray *steps;
} cp_path;

/* Learns the causal graph, and gives the causes' strongest paths in it, largest share first. */
GArray *cp_find_paths(const cp_study *study, const cp_fault *fault, const GArray *causes,
		      uint64_t seed);
