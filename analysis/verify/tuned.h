/* SPDX-License-Identifier: MIT */
#pragma once

#include "analysis/rank/ranking.h"
#include "analysis/repair/tuner.h"
#include "analysis/verify/verification.h"

/* The result of `tune`. Its structs are open, since reports read all of them (docs/tune.md). */

typedef enum {
	/* With these three the candidate is the best. */
	CP_TUNED_BETTER,
	CP_TUNED_UNCLEAR,
	/* The start breaks a limit or a rule, and the candidate does not. */
	CP_TUNED_ALLOWED,
	/* With the rest the start stays. */
	CP_TUNED_NO_GAIN,
	CP_TUNED_FAILED,
	CP_TUNED_OVER_LIMIT,
	CP_TUNED_NOTHING,
} cp_tuned_outcome;

typedef struct {
	size_t variable;
	/* A cp_setting for each objective: what the change does, given the others, and why. */
	GPtrArray *effects;
} cp_kept_change;

/* The mean of what a limit bounds, and how many of the candidate's runs in the pairs broke it. */
typedef struct {
	double start;
	double candidate;
	size_t breach_count;
} cp_limit_check;

typedef struct {
	const cp_study *study;
	const cp_tuner_request *request;
	cp_tuned_outcome outcome;
	gboolean is_start_allowed;
	/* Every option's value. */
	cp_config *start;
	cp_config *best;
	/* These two are NULL with CP_TUNED_NOTHING. */
	const int *point;
	cp_candidate *candidate;
	/* It has the pairs in which both runs succeeded. These two count them all. */
	cp_verification *verification;
	size_t pair_count;
	size_t start_failure_count;
	/* For each limit. */
	cp_limit_check *limits;
	/* Of cp_kept_change, the largest gain first. Empty if the start stays. */
	GArray *kept;
} cp_tuned;

/* Borrows the tuner, which has ended, and the study of its runs, whose objectives are its goals. */
cp_tuned *cp_tuned_new(const cp_tuner *tuner, const cp_study *study);
void cp_tuned_free(cp_tuned *tuned);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(cp_tuned, cp_tuned_free)

gboolean cp_tuned_keeps_start(const cp_tuned *tuned);
