/* SPDX-License-Identifier: MIT */
#pragma once

#include "analysis/causal/estimate.h"
#include "analysis/repair/cost.h"
#include "base/config.h"

/* The result of `verify`. Its structs are open, since reports read all of them. */

/* What became of one objective under a candidate. Neither change owns a reason. */
typedef struct {
	cp_change predicted;
	cp_change measured;
	/* The values in each pair of runs: the baseline's, and the candidate's. */
	GArray *before;
	GArray *after;
} cp_verified_change;

typedef enum {
	CP_CANDIDATE_SETTING,
	/* The ranking's best combination. */
	CP_CANDIDATE_TOGETHER,
	/* The best combination of its size, tried for the target. */
	CP_CANDIDATE_FEWEST,
} cp_candidate_kind;

/* Settings that are tried against the baseline. */
typedef struct {
	cp_candidate_kind kind;
	cp_config *set;
	/* For each objective. */
	cp_verified_change *changes;
	size_t failure_count;
} cp_candidate;

typedef struct {
	const cp_study *study;
	/* May be NULL. */
	const cp_config *baseline;
	const cp_target *targets;
	GPtrArray *candidates;
	size_t round_count;
} cp_verification;

/* Borrows all three. */
cp_verification *cp_verification_new(const cp_study *study, const cp_config *baseline,
				     const cp_target *targets);
void cp_verification_free(cp_verification *verification);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(cp_verification, cp_verification_free)

/* Adds a copy of the settings, unless a candidate has the same. */
void cp_verification_add(cp_verification *verification, cp_candidate_kind kind,
			 const cp_config *set);

/* Adds the objectives of two runs that differed only in the candidate's settings. */
void cp_verification_add_pair(const cp_verification *verification, cp_candidate *candidate,
			      const double *baseline_values, const double *values);

/* How well the predictions held. NaN where too few were measured. */
typedef struct {
	/* The summed absolute errors of the changes, over the summed absolute measured changes. */
	double change_error_pct;
	/* The mean absolute error of the predicted objective, as a share of the measured one. */
	double estimation_error_pct;
	/* Between the predicted and the measured changes of the single settings. */
	double spearman;
} cp_agreement;

cp_agreement cp_verification_agreement(const cp_verification *verification, size_t objective);

/* "better", "worse", "unclear", or "failed" if any of the candidate's runs did. */
const char *cp_candidate_verdict(const cp_candidate *candidate, size_t objective);

gboolean cp_verification_has_target(const cp_verification *verification);
/* Of the candidates whose runs reached every target, that with the fewest settings; or NULL. */
const cp_candidate *cp_verification_fewest(const cp_verification *verification);
