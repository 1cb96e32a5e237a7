/* SPDX-License-Identifier: MIT */
#pragma once

#include "analysis/causal/mechanism/mechanism.h"
#include "sink/calls/tree.h"
#include "table/study.h"

#define CP_PRUNE_MIN_WINDOWS 10
#define CP_PRUNE_MAX_PROBES 100000
/* The published methods compare each pair of probes. */
#define CP_PRUNE_MAX_PUBLISHED_PROBES 8000

/* How functions will be switched off. Each way has its own that cannot be told apart. */
typedef enum {
	/* GCC leaves out every function whose name contains a listed one. */
	CP_ROUTE_COMPILER,
	/* An LTTng filter knows a function only by its address modulo 4096. */
	CP_ROUTE_FILTER,
} cp_route;

/* A function or a tracepoint that can be traced or not. An entry and its exit are one. */
typedef struct {
	const char *name;
	gboolean is_function;
	/* It follows the objective, so no model may predict from it. */
	gboolean is_symptom;
	/* NULL if only a table was read. */
	const cp_routine *routine;
	const cp_column *column;
	/* Per window. For a tracepoint, `times` are its counts. */
	double *counts;
	double *times;
	/* Means per window. */
	double events;
	double bytes;
	/* Its time with its callees, as a share of the windows' duration; 0 if unknown. */
	double time_share;
	/* The other probes (guint) that stay on as long as this one does. */
	GArray *captives;
} cp_probe;

/* The probes of a study, over the windows that lost no events. */
typedef struct {
	const cp_study *study;
	cp_mechanism *mechanism;
	size_t count;
	cp_probe *all;
	size_t window_count;
	double *objective;
	/* The fixed variables, as arrays of numbers. They cost no event, so every model has them.
	 */
	GPtrArray *givens;
	double events;
	double bytes;
} cp_probes;

/* `tree` may be empty. `ignored` has patterns of fixed variables to leave out, or is NULL. */
cp_probes *cp_probes_new(const cp_study *study, const cp_call_tree *tree, cp_route route,
			 const char *const *ignored, GError **error);
void cp_probes_free(cp_probes *probes);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(cp_probes, cp_probes_free)

/* What GCC matches against: a C++ name without its return type, templates and parameters. */
char *cp_name_for_compiler(const char *name);

/* Why a probe is kept. */
typedef enum {
	CP_DROPPED,
	CP_KEPT_PREDICTS,
	CP_KEPT_EXPLAINS,
	CP_KEPT_ACCOMPANIES,
	CP_KEPT_HOLDS_TIME,
	CP_KEPT_BY_SCORE,
	CP_KEPT_ON_REQUEST,
	CP_KEPT_CAPTIVE,
} cp_keeping;

/* Keeps a probe and its captives. A choice is a cp_keeping per probe. */
void cp_probes_keep(const cp_probes *probes, cp_keeping *choice, size_t probe, cp_keeping reason);

/* The share of all events that keeping a probe would add. */
double cp_probes_added_share(const cp_probes *probes, const cp_keeping *choice, size_t probe);
double cp_probes_kept_share(const cp_probes *probes, const cp_keeping *choice);
