/* SPDX-License-Identifier: MIT */
#pragma once

#include "analysis/causal/estimate.h"
#include "analysis/causal/frame.h"

/* The two sides of a comparison. Later arms hold the rows that ran with neither. */
enum {
	CP_ARM_SET,
	CP_ARM_VERSUS,
	CP_ARM_SIDES,
};

/* A frame's rows, split by what they ran with. */
typedef struct {
	size_t row_count;
	int *of_row;
	size_t count;
	/* 1 if the other side is the windows as they ran, which is no arm. */
	int side_count;
	/* The factors that are not forced, with the frame's groups and without its times. */
	cp_design *covariates;
} cp_arms;

/*
 * `versus` forces the factors that `choice` does, or none; otherwise the result is NULL. The rest
 * of the rows are one arm, or with `splits_the_rest` one for each of their values.
 */
cp_arms *cp_arms_new(const cp_frame *frame, const double *choice, const double *versus,
		     gboolean splits_the_rest);
void cp_arms_free(cp_arms *arms);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(cp_arms, cp_arms_free)

/* How many independent rows an arm has: those of one group count once. */
size_t cp_arms_independent_count(const cp_arms *arms, int arm);
/* The rarer side bounds how well a spread is known. Negative if a side has no row. */
double cp_arms_freedom(const cp_arms *arms);

/* Whether each side ran with every combination of the covariates, so that no model is needed. */
gboolean cp_arms_are_saturated(const cp_arms *arms);
/* For such arms: the change in `values`, from the means of those cells. */
cp_change cp_arms_compare_cells(const cp_arms *arms, const double *values);
