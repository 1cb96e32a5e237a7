/* SPDX-License-Identifier: MIT */
#pragma once

#include "analysis/causal/mechanism/mechanism.h"
#include "analysis/repair/causes.h"
#include "analysis/repair/fault.h"

/* An event on a path: its value in the fault's window (or NaN), and the good ones' median. */
typedef struct {
	const cp_column *event;
	double at_fault;
	double usually;
} cp_path_step;

/* A way in which a root cause reaches an objective. */
typedef struct {
	size_t variable;
	size_t objective;
	/* The cause's share, times the part of its effect that goes this way. */
	double share;
	/* Of cp_path_step; empty for the part that no recorded event carries. */
	GArray *steps;
	cp_evidence evidence;
} cp_path;

/* The causes' strongest paths by the core's mechanism, largest share first. */
GArray *cp_find_paths(const cp_fault_model *model, const cp_fault *fault, const GArray *causes);
