/* SPDX-License-Identifier: MIT */
#pragma once

#include "analysis/repair/dataset.h"

/* A model of how bad configurations are, for choosing the next one to run. */
typedef struct cp_acquisition cp_acquisition;

typedef struct {
	/* Scales the model's doubt when it seeks an improvement, so above 1 it explores more. */
	double exploration;
	/* The loss that each change from the origin must save to be an improvement. */
	double change_cost;
} cp_search_policy;

/* Borrows `loss`, a number for each row of the dataset. */
cp_acquisition *cp_acquisition_fit(const cp_dataset *dataset, const double *loss,
				   cp_search_policy policy, gsl_rng *random);
void cp_acquisition_free(cp_acquisition *acquisition);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(cp_acquisition, cp_acquisition_free)

/* Has it shun points where `excess`, a number for each row that it borrows, would be above 0. */
void cp_acquisition_limit(cp_acquisition *acquisition, const double *excess);

/* The loss that it expects at each point. The caller frees it. */
double *cp_acquisition_expect(const cp_acquisition *acquisition, const cp_points *points);

/* Each fills `point` with an allowed one that is not measured yet, or returns FALSE. */

/* The point that is expected to improve most on the measured ones. */
gboolean cp_acquisition_improve(const cp_acquisition *acquisition, int *point);

/* The point with the best mean, if that beats the measured ones by half a change's cost. */
gboolean cp_acquisition_exploit(const cp_acquisition *acquisition, int *point);

/* `repair` without one of its changes, the least useful first. */
gboolean cp_acquisition_undo_one(const cp_acquisition *acquisition, const int *repair, int *point);

/* A point with fewer changes than `repair` and at least this chance to be no worse than `limit`. */
gboolean cp_acquisition_shrink(const cp_acquisition *acquisition, const int *repair, double limit,
			       double least_chance, int *point);
