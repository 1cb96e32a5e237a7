/* SPDX-License-Identifier: MIT */
#pragma once

#include <stdint.h>

#include "analysis/causal/estimate.h"
#include "base/points.h"
#include "table/study.h"

/*
 * Chooses the runs of `tune`. It screens, searches with the acquisition of `debug`, leaves changes
 * out, and then runs its candidate and the starting point in pairs. Each choice follows from the
 * seed and the runs before it alone, so a study that is resumed goes on as it would have.
 */
typedef struct cp_tuner cp_tuner;

/* The start, one other configuration, and two pairs. */
#define CP_TUNER_LEAST_BUDGET 6

/* A bound on something that runs measure. */
typedef struct {
	/* 1 if it must stay below the bound, and -1 if above. */
	double sign;
	double bound;
	gboolean is_strict;
} cp_limit;

gboolean cp_limit_holds(const cp_limit *limit, double value);

/* A run's values are one for each goal, then one for each limit. */
typedef struct {
	/* The point of all zeros is the start. */
	const cp_space *space;
	/* Points spread over the space, as many as cp_tuner_screen_count() says. */
	const cp_points *screen;
	const cp_goal *goals;
	size_t goal_count;
	const cp_limit *limits;
	size_t limit_count;
	size_t budget;
	uint64_t seed;
} cp_tuner_request;

size_t cp_tuner_screen_count(const cp_space *space, size_t budget);

/* Borrows what the request points to. */
cp_tuner *cp_tuner_new(const cp_tuner_request *request);
void cp_tuner_free(cp_tuner *tuner);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(cp_tuner, cp_tuner_free)

/* The point to run next, or NULL at the end. A run of the start must have succeeded. */
const int *cp_tuner_next(cp_tuner *tuner);
/* Adds a run, whether it was asked for or is one of a resumed study. NULL is a run that failed. */
void cp_tuner_add(cp_tuner *tuner, const int *point, const double *values);

/* The point that the pairs test; NULL if no other than the start ran well and within the limits. */
const int *cp_tuner_candidate(const cp_tuner *tuner);
/* Whether the search took the candidate to be worth its changes. */
gboolean cp_tuner_expects_gain(const cp_tuner *tuner);

/* Two runs that had no part in choosing the candidate. One that failed is NULL. */
typedef struct {
	double *start;
	double *candidate;
} cp_run_pair;

/* Whether the run that cp_tuner_next() has asked for is the first of a pair. */
gboolean cp_tuner_begins_pair(const cp_tuner *tuner);

size_t cp_tuner_pair_count(const cp_tuner *tuner);
cp_run_pair cp_tuner_pair(const cp_tuner *tuner, size_t index);

/*
 * How much worse than the start's some values are, over all goals; below 0 they are better. Equal
 * percentages count alike, but among several goals a loss counts more than a gain.
 */
double cp_tuner_loss(const cp_tuner *tuner, const double *start, const double *values);

/*
 * The change from the candidate without one of its changes to the candidate, by their own runs and
 * the noise of all repeats. It is unknown unless both ran, with positive means.
 */
cp_change cp_tuner_measure_part(const cp_tuner *tuner, size_t variable, size_t objective);

const cp_tuner_request *cp_tuner_get_request(const cp_tuner *tuner);
/* The mean of one value over all runs of the start. */
double cp_tuner_start_value(const cp_tuner *tuner, size_t index);
