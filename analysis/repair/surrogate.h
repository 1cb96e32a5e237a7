/* SPDX-License-Identifier: MIT */
#pragma once

#include "analysis/repair/evidence.h"
#include "analysis/repair/scale.h"
#include "analysis/repair/targets.h"
#include "analysis/stats/models/process.h"

/* A model of one objective, and what it says of the fault. All figures are costs on `scale`. */
typedef struct {
	cp_cost_scale scale;
	cp_process *process;
	/* What the fault cost, and what its settings would be expected to. */
	double observed;
	double expected;
	/* What good windows' options would cost with the fault's fixed variables. */
	double healthy;
	/* The standard deviation of one run. */
	double noise;
	/* A cost at or below this counts as fixed. */
	double target;
} cp_surrogate;

/* A surrogate for each objective, and the good windows that the fault is held against. */
typedef struct {
	const cp_evidence *evidence;
	size_t count;
	cp_surrogate *objectives;
	/* The best quarter of the runs, with the fault's fixed variables. */
	cp_design *healthy;
	/* The fault alone. */
	cp_design *fault;
} cp_surrogates;

/*
 * `targets` has one for each objective. Where it asks nothing, fixing the fault means closing
 * three quarters of the gap to the good windows, or where there is no gap, getting no worse.
 */
cp_surrogates *cp_surrogates_fit(const cp_evidence *evidence, const cp_target *targets);
void cp_surrogates_free(cp_surrogates *surrogates);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(cp_surrogates, cp_surrogates_free)

/* Whether the fault is clearly worse than the good windows at this objective. */
gboolean cp_surrogate_is_faulty(const cp_surrogate *surrogate);

/*
 * How far a cost is from its target, in gaps between the fault and the good windows. Summed over
 * the objectives it ranks repairs: beating one target makes up for little of missing another.
 */
double cp_surrogates_shortfall(const cp_surrogates *surrogates, size_t objective, double cost);

/*
 * What the fault's own window would have cost at each row of `points`. It keeps that window's
 * residual (Pearl's abduction). The spreads hold the doubt about the difference, and a run's noise;
 * they may be NULL.
 */
void cp_surrogates_counterfactuals(const cp_surrogates *surrogates, size_t objective,
				   const cp_design *points, double *costs, double *spreads);
